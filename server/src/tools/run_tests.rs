//! `run_tests`: what a fresh JVM would say of the code as it is on disk.

use super::{Call, Tool};
use crate::features::testing::{Request, Standing, naming};
use crate::repl::allowed_time;
use crate::workspace::mode::Needs;
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

#[derive(Deserialize, JsonSchema)]
pub struct RunTests {
    namespaces: Option<Vec<String>>,
    /// Single tests, as my.app-test/name
    vars: Option<Vec<String>>,
    /// Only tests affected since they last passed
    changed: Option<bool>,
    /// Only tests that last failed
    failed: Option<bool>,
    /// Use a new JVM; load nothing in the REPL
    fresh: Option<bool>,
    /// Without it, a long run goes on: call again
    timeout_ms: Option<u64>,
    repl: Option<String>,
}

impl Tool for RunTests {
    const NAME: &str = "run_tests";
    const DESCRIPTION: &str = "Load changed code and run clojure.test, by default all tests. The verdict is a fresh \
        JVM's. Gives counts, and new failures first, each with its place and a diff.";
    const NEEDS: Needs = Needs::Dev;

    async fn run(self, call: &Call) -> Result<String> {
        let timeout = self.timeout_ms.map(|ms| allowed_time(Some(ms), Duration::ZERO)).transpose()?;
        let (services, namespaces) = (&call.services, self.namespaces.unwrap_or_default());
        let selection = naming::select(&services.index, &namespaces, &self.vars.unwrap_or_default()).await?;
        let repl = services.repl(self.repl.as_deref(), selection.first_namespace(), &call.caller).await?;
        naming::check_paths(&services.index, &repl, &namespaces).await?;
        let [changed, failed, fresh] = [self.changed, self.failed, self.fresh].map(Option::unwrap_or_default);
        let request = Request { selection, edited: Vec::new(), changed, failed, fresh, timeout };
        let tested = services.testing.run(repl, &call.caller, request).await?;
        if tested.standing != Standing::Passed {
            bail!("{}{}", tested.text, naming::alternatives(&services.index, &namespaces).await);
        }
        Ok(tested.text)
    }
}
