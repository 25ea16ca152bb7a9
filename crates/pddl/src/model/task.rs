//! A problem joined to its domain.

use super::*;
use crate::Feature;
use crate::diagnostic::excerpt;
use std::sync::{Arc, OnceLock};

/// A problem file, loaded against its domain.
///
/// If [`Task::unsupported`] names a feature, the model leaves out whatever uses it: do not plan
/// with it.
#[derive(Debug)]
pub struct Task {
    pub domain: Arc<Domain>,
    pub name: String,
    /// The domain's types, then any `either` that only the problem uses.
    pub types: Table<TypeId, Type>,
    /// The domain's constants, then the problem's objects.
    pub objects: Table<ObjectId, Object>,
    pub init: Init,
    pub goal: Condition,
    /// How many variables the goal has: the length of a binding.
    pub goal_variables: usize,
    /// The goal's.
    pub preferences: Vec<Preference>,
    /// The problem's. [`Domain::constraints`] has the others.
    pub constraints: Vec<Constraint>,
    /// The domain's, then the problem's.
    pub preference_names: Table<PreferenceId, ()>,
    pub metric: Option<Metric>,
    /// What the domain and problem really use, whatever they declare.
    pub features: Features,
    /// Those found with the problem. [`Domain::warnings`] has the others.
    pub warnings: Vec<Diagnostic>,
    pub(crate) members: Members,
}

impl Task {
    /// The objects of a type and of the types below it, in order.
    pub fn objects_of(&self, ty: TypeId) -> &[ObjectId] {
        self.members.objects(ty)
    }

    #[inline]
    pub fn is_a(&self, object: ObjectId, ty: TypeId) -> bool {
        self.members.contains(ty, object)
    }

    /// Whether a higher cost is better.
    pub fn maximizes(&self) -> bool {
        self.metric.as_ref().is_some_and(|metric| metric.maximize)
    }

    /// Whether its plans give each step a time.
    pub fn is_temporal(&self) -> bool {
        self.features.contains(Feature::DurativeActions)
            || self.features.contains(Feature::TimedInitialLiterals)
    }

    /// Whether a plan's cost depends on the times of its steps.
    pub fn has_timed_cost(&self) -> bool {
        self.is_temporal() && self.metric.as_ref().is_none_or(|it| it.expression.reads_total_time())
    }

    /// Whether it has no goal, or has preferences. A planner that finds the goal true at the start
    /// may then have all its work before it.
    pub fn has_soft_goals(&self) -> bool {
        self.goal.is_empty() || self.features.contains(Feature::Preferences)
    }

    /// A feature by which a plan's worth depends on more than its last state.
    pub(crate) fn trajectory_feature(&self) -> Option<Feature> {
        use Feature::*;
        let features = [DurativeActions, TimedInitialLiterals, Constraints, Preferences];
        features.into_iter().find(|feature| self.features.contains(*feature))
    }

    /// A feature that makes this task's plans unverifiable, alone or together with `oneof`.
    pub fn unsupported(&self) -> Option<Feature> {
        let has_outcomes = self.features.contains(Feature::NonDeterministic);
        let alone = self.features.iter().find(|feature| !feature.is_validated());
        alone.or(self.trajectory_feature().filter(|_| has_outcomes))
    }

    /// A ground atom, fluent or step as text: `(name a b)`.
    pub fn ground_name(&self, name: &str, args: &[ObjectId]) -> String {
        let args = args.iter().flat_map(|&object| [" ", self.objects.name(object)]);
        ["(", name].into_iter().chain(args).chain([")"]).collect()
    }

    /// The same, cut short for a message.
    pub(crate) fn brief_name(&self, name: &str, args: &[ObjectId]) -> String {
        excerpt(self.ground_name(name, args))
    }
}

#[derive(Clone, Debug)]
pub struct Metric {
    pub maximize: bool,
    /// It has no variables.
    pub expression: Expr,
}

/// The initial state, without duplicates. `total-cost` is 0 unless the problem says otherwise.
#[derive(Debug)]
pub struct Init {
    pub(crate) atoms: Vec<Tuples>,
    pub(crate) fluents: Vec<(Tuples, Vec<Number>)>,
    /// The timed initial literals and values, in order of time.
    pub timed: Vec<TimedEffect>,
}

impl Init {
    /// The arguments for which a predicate is true.
    pub fn atoms(&self, predicate: PredicateId) -> &Tuples {
        &self.atoms[predicate.index()]
    }

    pub fn value(&self, function: FunctionId, args: &[ObjectId]) -> Option<&Number> {
        let (tuples, values) = &self.fluents[function.index()];
        tuples.find(args).map(|row| &values[row as usize])
    }

    /// The arguments for which a function is defined, with its values.
    pub fn values(&self, function: FunctionId) -> impl Iterator<Item = (&[ObjectId], &Number)> {
        let (tuples, values) = &self.fluents[function.index()];
        tuples.iter().zip(values)
    }
}

/// Which objects are of which type, worked out for a type when it is first asked about.
#[derive(Debug)]
pub(crate) struct Members {
    objects: usize,
    types: Vec<Node>,
}

#[derive(Debug, Default)]
struct Node {
    children: Vec<TypeId>,
    declared: Vec<ObjectId>,
    all: OnceLock<Extent>,
}

#[derive(Debug)]
struct Extent {
    objects: Vec<ObjectId>,
    bits: Vec<u64>,
}

impl Members {
    pub fn new(types: &Table<TypeId, Type>, objects: &Table<ObjectId, Object>) -> Self {
        let mut nodes: Vec<Node> = types.ids().map(|_| Node::default()).collect();
        for (id, ty) in types.iter() {
            ty.parents.iter().for_each(|parent| nodes[parent.index()].children.push(id));
        }
        for (id, object) in objects.iter() {
            object.types.iter().for_each(|ty| nodes[ty.index()].declared.push(id));
        }
        nodes[TypeId::OBJECT.index()].declared = objects.ids().collect();
        Self { objects: objects.len(), types: nodes }
    }

    #[inline]
    pub fn contains(&self, ty: TypeId, object: ObjectId) -> bool {
        ty == TypeId::OBJECT || self.of(ty).bits[object.index() / 64] >> (object.0 % 64) & 1 == 1
    }

    pub fn objects(&self, ty: TypeId) -> &[ObjectId] {
        &self.of(ty).objects
    }

    #[inline]
    fn of(&self, ty: TypeId) -> &Extent {
        self.types[ty.index()].all.get_or_init(|| self.gather(ty))
    }

    fn gather(&self, ty: TypeId) -> Extent {
        let mut seen = vec![false; self.types.len()];
        let (mut open, mut objects) = (vec![ty], Vec::new());
        while let Some(ty) = open.pop() {
            if !std::mem::replace(&mut seen[ty.index()], true) {
                objects.extend(&self.types[ty.index()].declared);
                open.extend(&self.types[ty.index()].children);
            }
        }
        objects.sort();
        objects.dedup();
        let mut bits = vec![0; self.objects.div_ceil(64)];
        objects.iter().for_each(|o: &ObjectId| bits[o.index() / 64] |= 1 << (o.0 % 64));
        Extent { objects, bits }
    }
}
