//! Not built yet.

use super::{Call, Tool};
use crate::access::Needs;
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Clojuredocs {}

impl Tool for Clojuredocs {
    const NAME: &str = "clojuredocs";
    const DESCRIPTION: &str = "Not built yet.";
    const NEEDS: Needs = Needs::Nothing;
    const CHAT_REFERENCE: Option<&str> = Some("clojuredocs");

    async fn run(self, _call: &Call) -> Result<String> {
        bail!("not built yet")
    }
}
