//! Not built yet.

use super::{Call, Tool};
use crate::access::Needs;
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct LoadNamespace {}

impl Tool for LoadNamespace {
    const NAME: &str = "load_namespace";
    const DESCRIPTION: &str = "Not built yet.";
    const NEEDS: Needs = Needs::Dev;

    async fn run(self, _call: &Call) -> Result<String> {
        bail!("not built yet")
    }
}
