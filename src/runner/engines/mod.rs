//! The engines, one module each. They are registered in `lab/engine.rs`.

mod demand;
mod interface;
mod local;
pub mod slurm;

pub use interface::*;

use crate::lab::{self, Machine};

macro_rules! dispatch {
    ($($(#[$attribute:meta])* $name:ident in $module:ident $traits:tt)*) => {
        pub fn of(machine: &Machine) -> &'static dyn Engine {
            match machine.engine {
                $(lab::EngineKind::$name => &$module::$name,)*
            }
        }
    };
}
lab::engines!(dispatch);
