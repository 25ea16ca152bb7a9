//! Resolves the names of a parsed expression and checks its types.

use minijinja::machinery::ast::{BinOpKind, CallArg, CompareOpKind, Expr, UnaryOpKind};
use minijinja::machinery::parse_expr;
use minijinja::value::ValueKind;

use super::syntax::{dotted, literal, mistake, syntax_mistake};
use super::{About, Expression, Mistake, Name, Node, Result, Vocabulary};
use crate::base::diagnostic::suggest;
use crate::lab::{MetricKind, Outcome};

/// In bytes. It bounds the depth of an expression.
const MAX_LENGTH: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Number,
    /// It serves as a number too.
    Truth,
    Text,
    List,
}

pub(super) type Typed = (Node, Type);

/// No metric hides these.
const NAMES: [(&str, Name, Type); 10] = [
    ("domain", Name::Domain, Type::Text),
    ("problem", Name::Problem, Type::Text),
    ("planner", Name::Planner, Type::Text),
    ("repeat", Name::Repeat, Type::Number),
    ("solved", Name::Solved, Type::Truth),
    ("outcome", Name::Outcome, Type::Text),
    ("time_to_solution", Name::Time, Type::Number),
    ("cost", Name::Cost, Type::Number),
    ("cpu_time", Name::CpuTime, Type::Number),
    ("peak_memory", Name::Memory, Type::Number),
];
/// A metric of the same name hides one of these.
const FURTHER_NAMES: [(&str, Name); 3] =
    [("time", Name::Time), ("wall_time", Name::WallTime), ("time_limit", Name::TimeLimit)];

pub(super) fn find<F: Copy>(functions: &[(&str, F)], name: &str) -> Option<F> {
    functions.iter().find(|function| function.0 == name).map(|function| function.1)
}

fn not(node: Node) -> Node {
    Node::Unary(|truth| 1.0 - truth, node.into())
}

impl Type {
    fn noun(self) -> &'static str {
        match self {
            Type::Number => "a number",
            Type::Truth => "a condition",
            Type::Text => "text",
            Type::List => "a list",
        }
    }
}

impl Vocabulary {
    /// Whether an expression would take `name` for something else than a metric.
    pub fn is_reserved(name: &str) -> bool {
        NAMES.iter().any(|own| own.0 == name)
    }

    /// Compiles the value of a derived metric.
    pub fn value(&self, text: &str) -> Result<Expression> {
        self.compile(text, About::Run, None)
    }

    pub fn condition(&self, text: &str, about: About) -> Result<Expression> {
        self.compile(text, about, Some(Type::Truth))
    }

    fn compile(&self, text: &str, about: About, wanted: Option<Type>) -> Result<Expression> {
        if text.len() > MAX_LENGTH {
            let message = format!("an expression may have {MAX_LENGTH} characters");
            let fix = "make derived metrics of its parts".into();
            return Err(Mistake { span: 0..text.len(), message, fix });
        }
        let parsed = parse_expr(text).map_err(|error| syntax_mistake(text, &error))?;
        let has_run = about == About::Run;
        let mut compiler =
            Compiler { vocabulary: self, about, has_run, inputs: Vec::new(), nodes: 0 };
        let (root, found) = match wanted {
            Some(wanted) => (compiler.expect(&parsed, wanted)?, wanted),
            None => compiler.single(&parsed)?,
        };
        let kind = if found == Type::Text { MetricKind::Text } else { MetricKind::Number };
        Ok(Expression { root, kind, inputs: compiler.inputs })
    }
}

pub(super) struct Compiler<'v> {
    vocabulary: &'v Vocabulary,
    about: About,
    /// Whether it is clear whose run a name is of.
    pub has_run: bool,
    inputs: Vec<String>,
    nodes: usize,
}

