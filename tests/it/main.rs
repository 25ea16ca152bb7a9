//! Tests through the real binary. They are one program, because linking is slow.

mod approval;
mod browser;
mod check;
mod crash;
mod docker_images;
mod docker_survive;
mod hostile;
mod hub;
mod import;
mod proposal;
mod publish;
mod real_planners;
mod replay;
mod report;
mod run;
mod scaffold;
mod sealed;
mod sealed_site;
mod site;
mod solve;
mod stability;
mod stand_in;
mod story;
mod support;
mod validate;
mod workflow;
