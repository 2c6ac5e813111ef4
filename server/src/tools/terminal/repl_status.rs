//! `repl_status`: which REPLs run in tmux, and what they last showed.

use crate::access::Needs;
use crate::terminal;
use crate::tools::{Call, Effect, Tool};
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
        let mut texts = Vec::new();
        for session in terminal::sessions(&call.services.workspace)?.running().await? {
            match runtime {
                None => texts.push(terminal::describe(&session, 8).await?),
                Some(runtime) if runtime.session == session.runtime().session => {
                    texts.push(terminal::describe(&session, 60).await?);
                }
                Some(_) => {}
            }
        }
        if texts.is_empty() {
            let which = runtime.map_or("terminal", |runtime| runtime.session);
            return Ok(format!("No {which} REPL is running. `repl_start` starts one."));
        }
        Ok(texts.join("\n\n"))
    }
}
