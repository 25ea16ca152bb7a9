//! How this judge departs from the judgements that are kept with a published state.

use serde::{Deserialize, Serialize};

use crate::base::id::Id;
use crate::judge::{JudgeError, Judgement, Metric, Run, Value, revision};
use crate::lab::Outcome;
use crate::run::schedule::{Cell, Layout};
use crate::store::Snapshot;

/// How a published state's runs are judged now, against how other versions judged them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Drift {
    /// No judgement of the state can be read, so there is nothing to compare with.
    pub is_unknown: bool,
    pub runs: Vec<Rejudged>,
    /// The runs that the state keeps, though they were retracted since.
    #[serde(default)]
    pub retracted: Vec<Cell>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rejudged {
    pub cell: Cell,
    /// "outcome was invalid, is solved; cost was absent, is 4".
    pub change: String,
}

/// The fields of a [`Judgement`] that tables are made from. Every release has kept these.
#[derive(Serialize, Deserialize)]
pub(super) struct Figures {
    outcome: Outcome,
    cost: Option<f64>,
    maximize: bool,
    solved_at: Option<f64>,
    metrics: Vec<Option<Value>>,
}

impl Figures {
    pub fn of(run: Run) -> Figures {
        let Judgement { outcome, cost, maximize, solved_at, metrics, .. } = run.judgement;
        Figures { outcome, cost, maximize, solved_at, metrics }
    }

    fn change(&self, now: &Judgement, metrics: &[Metric]) -> Option<String> {
        let mut changes = Vec::new();
        let mut note = |name: &str, was: String, is: String| {
            changes.push(format!("{name} was {was}, is {is}"));
        };
        if self.outcome != now.outcome {
            note("outcome", self.outcome.to_string(), now.outcome.to_string());
        }
        if self.maximize != now.maximize && self.cost.and(now.cost).is_some() {
            let goal = |maximize| if maximize { "maximised" } else { "minimised" }.to_owned();
            note("the task's metric", goal(self.maximize), goal(now.maximize));
        }
        let own = [("cost", self.cost, now.cost), ("time", self.solved_at, now.solved_at)]
            .map(|(name, was, is)| (name, was.map(Value::Number), is.map(Value::Number)));
        let metrics = metrics.iter().zip(self.metrics.iter().zip(&now.metrics));
        let all = (own.iter().map(|(name, was, is)| (*name, (was, is))))
            .chain(metrics.map(|(metric, values)| (metric.name.as_str(), values)));
        for (name, (was, is)) in all.filter(|(_, (was, is))| was != is) {
            note(name, shown(was), shown(is));
        }
        (!changes.is_empty()).then(|| changes.join("; "))
    }
}

fn shown(value: &Option<Value>) -> String {
    match value {
        Some(Value::Text(text)) => format!("`{text:.80}`"),
        Some(value) => value.to_string(),
        None => "absent".into(),
    }
}

impl Drift {
    /// Compares `runs`, which are of the published `manifest`, with every other judge's.
    pub(super) fn of(
        snapshot: &Snapshot<'_>,
        manifest: Id,
        layout: &Layout,
        metrics: &[Metric],
        runs: &[Run],
    ) -> Result<Drift, JudgeError> {
        let own = revision();
        let (mut is_known, mut others) = (false, Vec::new());
        for sealed in [false, true] {
            let judges = snapshot.judges(manifest, sealed)?;
            is_known |= judges.contains(&own);
            others.extend(judges.into_iter().filter(|&by| by != own).filter_map(|by| {
                let kept = serde_json::from_slice(&snapshot.judged(manifest, by, sealed)?).ok();
                kept.filter(|kept: &Vec<Figures>| kept.len() == layout.size())
            }));
        }
        let rejudged = |run: &Run| {
            let mut kept = others.iter().map(|kept| &kept[layout.place(run.cell)]);
            let change = kept.find_map(|kept| kept.change(&run.judgement, metrics))?;
            Some(Rejudged { cell: run.cell, change })
        };
        let runs = runs.iter().filter_map(rejudged).collect();
        Ok(Drift { is_unknown: !is_known && others.is_empty(), runs, retracted: Vec::new() })
    }
}
