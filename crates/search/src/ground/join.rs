//! Finds the bindings of some variables that satisfy a conjunction, without trying every tuple.

use std::cell::RefCell;
use std::ops::ControlFlow;

use planalyze_pddl::Task;
use planalyze_pddl::model::{Atom, Condition, ObjectId, PredicateId, Term, Tuples, Variable};
use rustc_hash::FxHashMap;

pub const UNBOUND: ObjectId = ObjectId(u32::MAX);

/// Something that a condition implies, and that a join can test.
#[derive(Clone, Copy)]
pub enum Guard<'a> {
    Present(&'a Atom),
    /// Only of a static atom.
    Absent(&'a Atom),
    Same(Term, Term, bool),
}

/// The guards that follow if `condition` has the value `truth`, on static atoms only unless
/// `fluents` is set.
pub fn guards<'a>(
    task: &Task,
    condition: &'a Condition,
    truth: bool,
    fluents: bool,
) -> Vec<Guard<'a>> {
    let is_static = |atom: &Atom| task.domain.predicates[atom.predicate].is_static();
    let mut found = Vec::new();
    let mut open = vec![(condition, truth)];
    while let Some(next) = open.pop() {
        match next {
            (Condition::Atom(atom), true) if fluents || is_static(atom) => {
                found.push(Guard::Present(atom));
            }
            (Condition::Atom(atom), false) if is_static(atom) => found.push(Guard::Absent(atom)),
            (&Condition::Equal(a, b), truth) => found.push(Guard::Same(a, b, truth)),
            (Condition::Not(inner), truth) => open.push((inner, !truth)),
            (Condition::And(parts), truth @ true) | (Condition::Or(parts), truth @ false) => {
                open.extend(parts.iter().map(|part| (part, truth)));
            }
            (Condition::Imply(premise, conclusion), false) => {
                open.extend([(&**premise, true), (&**conclusion, false)]);
            }
            _ => {}
        }
    }
    found
}

struct Relation {
    tuples: Tuples,
    /// Every row.
    rows: Vec<u32>,
    /// The rows that have an object at a position.
    index: FxHashMap<(usize, ObjectId), Vec<u32>>,
}

/// The static atoms, and the others that have been reached so far.
pub struct Database<'a> {
    task: &'a Task,
    relations: Vec<Relation>,
    /// The arguments being looked up, kept to save an allocation each time.
    key: RefCell<Vec<ObjectId>>,
}

pub type Visit<'a, B> = dyn FnMut(&mut [ObjectId]) -> ControlFlow<B> + 'a;

impl<'a> Database<'a> {
    pub fn new(task: &'a Task) -> Self {
        let predicates = &task.domain.predicates;
        let relations = predicates.iter().map(|(_, predicate)| Relation {
            tuples: Tuples::new(predicate.parameters.len()),
            rows: Vec::new(),
            index: FxHashMap::default(),
        });
        let mut database = Self { task, relations: relations.collect(), key: Default::default() };
        for id in predicates.ids().filter(|&id| predicates[id].is_static()) {
            task.init.atoms(id).iter().for_each(|objects| database.insert(id, objects));
        }
        database
    }

    /// Adds an atom that is not there yet.
    pub fn insert(&mut self, predicate: PredicateId, objects: &[ObjectId]) {
        let relation = &mut self.relations[predicate.index()];
        let (row, _) = relation.tuples.insert(objects);
        relation.rows.push(row);
        for (position, &object) in objects.iter().enumerate() {
            relation.index.entry((position, object)).or_default().push(row);
        }
    }

    pub fn contains(&self, atom: &Atom, binding: &[ObjectId]) -> bool {
        let mut key = self.key.borrow_mut();
        key.clear();
        key.extend(atom.args.iter().map(|term| term.resolve(binding)));
        self.relations[atom.predicate.index()].tuples.contains(&key)
    }

    /// Visits each way to bind the unbound `variables` so that the guards hold. At every step it
    /// takes the atom with the fewest candidates. It leaves the binding as it found it.
    pub fn join<B>(
        &self,
        variables: &[Variable],
        guards: &mut [Guard],
        binding: &mut [ObjectId],
        visit: &mut Visit<B>,
    ) -> ControlFlow<B> {
        let mut settled = 0;
        for at in 0..guards.len() {
            match self.test(guards[at], binding) {
                Some(false) => return ControlFlow::Continue(()),
                Some(true) => {
                    guards.swap(settled, at);
                    settled += 1;
                }
                None => {}
            }
        }
        let guards = &mut guards[settled..];
        let choices = guards.iter().enumerate().filter_map(|(at, guard)| match *guard {
            Guard::Present(atom) => Some((at, atom, self.candidates(atom, binding))),
            _ => None,
        });
        if let Some((at, atom, rows)) = choices.min_by_key(|(_, _, rows)| rows.len()) {
            guards.swap(0, at);
            let tuples = &self.relations[atom.predicate.index()].tuples;
            return rows.iter().try_for_each(|&row| {
                self.unify(variables, &atom.args, tuples.get(row), binding, &mut |binding| {
                    self.join(variables, &mut guards[1..], binding, visit)
                })
            });
        }
        let Some(free) = variables.iter().find(|v| binding[v.id.index()] == UNBOUND) else {
            return visit(binding);
        };
        let flow = self.task.objects_of(free.ty).iter().try_for_each(|&object| {
            binding[free.id.index()] = object;
            self.join(variables, guards, binding, visit)
        });
        binding[free.id.index()] = UNBOUND;
        flow
    }

    /// Visits the extension of the binding under which `terms` are `objects`, if there is one.
    pub fn unify<B>(
        &self,
        variables: &[Variable],
        terms: &[Term],
        objects: &[ObjectId],
        binding: &mut [ObjectId],
        visit: &mut Visit<B>,
    ) -> ControlFlow<B> {
        for (at, (&term, &object)) in terms.iter().zip(objects).enumerate() {
            let bound = term.resolve(binding);
            if bound == object {
                continue;
            }
            let fits = |v: &&Variable| Term::Var(v.id) == term && self.task.is_a(object, v.ty);
            if bound == UNBOUND
                && let Some(variable) = variables.iter().find(fits)
            {
                binding[variable.id.index()] = object;
                let flow = self.unify(variables, &terms[at..], &objects[at..], binding, visit);
                binding[variable.id.index()] = UNBOUND;
                return flow;
            }
            return ControlFlow::Continue(());
        }
        visit(binding)
    }

    /// `None` while the guard has an unbound variable.
    fn test(&self, guard: Guard, binding: &[ObjectId]) -> Option<bool> {
        let bound = |terms: &[Term]| terms.iter().all(|term| term.resolve(binding) != UNBOUND);
        match guard {
            Guard::Present(atom) => bound(&atom.args).then(|| self.contains(atom, binding)),
            Guard::Absent(atom) => bound(&atom.args).then(|| !self.contains(atom, binding)),
            Guard::Same(a, b, same) => {
                bound(&[a, b]).then(|| (a.resolve(binding) == b.resolve(binding)) == same)
            }
        }
    }

    /// The rows that agree with the most selective of an atom's bound arguments.
    fn candidates(&self, atom: &Atom, binding: &[ObjectId]) -> &[u32] {
        let relation = &self.relations[atom.predicate.index()];
        (atom.args.iter().map(|term| term.resolve(binding)).enumerate())
            .filter(|&(_, object)| object != UNBOUND)
            .map(|key| relation.index.get(&key).map_or(&[][..], Vec::as_slice))
            .min_by_key(|rows| rows.len())
            .unwrap_or(&relation.rows)
    }
}
