//! All that is on record about the runs of one series.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::batch::Opened;
use super::{Alias, Attempt, Batch, Provenance, Record, Retraction, Snapshot};
use super::{StoreError, Stub, paths};
use crate::base::id::Id;

/// Bounds the work that a damaged round number can cause.
const MOST_ROUNDS: u32 = 1000;

#[derive(Clone, Debug)]
pub struct Stored {
    /// [`Attempt::id`] of what is stored, which `attempt` may be cut from.
    pub id: Id,
    pub attempt: Arc<Attempt>,
    pub provenance: Arc<Provenance>,
}

/// An attempt under one of its names. Its content is absent where it is sealed with a key that is
/// not at hand.
pub(super) type Named = (Stub, Option<Stored>);

#[derive(Debug, Default)]
pub struct History {
    /// By run, and then with the one that would count first. A sealed attempt is there once for
    /// each of its aliases.
    pub attempts: Vec<Named>,
    /// The [`Id::number`] of each one's run, which is much quicker to search.
    numbers: Vec<u64>,
    /// By their own ids, those that can be read.
    aliases: HashMap<Id, Alias>,
    /// The highest [`Retraction::turn`] of each attempt that has one.
    turns: HashMap<Id, u32>,
    /// The CPU models of attempts whose content is absent, where their batch names it.
    locked_cpus: HashMap<Id, Arc<str>>,
    /// The copies of attempts under other time limits that are retracted there.
    orphans: HashSet<Id>,
}

impl History {
    /// The attempt that `stub` stands for, as far as that can be read.
    pub fn real(&self, stub: Stub) -> Stub {
        self.aliases.get(&stub.id).map_or(stub, |alias| alias.of)
    }

    fn real_id(&self, id: Id) -> Id {
        self.aliases.get(&id).map_or(id, |alias| alias.of.id)
    }

    pub fn next_turn(&self, attempt: Id) -> u32 {
        self.turns.get(&self.real_id(attempt)).map_or(0, |turn| turn.saturating_add(1))
    }

    pub fn is_retracted(&self, attempt: Id) -> bool {
        self.next_turn(attempt) % 2 == 1
    }

    /// Whether it is retracted, or is a copy of one that is. See [`Snapshot::history_to_count`].
    pub(super) fn is_withdrawn(&self, attempt: Id) -> bool {
        self.is_retracted(attempt) || self.orphans.contains(&attempt)
    }

    pub fn of_run(&self, run: Id) -> &[Named] {
        let near = &self.attempts[self.numbers.partition_point(|it| *it < run.number())..];
        let later = &near[near.iter().take_while(|(stub, _)| stub.run < run).count()..];
        &later[..later.iter().take_while(|(stub, _)| stub.run == run).count()]
    }

    /// The first of a run's attempts that is not retracted.
    pub(super) fn standing(&self, run: Id) -> Option<&Named> {
        self.of_run(run).iter().find(|(stub, _)| !self.is_retracted(stub.id))
    }

    pub(super) fn next_round(&self, run: Id) -> u32 {
        self.of_run(run).iter().map(|(stub, _)| stub.round.saturating_add(1)).max().unwrap_or(0)
    }

    /// How often `run` was executed, up to the round of the attempt `counted`, with the build
    /// whose attempts are `is_present`.
    pub(super) fn executions(
        &self,
        run: Id,
        counted: Option<Stub>,
        is_present: impl Fn(&Named) -> bool,
    ) -> u32 {
        let last = counted.map_or(u32::MAX, |stub| self.real(stub).round);
        let named = self.of_run(run);
        let is_first =
            |at: usize, real| named[..at].iter().all(|(stub, _)| self.real(*stub) != real);
        let reals = named.iter().map(|(stub, _)| self.real(*stub)).enumerate();
        let own = reals.filter(|&(at, real)| {
            real.round <= last && is_first(at, real) && is_present(&named[at])
        });
        // A sealed copy stands for all the executions of the run that it was made from.
        let weight = |(at, _): (usize, Stub)| {
            let borrowed = named[at].1.as_ref().and_then(|it| it.attempt.borrowed.as_ref());
            borrowed.map_or(1, |borrowed| borrowed.executions)
        };
        // The retry of a borrowed run skips a round for each execution under the other limits.
        let is_skipped = |round: &u32| named.iter().all(|(stub, _)| stub.round != *round);
        let skipped = counted.map_or(0, |_| (0..last.min(MOST_ROUNDS)).filter(is_skipped).count());
        own.map(weight).fold(skipped as u32, u32::saturating_add)
    }

    pub(super) fn aliases_of(&self, run: Id) -> impl Iterator<Item = Alias> {
        self.of_run(run).iter().filter_map(|(stub, _)| self.aliases.get(&stub.id).copied())
    }

