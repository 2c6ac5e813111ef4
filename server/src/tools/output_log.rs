//! `output_log`: what happened at the REPLs, by cursor.

use super::{Call, Tool};
use crate::workspace::mode::{Mode, Needs};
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
    const DESCRIPTION: &str = "The app's log, tap> values, late output of threads, and who evaluated what.";
    const NEEDS: Needs = Needs::Nothing;
    const CHAT_REFERENCE: Option<&str> = Some("calva-output");

    async fn run(self, call: &Call) -> Result<String> {
        let repls = &call.services.repls;
        if call.mode.is_guarded() {
            let own = repls.output.read(self.since, Some(call.caller.agent.id));
            return Ok(format!("note: in `{}` mode this shows only your own entries.\n{own}", call.mode));
        }
        if call.mode != Mode::Dev {
            let log = repls.output.read(self.since, None);
            return Ok(format!("note: what the app taps and prints is logged only in the `dev` mode.\n{log}"));
        }
        for repl in repls.running().await {
            repl.listen().await;
        }
        Ok(repls.output.read(self.since, None))
    }
}
