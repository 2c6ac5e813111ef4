//! `query_db`: one query that only reads, through the project's datasource.

use crate::features::project::live::Data;
use crate::features::project::live::query::{self, DEFAULT_TIMEOUT, Query};
use crate::repl::allowed_time;
use crate::tools::{Call, Effect, Tool};
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct QueryDb {
    sql: String,
    /// For each ?, as an EDN or JSON vector
    params: Option<Data>,
    /// Default 50
    max_rows: Option<usize>,
    timeout_ms: Option<u64>,
    repl: Option<String>,
}

impl Tool for QueryDb {
    const NAME: &str = "query_db";
    const DESCRIPTION: &str = "Run one read-only SQL query on the project's database. Writes and DDL are refused.";
    const NEEDS: Needs = Needs::Dev;
    const EFFECT: Effect = Effect::Reads;
    const NARROW: &str = "Select fewer columns.";

    async fn run(self, call: &Call) -> Result<String> {
        let timeout = allowed_time(self.timeout_ms, DEFAULT_TIMEOUT)?;
        let query = Query { sql: &self.sql, params: self.params.as_ref(), max_rows: self.max_rows, timeout };
        query::run(&super::asking(call, self.repl.as_deref()), query).await
    }
}
