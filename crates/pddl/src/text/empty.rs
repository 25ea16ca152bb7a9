//! The signs that a text without steps is meant as the empty plan.

use super::blocks::{Block, Heading, is_trailer};
use crate::step::{is_line_end, line_end};

/// Whether a text has a heading or comments with a plan's cost, and they fit the empty plan.
pub(super) fn is_meant(text: &[u8], blocks: &[Block], cost: f64, maximizes: bool) -> bool {
    // Planners round what they print.
    let is_near = |stated: f64, cost: f64| (stated - cost).abs() <= 0.005 + cost.abs() * 1e-5;
    let fits = |line: &[u8]| match figure(line)? {
        ("makespan" | "nractions", stated) => Some(is_near(stated, 0.0)),
        // It may be that of the steps alone.
        ("cost" | "plan cost" | "total cost", stated) => {
            Some(stated == 0.0 || is_near(stated, cost))
        }
        ("metric" | "metricvalue" | "metric value" | "plan found with metric", stated) => {
            Some(is_near(stated, cost) || maximizes && is_near(-stated, cost))
        }
        _ => None,
    };
    let fitting = Vec::from_iter(text.split(|&byte| is_line_end(byte)).filter_map(fits));
    if blocks.iter().any(|block| matches!(block, Block::Heading(it) if *it != Heading::Border)) {
        // The others may be those of a later plan, whose steps never came.
        fitting.is_empty() || fitting.contains(&true)
    } else {
        !fitting.is_empty() && !fitting.contains(&false)
    }
}

/// The name and number of a comment such as `; cost = 0 (unit cost)` or `; metricvalue 7`.
fn figure(line: &[u8]) -> Option<(&str, f64)> {
    let comment = str::from_utf8(line).ok()?.trim().strip_prefix(';')?.trim_start_matches(';');
    let (name, number) = comment.split('(').next()?.trim().rsplit_once([' ', '\t', '=', ':'])?;
    Some((name.trim_end_matches([' ', '\t', '=', ':']), number.parse().ok()?))
}

/// Whether a text without steps shows that none is still to come.
pub(super) fn is_closed(text: &[u8], blocks: &[Block]) -> bool {
    is_trailer(text.trim_ascii())
        || blocks.iter().enumerate().any(|(index, block)| match block {
            Block::Heading(Heading::Empty) => true,
            Block::Heading(heading) if *heading != Heading::Border => {
                matches!(blocks.get(index + 1), Some(Block::Text(at)) if line_end(text, *at) < text.len())
            }
            _ => false,
        })
}
