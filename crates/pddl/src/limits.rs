//! The sizes past which input is refused, and the validator's budget.

/// Bytes in a PDDL, plan or policy file.
pub const FILE_BYTES: usize = 256 << 20;
/// Parentheses open at once.
pub const NESTING: usize = 400;
/// Variables in scope at once, and so the arguments of a predicate or action.
pub const VARIABLES: usize = 256;
/// Types in a task.
pub const TYPES: usize = 10_000;
/// Digits in a written number, and the size of its exponent.
pub const DIGITS: usize = 400;
/// Bits in the exact value of a fluent.
pub const NUMBER_BITS: u64 = 1 << 16;
/// Errors, and warnings, reported for one file.
pub const DIAGNOSTICS: usize = 100;
/// The default budget. One unit is about one look at an atom; storing costs more, so the budget
/// bounds memory as well as time.
pub const BUDGET: u64 = 4_000_000_000;
