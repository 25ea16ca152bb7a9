//! Tests through the real binary. They are one program, because linking is slow.

mod check;
mod crash;
mod publish;
mod run;
mod support;
