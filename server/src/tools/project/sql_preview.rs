//! `sql_preview`: the SQL that HoneySQL makes of some data.

use crate::features::project::live::{Data, honeysql};
use crate::tools::{Call, Effect, Tool};
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct SqlPreview {
    /// EDN
    query: Data,
    /// EDN, as {:dialect :mysql :params {:id 1}}
    options: Option<Data>,
    repl: Option<String>,
}

impl Tool for SqlPreview {
    const NAME: &str = "sql_preview";
    const DESCRIPTION: &str = "Format HoneySQL data as SQL and parameters. Never runs it.";
    const NEEDS: Needs = Needs::Dev;
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call) -> Result<String> {
        honeysql::preview(&super::asking(call, self.repl.as_deref()), &self.query, self.options.as_ref()).await
    }
}
