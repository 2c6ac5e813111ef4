//! Symbol info and ClojureDocs as resource templates, and the `project` toolset's views as resources.
//! A read is a tool call, and passes the gate like any other.

use crate::tools::{Gate, Toolset};
use crate::workspace::agents::Caller;
use percent_encoding::percent_decode_str;
use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, Resource, ResourceContents, ResourceTemplate};
use serde_json::{Value, json};

const SYMBOL_INFO: &str = "pillion://symbol-info/";
const CLOJUREDOCS: &str = "pillion://clojuredocs/";
const PROJECT: &str = "pillion://project/";

/// The values of `describe_module`'s `view`.
const PROJECT_VIEWS: [(&str, &str); 3] = [
    ("graph", "Which module requires which, with cycles"),
    ("mermaid", "The module graph as a Mermaid flowchart"),
    ("conventions", "Build tool, paths, aliases, test runner and the project's guidelines"),
];

pub fn list(gate: &Gate) -> Vec<Resource> {
    let resource = |(view, description)| {
        let resource = Resource::new(format!("{PROJECT}{view}"), format!("project-{view}"));
        resource.with_description(description).with_mime_type("text/plain")
    };
    PROJECT_VIEWS.into_iter().filter(|_| gate.toolsets.contains(&Toolset::Project)).map(resource).collect()
}

pub fn templates() -> Vec<ResourceTemplate> {
    let template = |uri: String, name, description| {
        ResourceTemplate::new(uri, name).with_description(description).with_mime_type("text/plain")
    };
    vec![
        template(format!("{SYMBOL_INFO}{{symbol}}"), "symbol-info", "Doc, arglists and location of a var"),
        template(
            format!("{SYMBOL_INFO}{{symbol}}@{{ns}}"),
            "symbol-info-in-ns",
            "The same, for a symbol as written in a namespace",
        ),
        template(format!("{CLOJUREDOCS}{{symbol}}"), "clojuredocs", "ClojureDocs' examples for a var"),
    ]
}

pub async fn read(gate: &Gate, caller: Caller, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let not_found = |message: String| ErrorData::resource_not_found(message, Some(json!({"uri": uri})));
    let (tool, input) =
        call_for(uri).ok_or_else(|| not_found(format!("there is no resource {}", crate::text::shorten(uri, 200))))?;
    let answer = gate.call(caller, tool, input).await;
    if answer.is_error {
        return Err(not_found(answer.text));
    }
    Ok(ReadResourceResult::new(vec![ResourceContents::text(answer.text, uri).with_mime_type("text/plain")]))
}

/// No symbol holds an `@`, so the parts are found also when a client leaves `/` or `?` unescaped.
fn call_for(uri: &str) -> Option<(&'static str, Value)> {
    let decoded = percent_decode_str(uri).decode_utf8().ok()?;
    if let Some(view) = decoded.strip_prefix(PROJECT) {
        return Some(("describe_module", json!({"view": view})));
    }
    if let Some(symbol) = decoded.strip_prefix(CLOJUREDOCS) {
        return Some(("clojuredocs", json!({"symbol": symbol})));
    }
    let rest = decoded.strip_prefix(SYMBOL_INFO)?;
    let (symbol, ns) = rest.split_once('@').unwrap_or((rest, ""));
    Some(("symbol_info", json!({"symbol": symbol, "ns": ns})))
}
