//! The parser's tree and errors, in the terms of a mistake.

use std::ops::Range;

use minijinja::machinery::ast::Expr;
use minijinja::value::ValueKind;

use super::{Mistake, Result};

/// The parser's own spans of compound expressions may start a token early or late.
pub(super) fn span(expr: &Expr) -> Range<usize> {
    let first = match expr {
        Expr::BinOp(it) => Some(&it.left),
        Expr::Compare(it) => Some(&it.expr),
        Expr::IfExpr(it) => Some(&it.true_expr),
        Expr::Call(it) => Some(&it.expr),
        Expr::GetAttr(it) => Some(&it.expr),
        Expr::GetItem(it) => Some(&it.expr),
        _ => None,
    };
    let own = expr.span();
    first.map_or(own.start_offset as usize, |it| span(it).start)..own.end_offset as usize
}

pub(super) fn mistake<T>(
    expr: &Expr,
    message: impl Into<String>,
    fix: impl Into<String>,
) -> Result<T> {
    Err(Mistake { span: span(expr), message: message.into(), fix: fix.into() })
}

pub(super) fn literal(expr: &Expr) -> Result<String> {
    match expr {
        Expr::Const(it) if it.value.kind() == ValueKind::String => Ok(it.value.to_string()),
        _ => mistake(expr, "a name in quotes is needed here", "put it in 'quotes'"),
    }
}

/// `a.b.c` as one name.
pub(super) fn dotted(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Var(it) => Some(it.id.to_owned()),
        Expr::GetAttr(it) => Some(format!("{}.{}", dotted(&it.expr)?, it.name)),
        _ => None,
    }
}

pub(super) fn syntax_mistake(text: &str, error: &minijinja::Error) -> Mistake {
    let cause = error.detail().unwrap_or("it is incomplete");
    let at = match cause.contains("end of input") {
        true => text.trim_end().len(),
        false => error.range().map_or(0, |range| text.floor_char_boundary(range.start)),
    };
    let fix = match text[at..].chars().next() {
        Some('&') => "write `and`",
        Some('|') => "write `or`",
        Some('!') => "write `not`, or != for unequal",
        Some('=') => "compare with ==, <= or >=",
        Some('^') => "write pow(a, b)",
        Some('?') => "write `a if condition else b`",
        Some(':') => "write a name with such a character as metric('cost:all')",
        Some('“' | '”' | '‘' | '’') => "use straight quotes, not typographic ones",
        None => "finish it, and close each parenthesis",
        Some(_) => "write it as in Python, such as solved and expansions / search_time > 1e6",
    };
    let span = at..text.ceil_char_boundary(at + 1);
    Mistake { span, message: format!("this is no expression: {cause}"), fix: fix.into() }
}
