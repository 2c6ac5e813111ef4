//! What can go wrong before code has run. How code that did run ended is an [`Ending`](crate::Ending).

use std::io;
use std::path::PathBuf;

use crate::{Runtime, State};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("unknown runtime `{0}`; choose from {names}", names = Runtime::names())]
    UnknownRuntime(String),
    #[error("unknown echo `{0}`; choose from off, summary, full")]
    UnknownEcho(String),
    #[error("tmux is not installed or not on PATH; terminal REPLs need tmux 3.2 or later")]
    NoTmux,
    #[error("tmux failed: {0}")]
    Tmux(String),
    #[error("{runtime} is not installed: no {programs} on the login shell's PATH. Install it, or set {variable}")]
    NotInstalled { runtime: &'static str, programs: String, variable: String },
    #[error("{runtime} exited before its first prompt:\n{output}")]
    ExitedAtStart { runtime: &'static str, output: String },
    #[error("the prompt pattern is not a regular expression: {0}")]
    Prompt(#[from] regex_lite::Error),
    #[error("no {0} session is running in this workspace")]
    NotRunning(&'static str),
    #[error("another submission still has the session")]
    NoTurn,
    #[error("the REPL is {0}")]
    NotReady(State),
    #[error("the call was cancelled")]
    Cancelled,
    #[error("syntax error: `{opener}` on line {line} is never closed")]
    Unclosed { opener: String, line: usize },
    #[error("processes of the session are still alive: {0:?}")]
    Survivors(Vec<u32>),
    #[error("{} is not a folder that only this user can open; remove it", .0.display())]
    NotPrivate(PathBuf),
    #[error(transparent)]
    Io(#[from] io::Error),
}
