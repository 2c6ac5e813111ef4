//! Not built yet.

use super::{Call, Tool};
use crate::access::Needs;
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Interrupt {}

impl Tool for Interrupt {
    const NAME: &str = "interrupt";
    const DESCRIPTION: &str = "Not built yet.";
    const NEEDS: Needs = Needs::Evaluate;

    async fn run(self, _call: &Call) -> Result<String> {
        bail!("not built yet")
    }
}
