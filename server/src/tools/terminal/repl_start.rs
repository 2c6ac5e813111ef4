//! `repl_start`: starts a REPL in tmux, or finds the one that is running.

use crate::features::terminal;
use crate::tools::{Call, Effect, Tool};
use crate::workspace::mode::Needs;
use anyhow::{Context, Result};
use pillion_terminal::Runtime;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct ReplStart {
    /// python, ipython, julia, r, ghci, clojure, ruby, java, octave, matlab, gnuplot or cpp
    target: String,
}

impl Tool for ReplStart {
    const NAME: &str = "repl_start";
    const DESCRIPTION: &str = "Start a terminal REPL in the workspace, or reuse the one running. The person and other \
        agents share it, and only the person stops it.";
    const NEEDS: Needs = Needs::Dev;
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call) -> Result<String> {
        let (runtime, sessions) = (Runtime::named(&self.target)?, terminal::sessions(&call.services.workspace)?);
        let start = call.caller.cancel.run_until_cancelled(sessions.start(runtime, terminal::START_PATIENCE));
        let (session, origin) = start.await.context("Cancelled. `repl_status` shows whether the REPL started.")??;
        Ok(terminal::describe_start(&session.glance(terminal::START_LINES).await?, origin))
    }
}
