//! From stored attempts to [`Results`], which every table, page and export is made from.
//!
//! A command makes a [`Reader`], which takes attempts from the store and sends them to `judge`.
//! The other files each answer one question, most of them with a reader's help.
//!
//! Another source of stored attempts is one more arm of [`Reader::snapshot`]. Runs that were judged
//! elsewhere join an experiment's own through `foreign`.

mod access;
mod address;
mod approvals;
mod baseline;
mod colours;
mod derived;
mod drift;
mod earlier;
mod families;
mod foreign;
mod judged;
mod kept;
mod progress;
mod reader;
mod recent;
mod retraction;
mod search;
mod selector;

pub use access::is_namesake;
pub use address::run_of;
pub use approvals::Approvals;
pub use baseline::{Baseline, match_planners};
pub use colours::{COLOURS, Colours};
pub use derived::{RunFacts, derive, outcome_datum};
pub use drift::{Drift, Rejudged};
pub use families::spread;
pub use judged::{Citation, Results};
pub use kept::keep_judgements;
pub use progress::{Progress, Status};
pub use reader::Reader;
pub use recent::remember;
pub use retraction::{AttemptFilter, RetractionDraft};
pub use search::{SearchError, find_run, find_state};
pub use selector::{Selector, is_link};
