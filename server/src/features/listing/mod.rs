//! A tool as a client sees it, whether it is built in, a custom one, or another server's.

pub mod schema;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A tool as MCP lists it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub input_schema: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub annotations: Value,
}
