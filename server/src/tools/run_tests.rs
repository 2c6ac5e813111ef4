//! `run_tests`: clojure.test in the live REPL, on the code as it is on disk.

use super::{Call, Tool};
use crate::features::reload::DEFAULT_TIMEOUT;
use crate::features::testing::{self, naming};
use crate::repl::{Limits, allowed_time};
use crate::workspace::mode::Needs;
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct RunTests {
    namespaces: Option<Vec<String>>,
    /// Single tests, as my.app-test/name
    vars: Option<Vec<String>>,
    /// Default 50000
    timeout_ms: Option<u64>,
    repl: Option<String>,
}

impl Tool for RunTests {
    const NAME: &str = "run_tests";
    const DESCRIPTION: &str = "Reload changed code, then run clojure.test: all of the project's tests by default. \
        Gives counts, and each failure with its place and a diff.";
    const NEEDS: Needs = Needs::Dev;

    async fn run(self, call: &Call) -> Result<String> {
        let (services, timeout) = (&call.services, allowed_time(self.timeout_ms, DEFAULT_TIMEOUT)?);
        let namespaces = self.namespaces.unwrap_or_default();
        let selection = naming::select(&services.index, &namespaces, &self.vars.unwrap_or_default()).await?;
        let repl = services.repl(self.repl.as_deref(), selection.first_namespace(), &call.caller).await?;
        naming::check_paths(&services.index, &repl, &namespaces).await?;
        let mut turn = services.repls.turn(repl, &call.caller, None, timeout).await?;
        let cancel = turn.caller.cancel.clone();
        let tested =
            testing::run(&services.reloader, &services.repls, &mut turn, selection, &Limits::new(timeout, &cancel))
                .await?;
        if tested.standing != testing::Standing::Passed {
            bail!("{}{}", tested.text, naming::alternatives(&services.index, &namespaces).await);
        }
        Ok(tested.text)
    }
}
