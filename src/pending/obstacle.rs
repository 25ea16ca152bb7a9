//! Why runs that the store lacks are not executed.

use jiff::Timestamp;

use crate::base::diagnostic::Diagnostic;
use crate::lab::Experiment;
use crate::store::Hold;

#[derive(Clone, Debug)]
pub enum Obstacle {
    /// It is left to a checkout that has its present file.
    Outdated,
    Held(Hold),
    Scheduled(Timestamp),
    /// The workflow does not serve its machine.
    OtherMachine,
    /// Other authors' results have its name.
    Namesake,
    OverCap(Diagnostic),
    /// A planner's revision is not a full commit.
    Unpinned(Diagnostic),
    NoKey(Diagnostic),
    /// Trials of what is published and complete are made only by name.
    Published,
}

impl Obstacle {
    /// An error if somebody has to mend something, and else a note.
    pub fn explain(&self, experiment: &Experiment) -> Diagnostic {
        let Experiment { name, share, machine, .. } = experiment;
        match self {
            Obstacle::Outdated => Diagnostic::note(format!(
                "{name} has changed on the remote since this commit, and is passed over"
            )),
            Obstacle::Held(hold) => {
                Diagnostic::note(format!("{name} is held: {}", hold.reason())).fix(hold.way_out())
            }
            Obstacle::Scheduled(start) => {
                Diagnostic::note(format!("{name} is scheduled: nothing runs before {start}"))
            }
            Obstacle::OtherMachine => Diagnostic::note(format!(
                "{name} waits to be run on the machine `{}`",
                machine.name
            )),
            Obstacle::Namesake => Diagnostic::new(format!(
                "the lab has results called {name} by other authors, and both would have the same link"
            ))
            .fix("give the experiment another name, or list one of those authors"),
            Obstacle::OverCap(fault) => fault.clone(),
            Obstacle::Unpinned(fault) => fault.clone().within(format!("{name} is not published")),
            Obstacle::NoKey(fault) => {
                fault.clone().within(format!("{name} is {share}, and is not published"))
            }
            Obstacle::Published => Diagnostic::note(format!("{name} is published and complete")),
        }
    }
}
