//! Says which steps fail at an instant, and why.

use super::instant::Instant;
use super::interference::Clash;
use super::schedule::Happening;
use super::{Run, Stop, moment};
use crate::eval::Access;
use crate::model::Number;
use crate::plan::{fails_at, not_applicable};
use crate::{Explanation, Task, Verdict};

impl Stop {
    /// Says so if the `happenings` at which it stopped are one instant only by the tolerance.
    pub(super) fn at(mut self, happenings: &[(Number, Happening)]) -> Stop {
        if let (Stop::Verdict(verdict), [(first, _), .., (last, _)]) = (&mut self, happenings)
            && let Verdict::Invalid { explanation } = &mut **verdict
            && first != last
        {
            explanation.details.push(format!(
                "the times {first} and {last} are one instant, being within a tenth of the tolerance"
            ));
        }
        self
    }
}

impl Run<'_, '_> {
    pub(super) fn cannot(
        &self,
        task: &Task,
        instant: &Instant,
        verb: &str,
        step: usize,
        details: Vec<String>,
    ) -> Stop {
        if !task.is_temporal() {
            return Stop::from(not_applicable(self.plan, step, details));
        }
        let summary = format!("at time {}, {}, cannot {verb}", instant.time, self.plan.label(step));
        Stop::from(fails_at(self.plan, step, summary, details))
    }

    /// For a step whose invariant fails after an instant.
    pub(super) fn interrupted(
        &self,
        instant: &Instant,
        step: usize,
        mut details: Vec<String>,
    ) -> Stop {
        let summary = format!("at time {}, {}, cannot go on", instant.time, self.plan.label(step));
        let others = instant.happenings.iter().filter(|(_, h)| *h != Happening::Start(step));
        details.extend(others.take(3).map(|(_, h)| format!("this follows {}", self.describe(*h))));
        Stop::from(fails_at(self.plan, step, summary, details))
    }

    fn describe(&self, happening: Happening) -> String {
        match happening {
            Happening::Timed(_) => "a timed literal".into(),
            Happening::Start(step) if self.schedule.duration(step).is_none() => {
                self.plan.label(step)
            }
            Happening::Start(step) => format!("the start of {}", self.plan.label(step)),
            Happening::End(step) => format!("the end of {}", self.plan.label(step)),
        }
    }

    /// Blames the first step among `happenings`.
    fn blame(
        &self,
        happenings: impl IntoIterator<Item = Happening>,
        summary: String,
        details: Vec<String>,
    ) -> Stop {
        let step = happenings.into_iter().find_map(|happening| match happening {
            Happening::Start(step) | Happening::End(step) => Some(step),
            Happening::Timed(_) => None,
        });
        Stop::from(match step {
            Some(step) => fails_at(self.plan, step, summary, details),
            None => Verdict::Invalid {
                explanation: Explanation { summary, details, step: None, span: None },
            },
        })
    }

    pub(super) fn interfere(
        &self,
        task: &Task,
        instant: &Instant,
        Clash { parties, subject }: Clash,
    ) -> Stop {
        let parties = parties.map(|(position, access)| (instant.happenings[position].1, access));
        let lines = parties.map(|(happening, access)| {
            let verb = match access {
                Access::Read => "read",
                Access::Add => "added",
                Access::Delete => "deleted",
                Access::Shift | Access::Set => "changed",
            };
            format!("{subject} is {verb} by {}", self.describe(happening))
        });
        let summary = match task.is_temporal() {
            true => format!("at time {}, two happenings interfere", instant.time),
            false => "two steps with the same number interfere".into(),
        };
        self.blame(parties.map(|party| party.0), summary, lines.into())
    }

    /// For effects that have no meaning, such as a division by zero.
    pub(super) fn meaningless(&self, task: &Task, instant: &Instant, fault: String) -> Stop {
        let happenings = instant.happenings.iter().map(|(_, happening)| *happening);
        if let (false, [(_, Happening::Start(step))]) = (task.is_temporal(), instant.happenings) {
            return self.cannot(task, instant, "start", *step, vec![fault]);
        }
        let summary = format!("the effects {} have no meaning", moment(task, instant.time));
        let sources = happenings
            .clone()
            .take(3)
            .map(|h| format!("they include those of {}", self.describe(h)));
        self.blame(happenings, summary, std::iter::once(fault).chain(sources).collect())
    }
}
