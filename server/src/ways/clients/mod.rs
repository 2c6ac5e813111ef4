//! MCP clients' config files: where each is, what our entry in it looks like, and how it is merged in and read back.

mod catalog;
mod entry;
mod hooks;
mod installed;
mod json;
mod programs;
mod setup;
mod toml;

pub use catalog::{Client, Scope};
pub use entry::{Configured, NAME, find_flag, is_standalone};
pub use programs::{Programs, shell_line};
pub use setup::{Parts, Route, Setup};
