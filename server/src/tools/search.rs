//! `search`: vars by the words of their names and docs, or literal text, in the workspace and its libraries.

use super::{Call, Tool};
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    query: String,
    /// Find query as literal text, in jars too
    #[serde(default)]
    text: bool,
}

impl Tool for Search {
    const NAME: &str = "search";
    const DESCRIPTION: &str = "Find vars by words of their name or doc, in the workspace and its libraries.";
    const NEEDS: Needs = Needs::Nothing;
    const NARROW: &str = "Give more words.";

    async fn run(self, call: &Call) -> Result<String> {
        call.services.lookup(None).search(self.query, self.text).await
    }
}
