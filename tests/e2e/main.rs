//! End-to-end tests: the built programs, in scratch folders, against real REPLs and clients.

#[allow(dead_code)]
mod harness;

mod balance;
mod client;
mod control;
mod custom;
mod edits;
mod generated;
mod guard;
mod hook;
mod http;
mod lookups;
mod mcp;
mod project;
mod relay;
mod repl;
mod serve;
mod setup;
#[cfg(target_os = "linux")]
mod soak;
mod terminal;
