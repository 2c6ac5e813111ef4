//! Not built yet.

use super::{Call, Tool};
use crate::access::Needs;
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Lint {}

impl Tool for Lint {
    const NAME: &str = "lint";
    const DESCRIPTION: &str = "Not built yet.";
    const NEEDS: Needs = Needs::Nothing;

    async fn run(self, _call: &Call) -> Result<String> {
        bail!("not built yet")
    }
}