impl Compiler<'_> {
    pub fn expect(&mut self, expr: &Expr, wanted: Type) -> Result<Node> {
        Compiler::checked(expr, self.node(expr)?, wanted)
    }

    fn checked(expr: &Expr, (node, found): Typed, wanted: Type) -> Result<Node> {
        if found == wanted || (found, wanted) == (Type::Truth, Type::Number) {
            return Ok(node);
        }
        let fix = match (found, wanted) {
            (Type::List, _) => "take its len(), first(), last(), sum(), min() or max()",
            (_, Type::List) => "give a metric that has pick = \"all\"",
            (_, Type::Truth) | (Type::Text, _) => "compare it with something, or ask has(...)",
            _ => "put text in 'quotes', and numbers in none",
        };
        mistake(expr, format!("this is {}, where {} is needed", found.noun(), wanted.noun()), fix)
    }

    /// Anything but a list.
    fn single(&mut self, expr: &Expr) -> Result<Typed> {
        match self.node(expr)? {
            list @ (_, Type::List) => {
                Ok((Compiler::checked(expr, list, Type::Number)?, Type::List))
            }
            typed => Ok(typed),
        }
    }

    /// Two values of which either may be the result.
    pub fn alike(&mut self, a: &Expr, b: &Expr) -> Result<([Node; 2], Type)> {
        let ((first, own), (second, other)) = (self.single(a)?, self.single(b)?);
        if (own == Type::Text) != (other == Type::Text) {
            let message = format!("this is {}, but the other is {}", other.noun(), own.noun());
            return mistake(b, message, "put text in 'quotes', and numbers in none");
        }
        Ok(([first, second], if own == other { own } else { Type::Number }))
    }

    pub fn binary(&mut self, apply: fn(f64, f64) -> f64, a: &Expr, b: &Expr) -> Result<Node> {
        let operands = [self.expect(a, Type::Number)?, self.expect(b, Type::Number)?];
        Ok(Node::Binary(apply, operands.into()))
    }

    /// Compiles a part in which names are those of one planner's run.
    pub fn of_planner<T>(&mut self, at: &Expr, part: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        if self.about == About::Run {
            let fix = "compare planners in the `where` of a table, or with `report --where`";
            return mistake(at, "this expression is about one run, and knows no others", fix);
        }
        let outer = std::mem::replace(&mut self.has_run, true);
        let compiled = part(self);
        self.has_run = outer;
        compiled
    }

    pub fn node(&mut self, expr: &Expr) -> Result<Typed> {
        // `in` and chains of comparisons repeat their operands.
        self.nodes += 1;
        if self.nodes > 10 * MAX_LENGTH {
            return mistake(expr, "this is nested too deeply", "make derived metrics of its parts");
        }
        if let Some(name) = dotted(expr) {
            return self.name(expr, &name);
        }
        match expr {
            Expr::Const(it) => match (it.value.kind(), f64::try_from(it.value.clone())) {
                (ValueKind::Bool, _) => Ok((Node::Number(it.value.is_true().into()), Type::Truth)),
                (ValueKind::String, _) => Ok((Node::Text(it.value.to_string()), Type::Text)),
                (_, Ok(number)) => Ok((Node::Number(number), Type::Number)),
                _ => mistake(expr, "this is no value", "ask has(...) whether a run has one"),
            },
            Expr::UnaryOp(it) => Ok(match it.op {
                UnaryOpKind::Not => (not(self.expect(&it.expr, Type::Truth)?), Type::Truth),
                UnaryOpKind::Neg => {
                    let operand = self.expect(&it.expr, Type::Number)?;
                    (Node::Unary(|number| -number, operand.into()), Type::Number)
                }
            }),
            Expr::BinOp(it) => self.operator(expr, it.op, &it.left, &it.right),
            Expr::Compare(it) => {
                let lefts = [&it.expr].into_iter().chain(it.ops.iter().map(|it| &it.expr));
                let links = lefts.zip(&it.ops).map(|(a, it)| self.compare(it.op, a, &it.expr));
                Ok((Node::Junction(false, links.collect::<Result<_>>()?), Type::Truth))
            }
            Expr::IfExpr(it) => {
                let test = self.expect(&it.test_expr, Type::Truth)?;
                let ([then, otherwise], found) = match &it.false_expr {
                    Some(otherwise) => self.alike(&it.true_expr, otherwise)?,
                    None => self.single(&it.true_expr).map(|it| ([it.0, Node::Missing], it.1))?,
                };
                Ok((Node::If([test, then, otherwise].into()), found))
            }
            Expr::GetItem(it) => {
                let (node, found) = self.of_planner(expr, |this| this.node(&it.expr))?;
                Ok((Node::OfPlanner(self.planner(&it.subscript_expr)?, node.into()), found))
            }
            Expr::Call(it) => {
                let plain = it.args.iter().map(|arg| match arg {
                    CallArg::Pos(arg) => Ok(arg),
                    _ => mistake(expr, "arguments have no names", "list them in order"),
                });
                self.call(expr, &it.expr, &plain.collect::<Result<Vec<_>>>()?)
            }
            _ => mistake(
                expr,
                "this is not part of an expression",
                "use arithmetic, comparisons, `and`, `or`, `not`, `if` and functions such as has()",
            ),
        }
    }

    fn planner(&self, expr: &Expr) -> Result<usize> {
        let (name, known) = (literal(expr)?, &self.vocabulary.planners);
        match known.iter().position(|own| *own == name) {
            Some(place) => Ok(place),
            None => mistake(expr, format!("there is no planner `{name}`"), suggest(&name, known)),
        }
    }

    pub fn name(&mut self, expr: &Expr, name: &str) -> Result<Typed> {
        let Vocabulary { metrics, families, .. } = self.vocabulary;
        let metric = |name: &str| {
            let place = metrics.iter().position(|metric| metric.0 == name)?;
            let found = match metrics[place].1 {
                MetricKind::Number => Type::Number,
                MetricKind::Text => Type::Text,
                MetricKind::List => Type::List,
            };
            Some((Node::Name(Name::Metric(place)), found))
        };
        let is_member = families.iter().any(|prefix| name.starts_with(prefix));
        let found = (NAMES.iter().find(|own| own.0 == name).map(|it| (Node::Name(it.1), it.2)))
            .or_else(|| metric(name))
            .or_else(|| metric(name.strip_prefix("metrics.")?))
            .or_else(|| Some((Node::Name(find(&FURTHER_NAMES, name)?), Type::Number)))
            .or_else(|| is_member.then_some((Node::Missing, Type::Number)));
        let Some(found) = found else {
            let own = NAMES.iter().map(|it| it.0).chain(FURTHER_NAMES.map(|it| it.0));
            let fix = suggest(name, own.chain(metrics.iter().map(|metric| &*metric.0)));
            return mistake(expr, format!("there is no metric `{name}`"), fix);
        };
        let is_of_task = matches!(found.0, Node::Name(Name::Domain | Name::Problem));
        if !self.has_run && !is_of_task {
            let first = self.vocabulary.planners.first().map_or("", String::as_str);
            let fix =
                format!("put the condition in any(...) or all(...), or write {name}['{first}']");
            return mistake(expr, format!("each planner has its own `{name}` on a task"), fix);
        }
        self.inputs.push(name.to_owned());
        Ok(found)
    }

    fn operator(&mut self, expr: &Expr, op: BinOpKind, a: &Expr, b: &Expr) -> Result<Typed> {
        let mut number = |apply| Ok((self.binary(apply, a, b)?, Type::Number));
        let comparison = match op {
            BinOpKind::Add => return number(|a, b| a + b),
            BinOpKind::Sub => return number(|a, b| a - b),
            BinOpKind::Mul => return number(|a, b| a * b),
            BinOpKind::Div => return number(|a, b| a / b),
            BinOpKind::FloorDiv => return number(|a, b| (a / b).floor()),
            BinOpKind::Rem => return number(|a, b| a - b * (a / b).floor()),
            // The parser reads -2 ** 2 and 2 ** 3 ** 2 as no mathematician does.
            BinOpKind::Pow => return mistake(expr, "there is no `**`", "write pow(a, b)"),
            BinOpKind::Concat => return mistake(expr, "there is no `~`", "write `not`, or `-`"),
            BinOpKind::ScAnd | BinOpKind::ScOr => {
                let sides = vec![self.expect(a, Type::Truth)?, self.expect(b, Type::Truth)?];
                return Ok((Node::Junction(matches!(op, BinOpKind::ScOr), sides), Type::Truth));
            }
            BinOpKind::Eq => CompareOpKind::Eq,
            BinOpKind::Ne => CompareOpKind::Ne,
            BinOpKind::Lt => CompareOpKind::Lt,
            BinOpKind::Lte => CompareOpKind::Lte,
            BinOpKind::Gt => CompareOpKind::Gt,
            BinOpKind::Gte => CompareOpKind::Gte,
            BinOpKind::In => CompareOpKind::In,
        };
        Ok((self.compare(comparison, a, b)?, Type::Truth))
    }

    fn compare(&mut self, op: CompareOpKind, a: &Expr, b: &Expr) -> Result<Node> {
        match op {
            CompareOpKind::Lt => self.binary(|a, b| (a < b).into(), a, b),
            CompareOpKind::Lte => self.binary(|a, b| (a <= b).into(), a, b),
            CompareOpKind::Gt => self.binary(|a, b| (a > b).into(), a, b),
            CompareOpKind::Gte => self.binary(|a, b| (a >= b).into(), a, b),
            CompareOpKind::Eq => self.equal(a, b),
            CompareOpKind::Ne => self.equal(a, b).map(not),
            CompareOpKind::NotIn => self.compare(CompareOpKind::In, a, b).map(not),
            CompareOpKind::In => {
                let items = match b {
                    Expr::List(it) => &it.items,
                    Expr::Tuple(it) => &it.items,
                    _ => return mistake(b, "`in` needs a list", "write ['timeout', 'memout']"),
                };
                let each = items.iter().map(|item| self.equal(a, item));
                Ok(Node::Junction(true, each.collect::<Result<_>>()?))
            }
        }
    }

    /// A misspelt outcome or planner would only ever be unequal.
    fn equal(&mut self, a: &Expr, b: &Expr) -> Result<Node> {
        let (sides, _) = self.alike(a, b)?;
        for (side, other) in [(&sides[0], b), (&sides[1], a)] {
            let side = if let Node::OfPlanner(_, inner) = side { inner } else { side };
            match (side, literal(other)) {
                (Node::Name(Name::Planner), Ok(_)) => _ = self.planner(other)?,
                (Node::Name(Name::Outcome), Ok(word)) => {
                    let known = Outcome::ALL.map(|outcome| outcome.to_string());
                    if !known.contains(&word) {
                        let message = format!("there is no outcome `{word}`");
                        return mistake(other, message, suggest(&word, known));
                    }
                }
                _ => {}
            }
        }
        Ok(Node::Equal(sides.into()))
    }
}
