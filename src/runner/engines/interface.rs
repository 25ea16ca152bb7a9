//! What the runner gives an engine, and what it gets back.
//!
//! An engine may read the store, but it writes nothing and prints nothing: it sends [`EngineEvent`]s, and
//! each is recorded by the time that the call returns.

use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::execute;
use crate::lab::{Experiment, Lab, Machine};
use crate::pending::{Pending, PendingRun, Request};
use crate::run::job::{Execution, Image};
use crate::store::{Entry, Provenance, Snapshot, Source, Store, StoreError, Submission};

pub trait Engine {
    /// Executes the runs, or hands them over. It is called for each machine, even with no runs.
    fn start<'a>(
        &self,
        work: Assignment<'a>,
        send: &mut Outbox<'_>,
    ) -> Result<Next<'a>, StoreError>;

    /// Whether it can be [`Assignment::on_demand`]. If not, a chooser's runs come to it in rounds.
    fn takes_runs_on_demand(&self) -> bool {
        false
    }

    /// For `doctor`, with nothing executed.
    fn examine(&self, machine: &Machine) -> Examination;

    /// For `status` and `cancel`. Absent if the engine hands nothing over.
    fn queue(&self, machine: &Machine) -> Option<Result<Box<dyn Queue>, Diagnostic>>;
}

/// One machine's part of a command.
pub struct Assignment<'a> {
    pub lab: &'a Lab,
    pub store: &'a Store,
    pub request: &'a Request,
    pub pending: &'a Pending<'a>,
    /// What each attempt of this command starts from.
    pub provenance: &'a Provenance,
    pub machine: &'a Machine,
    pub runs: Vec<&'a PendingRun<'a>>,
    /// Of the `runs`, only those are executed that [`EngineEvent::Wants`] gives.
    pub on_demand: bool,
}

pub type Outbox<'s> = dyn FnMut(EngineEvent<'_>) -> Result<(), StoreError> + 's;

pub enum EngineEvent<'e> {
    Note(Diagnostic),
    /// Time has passed, and this many runs are no longer this command's to wait for.
    Progress(usize),
    /// A recipe was given this image. See [`Assignment::offer_image`].
    Image(Image),
    Finished(&'e PendingRun<'e>, Box<Execution>),
    /// There is room for so many runs. The answer is none once those under way are to be stopped.
    Wants(usize, &'e mut Option<Vec<Id>>),
    /// It gave no result, for this reason, and will be started again.
    Disturbed(&'e PendingRun<'e>, Diagnostic),
    /// They stay pending through no fault of the planner's, and the lab has to hear of it.
    Failed(Vec<&'e PendingRun<'e>>, Diagnostic),
    /// They stay pending because somebody wanted that.
    Cancelled(Vec<&'e PendingRun<'e>>, Diagnostic),
    /// Runs are about to be handed over; `sealed` says whether they will be sealed.
    Submitted {
        submission: &'e Submission,
        sealed: bool,
    },
    /// An attempt has come back for `experiment`. It may be of a run that is not assigned.
    Collected {
        entry: Box<Entry>,
        run: Option<&'e PendingRun<'e>>,
        experiment: &'e str,
    },
    /// The store has these assigned runs by now, whoever has collected them.
    Stored(Vec<Id>),
    Closed(&'e Submission),
    /// The engine is about to read the store, and must see what others have pushed.
    Refresh,
    /// The engine is about to delete what was collected, so all of it must be committed and pushed.
    Secure,
}

pub enum Next<'a> {
    Done,
    Interrupted,
    /// Runs go on elsewhere.
    Watch(Box<dyn Watch + 'a>),
}

pub trait Watch {
    /// Collects what has finished, and says whether there is more to wait for.
    fn look(&mut self, send: &mut Outbox<'_>) -> Result<bool, StoreError>;
}

/// The user's access to what was handed over.
pub trait Queue {
    /// Whether it was submitted from here, so that we can see its end.
    fn owns(&self, submission: &Submission) -> bool;
    /// "2 jobs running, 3 waiting, 1 to collect".
    fn describe(&self, submissions: &[Submission]) -> Result<String, Diagnostic>;
    /// Cancels its jobs, and says how many there were.
    fn cancel(&self, submission: &Submission) -> Result<usize, Diagnostic>;
    /// Removes what is left of it.
    fn discard(&self, submission: &Submission);
}

/// The computers that planners would run on; absent where that runtime does not work.
pub struct Runtimes {
    pub host: Option<execute::Machine>,
    pub docker: Option<execute::Machine>,
    pub apptainer: Option<execute::Machine>,
}

/// How an experiment's runs would go, or why they could not.
pub type Forecast = Box<dyn Fn(&Experiment, &Runtimes) -> Result<String, Diagnostic>>;

pub enum Examination {
    Works {
        about: Option<String>,
        forecast: Forecast,
    },
    /// The machine is not meant to be used from this computer.
    Elsewhere(Diagnostic),
    Broken(Diagnostic),
}

impl<'a> Assignment<'a> {
    /// What is committed by now.
    pub fn snapshot(&self) -> Result<Snapshot<'a>, StoreError> {
        self.store.snapshot(self.request.source())
    }

    /// Where built images are pushed.
    pub fn registry(&self) -> Option<&'a str> {
        self.lab.registry.as_deref().filter(|_| self.request.publish)
    }

    /// Has `image` recorded, and says whether it stands for its recipe. If another writer's was
    /// recorded first, that one must be used.
    pub fn offer_image(&self, image: &Image, send: &mut Outbox<'_>) -> Result<bool, StoreError> {
        send(EngineEvent::Image(image.clone()))?;
        Ok(self.snapshot()?.image(image.recipe)?.is_some_and(|first| first.digest == image.digest))
    }

    /// Gives a recipe that has no image here the published one, if a registry has that. Apptainer
    /// often stands where no Docker could build an image for trials.
    pub fn borrow_image(&self, recipe: Id, send: &mut Outbox<'_>) -> Result<(), StoreError> {
        if self.snapshot()?.image(recipe)?.is_none()
            && let Some(image) = self.store.snapshot(Source::Published)?.image(recipe)?
            && image.reference.is_some()
        {
            send(EngineEvent::Image(Image { generation: 0, ..image }))?;
        }
        Ok(())
    }
}
