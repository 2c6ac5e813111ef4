//! The ways in, for agents, people and editors. What a tool does is unknown here.

pub mod cli;
pub mod clients;
pub mod control;
pub mod desk;
pub mod generated;
pub mod hooks;
pub mod mcp;
pub mod serve;
