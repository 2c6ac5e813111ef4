//! `repl_status`: which REPLs run in tmux, and what they last showed.

use crate::features::terminal;
use crate::tools::{Call, Effect, Tool};
use crate::workspace::mode::Needs;
use anyhow::Result;
use pillion_terminal::Runtime;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct ReplStatus {
    /// One runtime, for more of its output
    target: Option<String>,
}

impl Tool for ReplStatus {
    const NAME: &str = "repl_status";
    const DESCRIPTION: &str =
        "Show the terminal REPLs that are running, whether each is free, and its recent output, the person's included.";
    const NEEDS: Needs = Needs::Dev;
    const EFFECT: Effect = Effect::Reads;
    const NARROW: &str = "Give a `target`.";

    async fn run(self, call: &Call) -> Result<String> {
        let runtime = self.target.as_deref().map(Runtime::named).transpose()?;
        let lines = if runtime.is_some() { 60 } else { 8 };
        let running = terminal::sessions(&call.services.workspace)?.running(runtime, lines).await?;
        if running.is_empty() {
            let which = runtime.map_or("terminal", |runtime| runtime.session);
            return Ok(format!("No {which} REPL is running. `repl_start` starts one."));
        }
        Ok(Vec::from_iter(running.iter().map(terminal::describe)).join("\n\n"))
    }
}
