//! What LaTeX tables, PGFPlots figures and BibTeX entries share.

pub use crate::base::tex::escape;

/// Surrounds `body` with a preamble that takes effect only outside a document.
pub(super) fn standalone(packages: &str, setup: &str, body: &str) -> String {
    format!(
        "% Compile this file alone, or \\input it into a document that loads {packages}.\n\
         \\expandafter\\ifx\\csname @nodocument\\endcsname\\relax\\def\\planalyzeend{{}}\\else\n\
         \\documentclass{{article}}\\usepackage{{{packages}}}{setup}\
         \\def\\planalyzeend{{\\end{{document}}}}\\begin{{document}}\\fi\n\n\
         {body}\n\\planalyzeend\n"
    )
}

/// `subject:what`, in characters that any `\ref` takes.
pub(super) fn label(subject: &str, what: &str) -> String {
    let plain = |text: &str| {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        Vec::from_iter(words).join("-").to_lowercase()
    };
    format!("{}:{}", plain(subject), plain(what))
}

/// Small print at the end of a float.
pub(super) fn footnote(note: &str) -> String {
    match note {
        "" => String::new(),
        note => format!("  \\par\\smallskip{{\\footnotesize {}\\par}}\n", escape(note)),
    }
}
