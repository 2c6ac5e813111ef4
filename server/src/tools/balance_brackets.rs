//! Not built yet.

use super::{Call, Tool};
use crate::access::Needs;
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct BalanceBrackets {}

impl Tool for BalanceBrackets {
    const NAME: &str = "balance_brackets";
    const DESCRIPTION: &str = "Not built yet.";
    const NEEDS: Needs = Needs::Nothing;
    const CHAT_REFERENCE: Option<&str> = Some("balance-brackets");

    async fn run(self, _call: &Call) -> Result<String> {
        bail!("not built yet")
    }
}
