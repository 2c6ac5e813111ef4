//! One JSON-RPC message: what makes a line one, and how ours are written.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::request_id;

/// JSON-RPC's error codes.
pub mod code {
    pub const PARSE_ERROR: i32 = -32700;
    pub const INVALID_REQUEST: i32 = -32600;
    pub const METHOD_NOT_FOUND: i32 = -32601;
    pub const INVALID_PARAMS: i32 = -32602;
    pub const INTERNAL_ERROR: i32 = -32603;
}

/// A request's id, as MCP allows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Id {
    Number(i64),
    Text(String),
}

/// A request (`id` and `method`), a notification (`method` alone) or a response (no `method`).
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// The JSON as it came, ended by one `\n`.
    pub line: Vec<u8>,
    pub id: Option<Id>,
    pub method: Option<String>,
    /// The `params`, or a response's `result`; null when there is none.
    pub body: Value,
}

#[derive(Deserialize)]
struct Envelope {
    jsonrpc: Option<String>,
    #[serde(default, deserialize_with = "present")]
    id: Option<Value>,
    method: Option<String>,
    #[serde(default)]
    params: Value,
    #[serde(default, deserialize_with = "present")]
    result: Option<Value>,
    error: Option<Value>,
    /// Parsed and not skipped, because skipping lets through text that the server's parser rejects.
    #[serde(flatten)]
    _rest: Map<String, Value>,
}

/// Tells a field that is null from one that is absent.
fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(field).map(Some)
}

impl Message {
    /// Parses a line that has no line ending. The error is the reply to send.
    pub(super) fn parse(mut line: Vec<u8>) -> Result<Self, Vec<u8>> {
        let Envelope { id, method, params, result, .. } =
            check(&line).map_err(|(code, reason)| error_line(request_id(&line).as_ref(), code, &reason))?;
        line.push(b'\n');
        let body = if method.is_some() { params } else { result.unwrap_or_default() };
        Ok(Self { line, id: id.and_then(|id| Id::deserialize(id).ok()), method, body })
    }
}

fn check(line: &[u8]) -> Result<Envelope, (i32, String)> {
    let invalid = |reason: &str| (code::INVALID_REQUEST, format!("Invalid request: {reason}."));
    let envelope: Envelope = serde_json::from_slice(line).map_err(|shape| match serde_json::from_slice(line) {
        Err(syntax) => (code::PARSE_ERROR, format!("The line is not valid JSON in valid Unicode: {syntax}.")),
        Ok(Value::Array(_)) => invalid("batches are not supported, so send one message a line"),
        Ok(Value::Object(_)) => invalid(&shape.to_string()),
        Ok(_) => invalid("a message is a JSON object"),
    })?;
    let is_object_or_null = |value: &Value| value.is_object() || value.is_null();
    if envelope.jsonrpc.as_deref() != Some("2.0") {
        return Err(invalid("`jsonrpc` must be \"2.0\""));
    }
    if envelope.method.is_none() {
        let is_response = envelope.result.is_some() || envelope.error.is_some();
        return if is_response { Ok(envelope) } else { Err(invalid("it has no `method`")) };
    }
    if envelope.id.as_ref().is_some_and(|id| !id.is_string() && !id.is_i64()) {
        return Err(invalid("`id` must be a string or a 64-bit integer"));
    }
    if !is_object_or_null(&envelope.params) || !is_object_or_null(&envelope.params["_meta"]) {
        return Err((code::INVALID_PARAMS, "`params` and its `_meta` must be objects.".into()));
    }
    Ok(envelope)
}

/// `value` as one line of the stream.
pub fn json_line(value: &Value) -> Vec<u8> {
    format!("{value}\n").into_bytes()
}

/// An error response as one line of the stream.
pub fn error_line(id: Option<&Id>, code: i32, message: &str) -> Vec<u8> {
    json_line(&json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}))
}
