//! End-to-end tests: the built programs, in scratch folders, against real REPLs and clients.

#[allow(dead_code)]
mod harness;

#[cfg(unix)]
mod autostart;
mod balance;
mod client;
mod control;
mod custom;
#[cfg(unix)]
mod desk;
#[cfg(unix)]
mod dialects;
mod edits;
mod generated;
mod guard;
mod hook;
mod http;
mod layers;
mod lint;
mod lookups;
mod mcp;
#[cfg(unix)]
mod mess;
#[cfg(target_os = "linux")]
mod new_repl;
mod project;
mod reader;
#[cfg(unix)]
mod reading;
mod refactor;
mod relay;
#[cfg(target_os = "linux")]
mod released;
mod repl;
#[cfg(unix)]
mod serve;
mod setup;
#[cfg(target_os = "linux")]
mod soak;
mod terminal;
mod verdicts;
