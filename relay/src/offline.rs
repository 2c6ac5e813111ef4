//! The answers that the relay gives itself while there is no server, in both protocol eras.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::framing::{Id, Message, code, error_line, json_line};

/// The revisions that begin with `initialize`, oldest first.
const WITH_INITIALIZE: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
/// The revision whose every request names its version.
const STATELESS: &str = "2026-07-28";
const UNSUPPORTED_VERSION: i32 = -32022;

/// Generated from the server's declarations.
static SERVER: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("offline.json")).expect("offline.json is JSON"));

fn version(request: &Message) -> Option<&str> {
    request.body["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str()
}

/// The `_meta` by which a result names its server, where no handshake has.
pub fn signature() -> Value {
    json!({"io.modelcontextprotocol/serverInfo": SERVER["serverInfo"]})
}

/// Answers any request but `subscriptions/listen`. A tool call fails with `trouble` as its text, which the model sees.
pub fn answer(id: &Id, request: &Message, trouble: &str) -> Vec<u8> {
    let supported = [WITH_INITIALIZE.as_slice(), &[STATELESS]].concat();
    if let Some(requested) = version(request).filter(|version| !supported.contains(version)) {
        let data = json!({"requested": requested, "supported": supported});
        let error = json!({"code": UNSUPPORTED_VERSION, "message": "Unsupported protocol version", "data": data});
        return json_line(&json!({"jsonrpc": "2.0", "id": id, "error": error}));
    }
    let is_stateless = version(request) == Some(STATELESS);
    let capabilities = json!({"resources": {}, "tools": {"listChanged": true}});
    let method = request.method.as_deref().unwrap_or_default();
    let mut result = match method {
        "initialize" => {
            let [.., newest] = WITH_INITIALIZE;
            let agreed = WITH_INITIALIZE.into_iter().find(|&known| request.body["protocolVersion"] == known);
            json!({
                "protocolVersion": agreed.unwrap_or(newest),
                "capabilities": capabilities,
                "serverInfo": SERVER["serverInfo"],
                "instructions": SERVER["instructions"],
            })
        }
        "server/discover" => json!({
            "supportedVersions": supported,
            "capabilities": capabilities,
            "instructions": SERVER["instructions"],
            "_meta": signature(),
        }),
        "ping" if !is_stateless => json!({}),
        "tools/list" => json!({"tools": SERVER["tools"]}),
        "tools/call" => json!({"content": [{"type": "text", "text": trouble}], "isError": true}),
        "resources/list" => json!({"resources": []}),
        "resources/templates/list" => json!({"resourceTemplates": SERVER["resourceTemplates"]}),
        "resources/read" => return error_line(Some(id), code::INTERNAL_ERROR, trouble),
        _ => return error_line(Some(id), code::METHOD_NOT_FOUND, method),
    };
    if is_stateless {
        result["resultType"] = "complete".into();
        result["_meta"] = signature();
        if method != "tools/call" {
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "private".into();
        }
    }
    json_line(&json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

/// The key that ties a notification to its `subscriptions/listen`.
pub const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

pub fn acknowledgement(subscription: &Id, wants_tools: bool) -> Vec<u8> {
    let accepted = if wants_tools { json!({"toolsListChanged": true}) } else { json!({}) };
    let params = json!({"_meta": {SUBSCRIPTION_ID: subscription}, "notifications": accepted});
    json_line(&json!({"jsonrpc": "2.0", "method": ACKNOWLEDGED, "params": params}))
}

pub fn tools_changed(subscription: Option<&Id>) -> Vec<u8> {
    let mut notification = json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"});
    if let Some(id) = subscription {
        notification["params"] = json!({"_meta": {SUBSCRIPTION_ID: id}});
    }
    json_line(&notification)
}
