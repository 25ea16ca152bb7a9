//! Writes results to stdout, and diagnostics to stderr.

use std::io::{ErrorKind, Write};
use std::sync::Once;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::debug_fn;
use tracing_subscriber::prelude::*;

use crate::base::diagnostic::Diagnostic;
use crate::base::text::{one_line, printable};

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Includes "nothing to do", and planners that failed.
    Success = 0,
    /// It checked something and found it wrong.
    Wrong = 1,
    /// It could not do what was asked, and has said why.
    Failed = 2,
}

/// An error is printed, and is [`Ending::Failed`].
pub type Result<T = Ending> = std::result::Result<T, Diagnostic>;

/// Prints what this program emits, made [`printable`]. Other crates' events could show a token.
/// The first call decides.
pub fn show_diagnostics(is_verbose: bool) {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| subscribe(is_verbose));
}

fn subscribe(is_verbose: bool) {
    let text = debug_fn(|out, _, value| out.write_str(&printable(&format!("{value:?}"))));
    let lines =
        tracing_subscriber::fmt::layer().without_time().with_level(false).with_target(false);
    let lines = lines.fmt_fields(text).with_writer(std::io::stderr).log_internal_errors(false);
    let level = if is_verbose { Level::DEBUG } else { Level::INFO };
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    tracing_subscriber::registry().with(lines).with(ours).init();
}

/// A reader that stops early, such as `head`, is no error.
pub fn emit(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn emit_json(value: &impl serde::Serialize) -> Result<()> {
    emit(&crate::export::json::pretty(value))
}

/// Columns of one-line cells.
pub fn table<const N: usize>(
    head: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = comfy_table::Table::new();
    table.load_preset(comfy_table::presets::NOTHING).set_header(head);
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| one_line(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    printable(&(table.trim_fmt() + "\n")).into_owned()
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum TableOrJson {
    #[default]
    Table,
    Json,
}
