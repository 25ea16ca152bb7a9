//! Text in LaTeX.

/// Text that stays text under pdfLaTeX. A character that it lacks is written as its code point.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut previous = ' ';
    for c in text.chars() {
        match c {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', c]),
            '\\' => escaped.push_str("\\textbackslash{}"),
            '~' => escaped.push_str("\\textasciitilde{}"),
            '^' => escaped.push_str("\\textasciicircum{}"),
            '<' => escaped.push_str("$<$"),
            '>' => escaped.push_str("$>$"),
            '|' => escaped.push_str("$|$"),
            '"' => escaped.push_str("\\texttt{\\char34}"),
            '×' => escaped.push_str("$\\times$"),
            '±' => escaped.push_str("$\\pm$"),
            '–' => escaped.push_str("--"),
            '…' => escaped.push_str("\\dots{}"),
            // These would be read as an argument of the row break, or joined into a ligature.
            '[' | ']' | '*' | '`' => escaped.extend(['{', c, '}']),
            '-' if previous == '-' => escaped.push_str("{}-"),
            _ if c.is_control() => escaped.push(' '),
            _ if c.is_ascii() || is_accented(c) => escaped.push(c),
            _ => escaped.push_str(&format!("{{[}}U+{:04X}{{]}}", c as u32)),
        }
        previous = c;
    }
    escaped
}

/// The Latin letters that LaTeX's default font encoding can build.
fn is_accented(c: char) -> bool {
    ('À'..='ž').contains(&c) && !"ÐðÞþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų".contains(c)
}
