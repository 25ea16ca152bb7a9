//! Turns each metric whose name ends in `*` into one metric for each ending that was found.

use indexmap::IndexMap;

use super::judged::Results;
use crate::judge::{Metric, Value};
use crate::lab::{MAX_FAMILY, MetricKind, family_prefix};

/// Where several metrics give one name, the first with a value counts, and a family after the others.
pub fn spread(mut results: Results) -> Results {
    let is_family = |metric: &Metric| family_prefix(&metric.name).is_some();
    if !results.metrics.iter().any(is_family) {
        return results;
    }
    let old = std::mem::take(&mut results.metrics);
    let plain = old.iter().filter(|metric| !is_family(metric));
    let mut all: IndexMap<String, Metric> = plain.map(|it| (it.name.clone(), it.clone())).collect();
    // For each family, the place of each ending.
    let mut places = vec![IndexMap::<Box<str>, Option<usize>>::new(); old.len()];
    for run in &mut results.runs {
        let values = std::mem::take(&mut run.judgement.metrics).into_iter().enumerate();
        let (families, plain): (Vec<_>, Vec<_>) = values.partition(|(at, _)| is_family(&old[*at]));
        let mut values = Vec::from_iter(plain.into_iter().map(|(_, value)| value));
        for (at, value) in families {
            let Some(Value::Family(members)) = value else { continue };
            for (ending, number) in members {
                if places[at].len() < MAX_FAMILY && !places[at].contains_key(&ending) {
                    let name = old[at].name.replace('*', &ending);
                    let metric = Metric { name: name.clone(), ..old[at].clone() };
                    let entry = all.entry(name);
                    let place = entry.index();
                    let fits = entry.or_insert(metric).kind == MetricKind::Number;
                    places[at].insert(ending.clone(), fits.then_some(place));
                }
                if let Some(&Some(place)) = places[at].get(&ending) {
                    values.resize(all.len(), None);
                    values[place].get_or_insert(Value::Number(number));
                }
            }
        }
        run.judgement.metrics = values;
    }
    results.runs.iter_mut().for_each(|run| run.judgement.metrics.resize(all.len(), None));
    Results { metrics: all.into_values().collect(), ..results }
}
