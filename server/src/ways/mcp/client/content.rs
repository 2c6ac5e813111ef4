//! A tool's result as text.

use crate::tools::Answer;
use rmcp::model::CallToolResult;
use serde_json::{Value, json};

pub fn answer(result: CallToolResult) -> Answer {
    let mut parts = Vec::from_iter(result.content.iter().map(|block| describe(&json!(block))));
    if parts.is_empty() {
        parts.extend(result.structured_content.as_ref().map(Value::to_string));
    }
    Answer { text: parts.join("\n"), is_error: result.is_error == Some(true), structured: result.structured_content }
}

/// What is not text is named, so that its reader knows that something is missing.
fn describe(block: &Value) -> String {
    let inner = block.get("resource").unwrap_or(block);
    if let Some(text) = inner["text"].as_str() {
        return text.to_owned();
    }
    let facts =
        Vec::from_iter([&block["type"], &inner["uri"], &inner["mimeType"]].into_iter().filter_map(Value::as_str));
    match inner["data"].as_str().or(inner["blob"].as_str()) {
        Some(base64) => {
            format!("[{}: {} bytes, not shown]", facts.join(" "), base64.trim_end_matches('=').len() * 3 / 4)
        }
        None => format!("[{}]", facts.join(" ")),
    }
}
