//! Tests through the real binary. They are one program, because linking is slow.

mod check;
mod crash;
mod import;
mod publish;
mod real_planners;
mod replay;
mod run;
mod sealed;
mod support;
mod validate;
