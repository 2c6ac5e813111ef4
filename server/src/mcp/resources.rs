//! Not built yet.

use crate::access::Gate;
use crate::agents::Caller;
use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, Resource, ResourceTemplate};

pub fn list(_gate: &Gate) -> Vec<Resource> {
    Vec::new()
}

pub fn templates() -> Vec<ResourceTemplate> {
    Vec::new()
}

pub async fn read(_gate: &Gate, _caller: Caller, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    Err(ErrorData::resource_not_found(format!("there is no resource {uri}"), None))
}
