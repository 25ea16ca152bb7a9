//! Gives each check of a text its share of the budget, and as much leniency as it needs.

use crate::eval::{Engine, Level, Limit};
use crate::{Allowance, Options, PolicyClass, Task, Verdict};

/// Runs the checks of one text, which share a budget.
pub(crate) struct Judge<'a> {
    pub task: &'a Task,
    pub options: &'a Options,
    pub left: u64,
    /// Whether a plan has been left unchecked for lack of budget.
    pub is_exhausted: bool,
}

impl Judge<'_> {
    /// Checks exactly, and what fails so again with as little leniency as lets it pass.
    pub fn run(&mut self, check: impl Fn(&mut Engine) -> Result<Verdict, Limit>) -> Verdict {
        let (mut verdict, mut next) = self.run_at(Level::Exact, &check);
        while let Some(level) = next.filter(|_| !self.options.exact && progress(&verdict) < 2) {
            let lenient;
            (lenient, next) = self.run_at(level, &check);
            // The last level changes states, so a fault that it meets may be its own.
            let gain = u8::from(level == Level::NearIsEqual);
            if progress(&lenient) >= progress(&verdict) + gain {
                verdict = lenient;
            }
        }
        verdict
    }

    /// The verdict, and the next level that could change it.
    fn run_at(
        &mut self,
        level: Level,
        check: impl Fn(&mut Engine) -> Result<Verdict, Limit>,
    ) -> (Verdict, Option<Level>) {
        let mut engine = Engine::new(self.task, self.left, level);
        let mut verdict = check(&mut engine).unwrap_or_else(Verdict::from);
        self.left = engine.state.budget.left().saturating_sub(engine.start_up_cost());
        let leniency = &engine.state.leniency;
        if let Verdict::Valid { rests_on, .. } | Verdict::Policy { rests_on, .. } = &mut verdict {
            let is_unset = level > Level::Exact && leniency.met_unset.get();
            rests_on.extend(is_unset.then_some(Allowance::UnsetFluent));
            rests_on.extend((level >= Level::NearMisses).then_some(Allowance::NumericTolerance));
            rests_on.sort();
        }
        (verdict, leniency.next())
    }
}

/// 0 for a failure, 1 for a weak policy, and 2 where leniency has nothing to add.
fn progress(verdict: &Verdict) -> u8 {
    match verdict {
        Verdict::Policy { class, .. } => (*class).min(PolicyClass::StrongCyclic) as u8,
        Verdict::Valid { .. } | Verdict::Unverified { .. } => 2,
        _ => 0,
    }
}

impl From<Limit> for Verdict {
    fn from(limit: Limit) -> Self {
        Self::Unverified { reason: limit.to_string() }
    }
}
