//! The services of the `project` toolset: what a project is made of, and new parts for it.

pub mod conventions;
pub mod generate;
pub mod live;
pub mod modules;
pub mod settings;
pub mod trace;

pub use settings::Settings;
