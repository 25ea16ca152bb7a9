//! What a sealed page offers the command line.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::export::Credit;
use crate::judge::{Judgement, Metric, Run};
use crate::results::{Citation, Drift, Results};
use crate::run::schedule::{Cell, Layout};
use crate::store::{Attempt, Provenance, Source};

/// [`Results`] as a part of a page, with each provenance once.
#[derive(Serialize, Deserialize)]
pub(super) struct Portable {
    credit: Credit,
    layout: Layout,
    citation: Option<Citation>,
    metrics: Vec<Metric>,
    provenances: Vec<Arc<Provenance>>,
    runs: Vec<(Cell, Arc<Attempt>, usize, u32, Judgement)>,
    /// The part that says where each run's logs are.
    logs: String,
    #[serde(default)]
    colours: Vec<usize>,
    #[serde(default)]
    drift: Drift,
}

impl Portable {
    pub fn of(results: &Results, credit: &Credit, logs: String) -> Portable {
        let (mut provenances, mut places) = (Vec::new(), HashMap::new());
        let runs = results.runs.iter().map(|run| {
            let place = *places.entry(Arc::as_ptr(&run.provenance)).or_insert_with(|| {
                provenances.push(run.provenance.clone());
                provenances.len() - 1
            });
            (run.cell, run.attempt.start().into(), place, run.attempts, run.judgement.clone())
        });
        let Results { layout, citation, metrics, .. } = results;
        let (layout, citation, metrics) = (layout.clone(), citation.clone(), metrics.clone());
        Portable {
            runs: runs.collect(),
            credit: credit.clone(),
            layout,
            citation,
            metrics,
            provenances,
            logs,
            colours: results.colours.clone(),
            drift: results.drift.clone(),
        }
    }

    /// What it was made of, unless its runs do not fit its layout.
    pub fn open(self) -> Option<(Credit, Results, String)> {
        let Portable { credit, layout, citation, metrics, provenances, runs, logs, colours, drift } =
            self;
        let run = |(cell, attempt, place, attempts, judgement): (Cell, _, usize, _, Judgement)| {
            let fits = cell.planner < layout.planners.len()
                && cell.task < layout.tasks.len()
                && (1..=layout.repeats_of(cell.planner)).contains(&cell.repeat)
                && judgement.metrics.len() == metrics.len();
            let provenance = provenances.get(place).filter(|_| fits)?.clone();
            Some(Run { cell, attempt, provenance, attempts, judgement })
        };
        let runs = runs.into_iter().map(run).collect::<Option<_>>()?;
        let mut results =
            Results { citation, drift, ..Results::new(layout, Source::Published, metrics, runs) };
        results.colours.iter_mut().zip(colours).for_each(|(own, shown)| *own = shown);
        Some((credit, results, logs))
    }
}
