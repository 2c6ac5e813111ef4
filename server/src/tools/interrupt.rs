//! `interrupt`: stops what the agent's own session runs.

use super::{Call, Tool};
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Interrupt {
    repl: Option<String>,
    who: Option<String>,
}

impl Tool for Interrupt {
    const NAME: &str = "interrupt";
    const DESCRIPTION: &str = "Interrupt your running eval, load or tests. Says whether the code stopped.";
    const NEEDS: Needs = Needs::Evaluate;

    async fn run(self, call: &Call) -> Result<String> {
        let (repls, name) = (&call.services.repls, self.repl.as_deref());
        if name.is_some() {
            repls.peek(crate::repl::Wanted { name, files: &[] }).await?;
        }
        Ok(repls.interrupt(&call.caller.agent, self.who.as_deref(), name).await)
    }
}
