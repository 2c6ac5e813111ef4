//! `lint`: faults in source files, found without running them.

use super::{Call, Tool};
use crate::features::lint::{self, Hooks};
use crate::workspace::mode::{Mode, Needs};
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Lint {
    /// Files or folders; default all
    #[serde(default)]
    paths: Vec<String>,
}

impl Tool for Lint {
    const NAME: &str = "lint";
    const DESCRIPTION: &str = "Finds faults in source files, with clj-kondo if installed.";
    const NEEDS: Needs = Needs::Nothing;
    const NARROW: &str = "Give fewer `paths`.";

    async fn run(self, call: &Call) -> Result<String> {
        let hooks = if call.mode == Mode::Dev { Hooks::Run } else { Hooks::Withhold };
        tokio::select! {
            report = lint::report(&call.services.workspace, self.paths, hooks) => report,
            () = call.caller.cancel.cancelled() => bail!("cancelled"),
        }
    }
}
