//! Not built yet.

use super::{Call, Tool};
use crate::access::Needs;
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Eval {}

impl Tool for Eval {
    const NAME: &str = "eval";
    const DESCRIPTION: &str = "Not built yet.";
    const NEEDS: Needs = Needs::Evaluate;
    const CHAT_REFERENCE: Option<&str> = Some("eval-clojure");

    async fn run(self, _call: &Call) -> Result<String> {
        bail!("not built yet")
    }
}
