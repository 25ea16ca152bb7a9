//! Gathers the faults of one load.

use crate::{Diagnostic, Diagnostics, File, Severity, Span, limits};

/// Keeps the first occurrence of each message, up to a limit. A fix is worked out only for those.
pub(super) struct Report {
    /// The file that new spans point into.
    pub file: File,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Report {
    pub fn new(file: File) -> Self {
        Self { file, errors: Vec::new(), warnings: Vec::new() }
    }

    pub fn error(&mut self, span: Span, text: String, fix: impl FnOnce() -> Option<String>) {
        self.add(Severity::Error, span, text, fix);
    }

    pub fn warning(&mut self, span: Span, text: String, fix: impl FnOnce() -> Option<String>) {
        self.add(Severity::Warning, span, text, fix);
    }

    fn add(
        &mut self,
        severity: Severity,
        span: Span,
        message: String,
        fix: impl FnOnce() -> Option<String>,
    ) {
        let list = match severity {
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
        };
        if list.len() < limits::DIAGNOSTICS && list.iter().all(|old| old.message != message) {
            list.push(Diagnostic { severity, file: self.file, span, message, fix: fix() });
        }
    }

    pub fn failed(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Everything found, in the order of the files.
    pub fn into_diagnostics(mut self) -> Diagnostics {
        self.errors.append(&mut self.warnings);
        self.errors.sort_by_key(|d| (d.file, d.span.start));
        Diagnostics(self.errors)
    }

    /// The warnings, if there is no error.
    pub fn finish(self) -> Result<Vec<Diagnostic>, Diagnostics> {
        match self.failed() {
            true => Err(self.into_diagnostics()),
            false => Ok(self.into_diagnostics().0),
        }
    }
}
