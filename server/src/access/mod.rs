//! Who may do what: the modes, the one gate that every call passes, the guard and the journal.

mod gate;
pub mod guard;
pub mod journal;
mod mode;

pub use gate::{Gate, WIND_UP};
pub use mode::{Mode, Modes, Needs, Steering};
