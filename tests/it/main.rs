//! Tests through the real binary. They are one program, because linking is slow.

mod browser;
mod check;
mod crash;
mod docker_images;
mod docker_survive;
mod hostile;
mod import;
mod publish;
mod real_planners;
mod replay;
mod report;
mod run;
mod sealed;
mod sealed_site;
mod site;
mod solve;
mod stand_in;
mod support;
mod validate;
