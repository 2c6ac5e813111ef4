//! Not built yet.

use super::{Call, Tool};
use crate::access::Needs;
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct EditForms {}

impl Tool for EditForms {
    const NAME: &str = "edit_forms";
    const DESCRIPTION: &str = "Not built yet.";
    const NEEDS: Needs = Needs::Write;

    async fn run(self, _call: &Call) -> Result<String> {
        bail!("not built yet")
    }
}
