//! `explain_error`: a stack trace, in the project's terms.

use crate::features::project::trace;
use crate::threads::blocking;
use crate::tools::{Call, Tool};
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct ExplainError {
    trace: String,
}

impl Tool for ExplainError {
    const NAME: &str = "explain_error";
    const DESCRIPTION: &str =
        "Explain a pasted stack trace or #error map: root cause, project frames with their source, usual fix.";
    const NEEDS: Needs = Needs::Nothing;

    async fn run(self, call: &Call) -> Result<String> {
        let index = call.services.index.clone();
        blocking(move || trace::explain(&index.snapshot_blocking(), &self.trace)).await
    }
}
