//! The home page: every experiment with its state.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Result, Site};
use crate::analysis::{Analysis, CheckSeverity};
use crate::export;
use crate::results::{Progress, Results, Status};
use crate::store::Source;

/// What the home page says of an experiment whose results it shows.
#[derive(Serialize)]
pub struct Card {
    name: String,
    description: String,
    finding: String,
    setting: String,
    trials: bool,
    complete: bool,
    date: Option<String>,
    /// The cross-checks that caught a planner out.
    wrong: usize,
    tasks: usize,
    standings: Vec<Value>,
}

/// The day on which it was completed, or else that of its latest run.
pub fn date(results: &Results) -> Option<String> {
    let latest = || results.runs.iter().filter_map(|run| Some(run.measured()?.started)).max();
    let time = results.citation.as_ref().map(|citation| citation.completed).or_else(latest);
    time.map(|time| time.strftime("%F").to_string())
}

impl Card {
    pub fn date(&self) -> Option<String> {
        self.date.clone()
    }

    pub fn of(analysis: &Analysis) -> Card {
        let (results, tasks) = (analysis.results(), analysis.counted_tasks);
        let standings = analysis.ranking.iter().filter(|_| tasks > 0).filter_map(|&index| {
            let planner = &analysis.planners[index];
            let solved = planner.scores?.coverage;
            let share = solved as f64 / tasks as f64;
            let colour = results.colours[index];
            Some(json!({ "index": colour, "name": planner.name, "solved": solved, "share": share }))
        });
        Card {
            name: results.layout.experiment.clone(),
            description: results.layout.description.clone(),
            finding: analysis.headline.clone(),
            setting: export::setting(results),
            trials: results.source == Source::Trials,
            complete: analysis.complete,
            date: date(results),
            wrong: analysis
                .checks
                .iter()
                .filter(|check| check.severity == CheckSeverity::Wrong)
                .count(),
            tasks,
            standings: standings.collect(),
        }
    }
}

/// Lists the latest results first, then the experiments that show none.
pub(super) fn write(site: &Site, mut cards: Vec<Card>, source: Option<Source>) -> Result {
    let lab = site.reader.lab;
    cards.sort_by(|a, b| b.date.cmp(&a.date));
    let withheld = lab.experiments.keys().filter(|name| cards.iter().all(|c| c.name != **name));
    let listed = cards.iter().map(|card| (&card.name, Some(card)));
    let mut experiments = Vec::new();
    for (name, card) in listed.chain(withheld.map(|name| (name, None))) {
        let Some(experiment) = lab.experiments.get(name) else {
            experiments.push(
                json!({ "name": name, "state": "archived", "share": "public", "shown": card }),
            );
            continue;
        };
        let held = site.reader.approvals.hold(experiment).map(|hold| hold.explanation());
        let state = match card {
            _ if held.is_some() => Progress::of(site.reader, experiment, source)?.status,
            Some(Card { complete: true, .. }) => Status::Done,
            _ => Progress::of(site.reader, experiment, source)?.status,
        };
        let starts = experiment.start_after.filter(|_| state == Status::Scheduled);
        let starts = starts.map(|time| time.strftime("%F %H:%M UTC").to_string());
        let share = experiment.share;
        experiments.push(
            json!({ "name": name, "state": state, "share": share, "starts": starts, "held": held, "shown": card }),
        );
    }
    let context = json!({
        "description": lab.description,
        "experiments": experiments,
        "planners": lab.planners.len(),
        "domains": lab.domains.len(),
    });
    site.page("index.html", "home.html", &context)
}
