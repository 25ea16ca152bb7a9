//! The whole state space of a small task, built from the lifted model by trying every tuple.
//! It shares no code with the grounder or the planners, which are tested against it.

pub mod random;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use planalyze_pddl::model::{Atom, Condition, Effect, Expr, ObjectId, PredicateId, Variable};
use planalyze_pddl::{Domain, Task};

pub fn parse(domain: &str, problem: &str) -> Task {
    Domain::parse(domain.as_bytes())
        .and_then(|domain| Task::parse(&domain, problem.as_bytes()))
        .unwrap_or_else(|error| panic!("{error}\n{domain}\n{problem}"))
}

pub fn load(domain: &Path, problem: &Path) -> Task {
    let read = |path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
    parse(&read(domain), &read(problem))
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The folder of benchmark data beside the checkout, if it is there.
pub fn shared() -> Option<PathBuf> {
    let folder = repository().join("../shared");
    if !folder.is_dir() {
        assert!(std::env::var_os("PLANALYZE_TEST_ALL").is_none(), "../shared is missing");
        println!("skipped: ../shared is missing");
        return None;
    }
    Some(folder)
}

/// An applicable action: its cost and the states that it can lead to.
pub type Edge = (f64, Vec<usize>);

/// State 0 is the initial one.
pub struct Graph {
    facts: Vec<Fact>,
    states: Vec<State>,
    pub is_goal: Vec<bool>,
    pub edges: Vec<Vec<Edge>>,
}

type Fact = (PredicateId, Vec<ObjectId>);
/// One bit for each fact met so far.
type State = u128;

#[derive(Clone, Default)]
struct Change {
    added: State,
    deleted: State,
    /// Not a number if it is undefined.
    cost: f64,
}

impl Graph {
    pub fn new(task: &Task) -> Self {
        let atoms = |id| task.init.atoms(id).iter().map(move |objects| (id, objects.to_vec()));
        let facts: Vec<Fact> = task
            .domain
            .predicates
            .ids()
            .filter(|&id| task.domain.predicates[id].changed)
            .flat_map(atoms)
            .collect();
        let mut world = World { task, state: (1 << facts.len()) - 1, facts: facts.into() };
        let mut steps = Vec::new();
        for (_, action) in task.domain.actions.iter() {
            let bindings = world.bindings(&action.parameters, &vec![ObjectId(0); action.variables]);
            steps.extend(bindings.into_iter().map(|binding| (action, binding)));
        }
        let (mut states, mut numbers) = (vec![world.state], BTreeMap::from([(world.state, 0)]));
        let (mut is_goal, mut edges) = (Vec::new(), Vec::new());
        while let Some(&state) = states.get(edges.len()) {
            world.state = state;
            let mut from_here = Vec::new();
            for (action, binding) in steps.iter().filter(|(a, b)| world.holds(&a.precondition, b)) {
                let changes = world.changes(&action.effect, binding, vec![Change::default()]);
                let cost = changes[0].cost;
                if cost.is_nan() {
                    continue;
                }
                let targets = changes.iter().map(|change| {
                    let next = state & !change.deleted | change.added;
                    *numbers.entry(next).or_insert_with(|| {
                        states.push(next);
                        states.len() - 1
                    })
                });
                from_here.push((if task.metric.is_some() { cost } else { 1.0 }, targets.collect()));
            }
            is_goal.push(world.holds(&task.goal, &vec![ObjectId(0); task.goal_variables]));
            edges.push(from_here);
        }
        Self { facts: world.facts.into_inner(), states, is_goal, edges }
    }
}

struct World<'a> {
    task: &'a Task,
    facts: RefCell<Vec<Fact>>,
    state: State,
}

impl World<'_> {
    fn bit(&self, atom: &Atom, binding: &[ObjectId]) -> State {
        let objects = || atom.args.iter().map(|term| term.resolve(binding));
        let mut facts = self.facts.borrow_mut();
        let same = |fact: &Fact| fact.0 == atom.predicate && objects().eq(fact.1.iter().copied());
        1 << facts.iter().position(same).unwrap_or_else(|| {
            facts.push((atom.predicate, objects().collect()));
            facts.len() - 1
        })
    }

    fn bindings(&self, variables: &[Variable], binding: &[ObjectId]) -> Vec<Vec<ObjectId>> {
        let Some((first, rest)) = variables.split_first() else { return vec![binding.to_vec()] };
        let extend = |&object| {
            let mut binding = binding.to_vec();
            binding[first.id.index()] = object;
            self.bindings(rest, &binding)
        };
        self.task.objects_of(first.ty).iter().flat_map(extend).collect()
    }

    fn holds(&self, condition: &Condition, binding: &[ObjectId]) -> bool {
        let holds = |part: &Condition| self.holds(part, binding);
        match condition {
            Condition::Atom(atom) if self.task.domain.predicates[atom.predicate].is_static() => {
                let objects: Vec<_> = atom.args.iter().map(|term| term.resolve(binding)).collect();
                self.task.init.atoms(atom.predicate).contains(&objects)
            }
            Condition::Atom(atom) => self.state & self.bit(atom, binding) != 0,
            Condition::Equal(a, b) => a.resolve(binding) == b.resolve(binding),
            Condition::Not(inner) => !holds(inner),
            Condition::And(parts) => parts.iter().all(holds),
            Condition::Or(parts) => parts.iter().any(holds),
            Condition::Imply(premise, conclusion) => !holds(premise) || holds(conclusion),
            Condition::Exists(variables, body) => {
                self.bindings(variables, binding).iter().any(|b| self.holds(body, b))
            }
            Condition::Forall(variables, body) => {
                self.bindings(variables, binding).iter().all(|b| self.holds(body, b))
            }
            Condition::Compare(..) => unreachable!(),
        }
    }

    fn changes(&self, effect: &Effect, binding: &[ObjectId], mut all: Vec<Change>) -> Vec<Change> {
        match effect {
            Effect::Add(atom) => all.iter_mut().for_each(|c| c.added |= self.bit(atom, binding)),
            Effect::Delete(atom) => {
                all.iter_mut().for_each(|c| c.deleted |= self.bit(atom, binding))
            }
            Effect::Update(update) => {
                let amount = match &update.value {
                    Expr::Number(number) => Some(number),
                    Expr::Fluent(fluent) => {
                        let args: Vec<_> = fluent.args.iter().map(|t| t.resolve(binding)).collect();
                        self.task.init.value(fluent.function, &args)
                    }
                    _ => unreachable!(),
                };
                all.iter_mut().for_each(|c| c.cost += amount.map_or(f64::NAN, |n| n.to_f64()));
            }
            Effect::And(parts) => all = parts.iter().fold(all, |a, e| self.changes(e, binding, a)),
            Effect::When(condition, inner) if self.holds(condition, binding) => {
                all = self.changes(inner, binding, all);
            }
            Effect::When(..) => {}
            Effect::Forall(variables, body) => {
                let bindings = self.bindings(variables, binding);
                all = bindings.iter().fold(all, |all, b| self.changes(body, b, all));
            }
            Effect::OneOf(branches) => {
                all = branches.iter().flat_map(|e| self.changes(e, binding, all.clone())).collect();
            }
        }
        all
    }
}
