//! `list_namespaces`: the namespaces on disk and in the REPL.

use super::{Call, Tool};
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct ListNamespaces {
    /// Part of a name; also searches libraries
    filter: Option<String>,
    repl: Option<String>,
}

impl Tool for ListNamespaces {
    const NAME: &str = "list_namespaces";
    const DESCRIPTION: &str = "Namespaces on disk and loaded in the REPL.";
    const NEEDS: Needs = Needs::Nothing;
    const NARROW: &str = "Give `filter`.";

    async fn run(self, call: &Call) -> Result<String> {
        call.services.lookup(self.repl.as_deref()).namespaces(self.filter.as_deref().unwrap_or_default()).await
    }
}
