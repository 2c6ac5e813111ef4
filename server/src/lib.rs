//! Pillion's server. Each folder imports only from those below it.

pub mod ways;

pub mod tools;

pub mod features;

pub mod index;
pub mod repl;

pub mod workspace;

// Small helpers that know nothing of the rest.
mod text;
mod threads;
mod web;