    /// The CPU model that an attempt ran on, where that can be read.
    pub(super) fn cpu<'h>(&'h self, (stub, stored): &'h Named) -> Option<&'h str> {
        match stored {
            Some(stored) => stored.provenance.cpu(),
            None => self.locked_cpus.get(&stub.id).map(|cpu| &**cpu),
        }
    }

    /// Returns the ids of the aliases that it has in the clear.
    fn add(&mut self, Batch { provenance, records, .. }: Batch) -> Vec<Id> {
        let mut clear = Vec::new();
        for record in records {
            match record {
                Record::Attempt(attempt) => {
                    let (stub, provenance) = (attempt.stub(), provenance.clone());
                    let attempt = Arc::new(attempt);
                    self.attempts.push((stub, Some(Stored { id: stub.id, attempt, provenance })));
                }
                Record::Alias(alias) => {
                    clear.extend((!provenance.sealed).then_some(alias.stub.id));
                    self.aliases.insert(alias.stub.id, alias);
                }
                Record::Retraction(retraction) => self.retract(&retraction),
                _ => {}
            }
        }
        clear
    }

    pub(super) fn retract(&mut self, retraction: &Retraction) {
        retraction.attempts.iter().for_each(|&id| self.turn(self.real_id(id), retraction.turn));
    }

    fn turn(&mut self, attempt: Id, turn: u32) {
        let highest = self.turns.entry(attempt).or_default();
        *highest = turn.max(*highest);
    }

    /// An attempt that was made public is there twice, and its clear copy stays.
    fn sort(&mut self) {
        let mut attempts = std::mem::take(&mut self.attempts);
        attempts.sort_by_cached_key(|(stub, stored)| {
            let is_sealed = stored.as_ref().map(|stored| stored.provenance.sealed);
            let rounds = Reverse((self.real(*stub).round, stub.round));
            (stub.run, rounds, stub.id, is_sealed.is_none(), is_sealed)
        });
        attempts.dedup_by_key(|(stub, _)| stub.id);
        self.numbers = attempts.iter().map(|(stub, _)| stub.run.number()).collect();
        self.attempts = attempts;
    }

    /// Lists attempts under their aliases. `clear` are those that need no key.
    fn resolve(&mut self, clear: &HashSet<Id>) {
        let stored = self.attempts.iter().filter_map(|(_, stored)| stored.as_ref());
        let stored: HashMap<Id, &Stored> = stored.map(|stored| (stored.id, stored)).collect();
        let named = self.aliases.values().map(|alias| {
            let mut content = stored.get(&alias.of.id).map(|&stored| stored.clone());
            if let Some(Stored { provenance, .. }) = &mut content
                && !(provenance.sealed || clear.contains(&alias.stub.id))
            {
                *provenance = Provenance { sealed: true, ..(**provenance).clone() }.into();
            }
            (alias.stub, content)
        });
        let named = Vec::from_iter(named);
        let renamed: HashSet<Id> =
            self.aliases.values().filter(|alias| alias.is_first).map(|alias| alias.of.id).collect();
        self.attempts.retain(|(stub, _)| !renamed.contains(&stub.id));
        self.attempts.extend(named);
        for (id, turn) in std::mem::take(&mut self.turns) {
            self.turn(self.real_id(id), turn);
        }
    }
}

impl Snapshot<'_> {
    /// A history that also knows what became of the attempts that it has copies of.
    pub(super) fn history_to_count(&self, series: Id) -> Result<History, StoreError> {
        let (mut history, mut lenders) = (self.history(series)?, HashMap::new());
        for (stub, stored) in &history.attempts {
            let Some(from) = stored.as_ref().and_then(|it| it.attempt.borrowed.as_ref()) else {
                continue;
            };
            let lender = match lenders.entry(from.series) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(self.history(from.series)?),
            };
            history.orphans.extend(lender.is_retracted(from.attempt).then_some(stub.id));
        }
        Ok(history)
    }

    pub fn history(&self, series: Id) -> Result<History, StoreError> {
        let (folder, mut history) = (paths::series(series), History::default());
        let mut clear = HashSet::new();
        for (name, blob) in self.batch_files(&folder)? {
            match self.store.open_file(&format!("{folder}/{name}"), blob)? {
                Opened::Locked(stubs, cpu) => {
                    if let Some(cpu) = cpu.map(Arc::<str>::from) {
                        history.locked_cpus.extend(stubs.iter().map(|stub| (stub.id, cpu.clone())));
                    }
                    history.attempts.extend(stubs.into_iter().map(|stub| (stub, None)))
                }
                Opened::Batches(all) => {
                    clear.extend(all.into_iter().flat_map(|it| history.add(it)))
                }
            }
        }
        history.sort();
        if !history.aliases.is_empty() {
            history.resolve(&clear);
            history.sort();
        }
        Ok(history)
    }
}
