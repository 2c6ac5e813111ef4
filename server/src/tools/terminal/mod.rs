//! The `terminal` toolset: REPLs in tmux that agents share with the person.

mod repl_send;
mod repl_start;
mod repl_status;

use super::{Declaration, declare};

pub const TOOLS: &[Declaration] =
    &[declare::<repl_start::ReplStart>(), declare::<repl_status::ReplStatus>(), declare::<repl_send::ReplSend>()];
