//! `ns_publics`: the vars of a namespace, or the outline of a file.

use super::{Call, Tool};
use crate::features::lookup::VarsQuery;
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct NsPublics {
    /// Namespace or file path
    ns: String,
    /// An outline: all definitions, no arglists
    #[serde(default)]
    private: bool,
    /// Part of a name
    filter: Option<String>,
    repl: Option<String>,
}

impl Tool for NsPublics {
    const NAME: &str = "ns_publics";
    const DESCRIPTION: &str = "A namespace's vars with lines and arglists. Far cheaper than reading the file.";
    const NEEDS: Needs = Needs::Nothing;
    const NARROW: &str = "Give `filter`.";

    async fn run(self, call: &Call) -> Result<String> {
        let query = VarsQuery { subject: self.ns, private: self.private, filter: self.filter.unwrap_or_default() };
        call.services.lookup(self.repl.as_deref()).vars(query).await
    }
}
