//! Small random tasks that use all that the grounder supports.

use fastrand::Rng;

use super::{Graph, parse};

/// Names and arities. The last two are static.
const PREDICATES: [(&str, usize); 8] =
    [("at", 1), ("p", 1), ("q", 1), ("a", 0), ("b", 0), ("c", 0), ("s", 1), ("link", 2)];
const OBJECTS: [&str; 3] = ["x", "y", "z"];

struct Writer {
    random: Rng,
    /// The terms in scope.
    terms: Vec<String>,
    oneof: bool,
}

/// A domain and a problem.
pub fn task(seed: u64, oneof: bool) -> (String, String) {
    let terms = vec!["x".to_owned()];
    let mut writer = Writer { random: Rng::with_seed(seed), terms, oneof };
    let actions: String = (0..writer.random.usize(6..12)).map(|n| writer.action(n)).collect();
    let domain = format!(
        "(define (domain random) (:types special none - thing) (:constants x - special)
           (:predicates (at ?t - thing) (p ?t - thing) (q ?t - thing) (a) (b) (c) (s ?t - thing)
                        (link ?t ?u - thing))
           (:functions (total-cost) (price ?t - thing))\n{actions})"
    );
    let problem = writer.problem();

    // A goal drawn at random is mostly trivial or impossible. Aim at a part of the farthest state.
    let draft = parse(&domain, &problem.replace("GOAL", ""));
    let Graph { facts, states, .. } = Graph::new(&draft);
    let farthest = states.last().unwrap();
    let mut goal = if writer.random.usize(..3) == 0 { writer.condition(2) } else { String::new() };
    for (bit, (predicate, objects)) in facts.iter().enumerate() {
        if (states[0] ^ farthest) >> bit & 1 == 1 && writer.random.usize(..4) > 0 {
            let atom = draft.ground_name(draft.domain.predicates.name(*predicate), objects);
            goal += &if farthest >> bit & 1 == 1 { atom } else { format!("(not {atom})") };
        }
    }
    (domain, problem.replace("GOAL", &goal))
}

impl Writer {
    fn problem(&mut self) -> String {
        self.terms = OBJECTS.map(String::from).into();
        let mut init = String::from("(at x)");
        for _ in 0..12 {
            init += &self.atom(1..8);
        }
        for object in OBJECTS {
            init += &format!("(link {object} {})", self.term());
            // An undefined price makes an action inapplicable.
            if self.random.usize(..8) > 0 {
                init += &format!("(= (price {object}) {})", f64::from(self.random.u8(..20)) / 4.0);
            }
        }
        let metric =
            if self.random.usize(..5) > 0 { "(:metric minimize (total-cost))" } else { "" };
        format!(
            "(define (problem random) (:domain random) (:objects y - special z - thing)
               (:init {init} (= (total-cost) 0)) (:goal (and GOAL)) {metric})"
        )
    }

    fn action(&mut self, number: usize) -> String {
        self.terms.truncate(1);
        // `at` is mostly moved, which gives mutually exclusive facts.
        let moves = self.random.usize(..3) == 0;
        let arity = if moves { 2 } else { self.random.usize(..3) };
        let parameters = self.several(arity..arity + 1, Self::declare);
        let mut precondition = self.several(0..3, |w| w.condition(2));
        let mut effect = self.several(1..3, |w| w.effect(2));
        if moves {
            precondition += "(at ?v1) (link ?v1 ?v2)";
            let step = "(and (not (at ?v1)) (at ?v2))";
            effect += &match self.random.usize(..4) {
                0 if self.oneof => format!("(oneof {step} {})", self.effect(1)),
                1 => format!("(when {} {step})", self.condition(0)),
                _ => step.to_owned(),
            };
        }
        let cost = match self.random.u8(..8) {
            5.. => format!("(price {})", self.term()),
            number => number.to_string(),
        };
        format!(
            "(:action act{number} :parameters ({parameters}) :precondition (and {precondition})
               :effect (and {effect} (increase (total-cost) {cost})))\n"
        )
    }

    fn condition(&mut self, depth: u32) -> String {
        let part = |w: &mut Self| w.condition(depth - 1);
        match self.random.usize(..if depth == 0 { 7 } else { 14 }) {
            0..4 => self.atom(0..8),
            4..6 => format!("(not {})", self.atom(0..8)),
            6 => format!("(= {} {})", self.term(), self.term()),
            7 => format!("(not {})", part(self)),
            8 => format!("(and {})", self.several(0..3, part)),
            9 | 10 => format!("(or {})", self.several(1..4, part)),
            11 => format!("(imply {} {})", part(self), part(self)),
            12 => self.quantified("exists", part),
            _ => self.quantified("forall", part),
        }
    }

    fn effect(&mut self, depth: u32) -> String {
        let part = |w: &mut Self| w.effect(depth - 1);
        let kinds = if self.oneof { 14 } else { 10 };
        match self.random.usize(..if depth == 0 { 6 } else { kinds }) {
            0..4 => self.atom(1..6),
            4..6 => format!("(not {})", self.atom(0..6)),
            6 => format!("(and {})", self.several(0..3, part)),
            7 | 8 => format!("(when {} {})", self.condition(1), part(self)),
            9 => {
                self.quantified("forall", |w| format!("(when {} {})", w.condition(1), w.effect(0)))
            }
            _ => format!("(oneof {})", self.several(2..4, part)),
        }
    }

    fn quantified(&mut self, word: &str, body: impl Fn(&mut Self) -> String) -> String {
        let scope = self.terms.len();
        let text = format!("({word} ({}) {})", self.several(1..3, Self::declare), body(self));
        self.terms.truncate(scope);
        text
    }

    fn declare(&mut self) -> String {
        let name = format!("?v{}", self.terms.len());
        self.terms.push(name.clone());
        let ty = match self.random.usize(..16) {
            0 => "none",
            1..5 => "special",
            _ => "thing",
        };
        format!("{name} - {ty}")
    }

    fn term(&mut self) -> String {
        self.terms[self.random.usize(..self.terms.len())].clone()
    }

    fn atom(&mut self, predicates: std::ops::Range<usize>) -> String {
        let (name, arity) = PREDICATES[self.random.usize(predicates)];
        format!("({name} {})", self.several(arity..arity + 1, Self::term))
    }

    fn several(
        &mut self,
        count: std::ops::Range<usize>,
        part: impl Fn(&mut Self) -> String,
    ) -> String {
        (0..self.random.usize(count)).map(|_| part(self) + " ").collect()
    }
}
