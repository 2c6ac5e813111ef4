//! `lint`: faults in source files, found without running them.

use super::{Call, Tool};
use crate::features::lint::{Hooks, Request};
use crate::threads::blocking;
use crate::workspace::mode::{Mode, Needs};
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Lint {
    /// Files or folders; default all
    #[serde(default)]
    paths: Vec<String>,
    /// Also what is unused
    #[serde(default)]
    all: bool,
}

impl Tool for Lint {
    const NAME: &str = "lint";
    const DESCRIPTION: &str = "Finds what would not compile or must throw, without running it.";
    const NEEDS: Needs = Needs::Nothing;
    const NARROW: &str = "Give fewer `paths`.";

    async fn run(self, call: &Call) -> Result<String> {
        let hooks = if call.mode == Mode::Dev { Hooks::Run } else { Hooks::Withhold };
        let request = Request { paths: self.paths.into_iter().map(Into::into).collect(), with_info: self.all, hooks };
        let (index, workspace) = (call.services.index.clone(), &call.services.workspace);
        let answer = async {
            call.services.lookup(None).learn_classpath().await;
            let report = blocking(move || index.with_program(|program| request.run(program))).await?;
            Ok(report.with_kondo(workspace).await.words(workspace))
        };
        tokio::select! {
            answer = answer => answer,
            () = call.caller.cancel.cancelled() => bail!("cancelled"),
        }
    }
}
