//! Pillion's server. Imports point one way: ways in, then tools, then services, then the crates.

// Ways in.
pub mod cli;
pub mod control;
pub mod generated;
pub mod mcp;
pub mod serve;

// Tools, and the gate in front of them.
pub mod access;
pub mod tools;

// Services.
pub mod agents;
pub mod brackets;
pub mod clients;
pub mod clojuredocs;
pub mod edit;
pub mod files;
pub mod index;
pub mod lint;
pub mod project;
pub mod repl;
pub mod services;
pub mod terminal;
pub mod text;
pub mod web;
pub mod workspace;
