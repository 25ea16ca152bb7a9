//! Evaluates a compiled expression. What rests on a missing value is missing, and so is whatever is
//! no finite number. Truth has three values, as in SQL.

use super::{Datum, Facts, Node};

/// `decisive` if one of `truths` is, else missing if one is missing.
fn decide<'a>(decisive: bool, truths: impl Iterator<Item = Option<f64>>) -> Option<Datum<'a>> {
    let mut is_known = true;
    for truth in truths {
        match truth {
            Some(truth) if (truth != 0.0) == decisive => return Some(decisive.into()),
            Some(_) => {}
            None => is_known = false,
        }
    }
    is_known.then(|| (!decisive).into())
}

impl Node {
    fn number(&self, facts: &impl Facts, planner: Option<usize>) -> Option<f64> {
        self.value(facts, planner)?.number()
    }

    pub(super) fn value<'a>(
        &'a self,
        facts: &'a impl Facts,
        planner: Option<usize>,
    ) -> Option<Datum<'a>> {
        let value = |node: &'a Node| node.value(facts, planner);
        let number = |node: &Node| node.number(facts, planner);
        let finite = |number: f64| number.is_finite().then_some(Datum::Number(number + 0.0));
        let each = |node: &'a Node| facts.planners().iter().map(|&it| node.number(facts, Some(it)));
        match self {
            Node::Missing => None,
            Node::Number(number) => finite(*number),
            Node::Text(text) => Some(Datum::Text(text)),
            Node::Name(name) => facts.get(*name, planner),
            Node::Unary(apply, node) => finite(apply(number(node)?)),
            Node::Binary(apply, nodes) => finite(apply(number(&nodes[0])?, number(&nodes[1])?)),
            Node::OfList(apply, node) => match value(node)? {
                Datum::List(list) => finite(apply(list)?),
                _ => None,
            },
            Node::Equal(nodes) => Some((value(&nodes[0])? == value(&nodes[1])?).into()),
            Node::Junction(decisive, nodes) => decide(*decisive, nodes.iter().map(number)),
            Node::If(nodes) => value(&nodes[if number(&nodes[0])? != 0.0 { 1 } else { 2 }]),
            Node::Has(node) => Some(value(node).is_some().into()),
            Node::Default(nodes) => value(&nodes[0]).or_else(|| value(&nodes[1])),
            Node::Matches(glob, node) => match value(node)? {
                Datum::Text(text) => Some(glob.is_match(text).into()),
                _ => None,
            },
            Node::OfPlanner(planner, node) => node.value(facts, Some(*planner)),
            Node::Quantified(decisive, node) => decide(*decisive, each(node)),
            Node::Across(combine, node) => finite(each(node).flatten().reduce(combine)?),
        }
    }
}
