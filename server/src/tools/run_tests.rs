//! Not built yet.

use super::{Call, Tool};
use crate::access::Needs;
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct RunTests {}

impl Tool for RunTests {
    const NAME: &str = "run_tests";
    const DESCRIPTION: &str = "Not built yet.";
    const NEEDS: Needs = Needs::Dev;

    async fn run(self, _call: &Call) -> Result<String> {
        bail!("not built yet")
    }
}
