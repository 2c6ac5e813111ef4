//! `output_log`: what happened at the REPLs, by cursor.

use super::{Call, Tool};
use crate::repl::Dialect;
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct OutputLog {
    /// The cursor from the last answer; without it, the latest entries
    since: Option<u64>,
}

impl Tool for OutputLog {
    const NAME: &str = "output_log";
    const DESCRIPTION: &str =
        "Who evaluated what, output that came after its eval ended (futures, threads), and tap> values.";
    const NEEDS: Needs = Needs::Nothing;
    const CHAT_REFERENCE: Option<&str> = Some("calva-output");

    async fn run(self, call: &Call) -> Result<String> {
        let repls = &call.services.repls;
        if call.mode.is_guarded() {
            let own = repls.output.read(self.since, Some(call.caller.agent.id));
            return Ok(format!("note: in `{}` mode this shows only your own entries.\n{own}", call.mode));
        }
        let mut notes = String::new();
        for repl in repls.running().await {
            repl.collect_taps().await;
            if repl.dialect == Dialect::Jvm && !repl.description.supports("forward-system-output") {
                notes += &format!(
                    "note: System/out of `{}` (loggers, plain threads) is not visible here: its nREPL is too old to forward it.\n",
                    repl.name
                );
            }
        }
        Ok(notes + &repls.output.read(self.since, None))
    }
}
