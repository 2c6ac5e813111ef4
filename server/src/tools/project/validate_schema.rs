//! `validate_schema`: a value against a Malli schema or a spec, in plain words.

use crate::features::project::live::{Data, schema};
use crate::tools::{Call, Effect, Tool};
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct ValidateSchema {
    /// A var, a spec's keyword, or Malli data
    schema: Data,
    /// EDN
    value: Data,
    /// To load first
    ns: Option<String>,
    repl: Option<String>,
}

impl Tool for ValidateSchema {
    const NAME: &str = "validate_schema";
    const DESCRIPTION: &str = "Check a value against a Malli schema or clojure.spec.";
    const NEEDS: Needs = Needs::Dev;
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call) -> Result<String> {
        let ns = self.ns.as_deref().map(str::trim).filter(|ns| !ns.is_empty());
        schema::validate(&super::asking(call, self.repl.as_deref()), &self.schema, &self.value, ns).await
    }
}
