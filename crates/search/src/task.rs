//! The propositional task that the grounder makes and the planners solve.

use planalyze_pddl::model::ObjectId;

/// The index of a ground atom whose truth can change.
pub type Fact = u32;

/// A fact or its negation. The literals of `n` facts are numbered `0..2n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal(u32);

impl Literal {
    pub fn new(fact: Fact, positive: bool) -> Self {
        Self(fact << 1 | u32::from(positive))
    }

    pub fn fact(self) -> Fact {
        self.0 >> 1
    }

    pub fn is_positive(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn holds(self, state: &State) -> bool {
        let fact = self.fact() as usize;
        (state[fact / 64] >> (fact % 64) & 1 == 1) == self.is_positive()
    }

    fn establish(self, state: &mut State) {
        let fact = self.fact() as usize;
        let bit = 1 << (fact % 64);
        if self.is_positive() {
            state[fact / 64] |= bit;
        } else {
            state[fact / 64] &= !bit;
        }
    }
}

/// One bit per fact.
pub type State = [u64];

/// A conjunction of literals and of disjunctions. The default one always holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Condition {
    /// Sorted and consistent.
    pub literals: Vec<Literal>,
    pub disjunctions: Vec<Vec<Condition>>,
}

impl Condition {
    /// The condition that no state satisfies.
    pub fn never() -> Self {
        Self { literals: Vec::new(), disjunctions: vec![Vec::new()] }
    }

    pub fn is_trivial(&self) -> bool {
        self.literals.is_empty() && self.disjunctions.is_empty()
    }

    pub fn holds(&self, state: &State) -> bool {
        self.literals.iter().all(|literal| literal.holds(state)) && self.disjunctions_hold(state)
    }

    pub(crate) fn disjunctions_hold(&self, state: &State) -> bool {
        self.disjunctions.iter().all(|options| options.iter().any(|option| option.holds(state)))
    }

    /// Visits every literal, at any depth.
    pub fn for_each_literal(&self, visit: &mut impl FnMut(Literal)) {
        self.literals.iter().copied().for_each(&mut *visit);
        for option in self.disjunctions.iter().flatten() {
            option.for_each_literal(visit);
        }
    }

    /// Adds the disjunction of `options` as a conjunct. False if it is empty and so cannot hold.
    pub(crate) fn require_any(&mut self, mut options: Vec<Condition>) -> bool {
        if options.iter().any(Condition::is_trivial) {
            return true;
        }
        options.sort_unstable();
        options.dedup();
        match options.as_mut_slice() {
            [] => return false,
            [only] => {
                self.literals.append(&mut only.literals);
                self.disjunctions.append(&mut only.disjunctions);
            }
            _ => self.disjunctions.push(options),
        }
        true
    }

    /// Sorts the literals; `None` if two of them contradict each other.
    pub(crate) fn normalized(mut self) -> Option<Self> {
        self.literals.sort_unstable();
        self.literals.dedup();
        let contradicts = |pair: &[Literal]| pair[0].fact() == pair[1].fact();
        (!self.literals.windows(2).any(contradicts)).then_some(self)
    }
}

/// Literals that become true if the condition held before the action.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effect {
    pub condition: Condition,
    pub literals: Vec<Literal>,
}

/// One way in which an action can turn out.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outcome {
    pub effects: Vec<Effect>,
}

impl Outcome {
    /// Writes the successor of `state` to `next`. As in PDDL, adding a fact wins over deleting it.
    pub fn apply(&self, state: &State, next: &mut State) {
        next.copy_from_slice(state);
        for positive in [false, true] {
            for effect in &self.effects {
                if effect.condition.holds(state) {
                    for literal in &effect.literals {
                        if literal.is_positive() == positive {
                            literal.establish(next);
                        }
                    }
                }
            }
        }
    }
}

/// A predicate or an action schema applied to objects, as indices into [`Names`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instance {
    pub head: u32,
    pub objects: Box<[ObjectId]>,
}

/// A ground action.
#[derive(Clone, Debug)]
pub struct Operator {
    pub name: Instance,
    pub precondition: Condition,
    /// Never empty; exactly one in a classical task.
    pub outcomes: Vec<Outcome>,
    /// In the task's unit of cost: see [`Task::metric`].
    pub cost: u64,
}

impl Operator {
    /// The effects of all outcomes.
    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.outcomes.iter().flat_map(|outcome| &outcome.effects)
    }
}

/// The words of the lifted task.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub predicates: Vec<String>,
    pub actions: Vec<String>,
    pub objects: Vec<String>,
}

impl Names {
    fn join(&self, heads: &[String], instance: &Instance) -> String {
        let mut text = heads[instance.head as usize].clone();
        for &object in &instance.objects {
            text.push(' ');
            text.push_str(&self.objects[object.index()]);
        }
        text
    }
}

/// A ground task, without the facts and actions that are unreachable or cannot matter to the goal.
#[derive(Clone, Debug)]
pub struct Task {
    pub names: Names,
    pub facts: Vec<Instance>,
    pub operators: Vec<Operator>,
    /// The facts that are true at first.
    pub initial: Vec<Fact>,
    pub goal: Condition,
    /// How many units of [`Operator::cost`] make one unit of the problem's metric.
    pub(crate) cost_scale: f64,
    /// The metric of the empty plan.
    pub(crate) initial_cost: f64,
}

impl Task {
    pub fn initial_state(&self) -> Vec<u64> {
        let mut state = vec![0; self.facts.len().div_ceil(64).max(1)];
        for &fact in &self.initial {
            Literal::new(fact, true).establish(&mut state);
        }
        state
    }

    /// A fact without parentheses: `on a b`.
    pub fn fact_name(&self, fact: Fact) -> String {
        self.names.join(&self.names.predicates, &self.facts[fact as usize])
    }

    /// An operator without parentheses: `stack a b`.
    pub fn operator_name(&self, operator: usize) -> String {
        self.names.join(&self.names.actions, &self.operators[operator].name)
    }

    /// A plan in the format of the planning competitions.
    pub fn plan_text(&self, plan: &[usize]) -> String {
        let steps = plan.iter().map(|&step| format!("({})\n", self.operator_name(step)));
        steps.chain([format!("; cost = {}\n", self.metric(plan))]).collect()
    }

    /// The value of the problem's metric after a plan, or its length if there is no metric.
    pub fn metric(&self, plan: &[usize]) -> f64 {
        let cost: u64 = plan.iter().map(|&step| self.operators[step].cost).sum();
        (self.initial_cost * self.cost_scale + cost as f64) / self.cost_scale
    }
}
