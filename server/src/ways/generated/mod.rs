//! The files that are derived from the tools' declarations. A test fails when one is stale.

use crate::tools::{Declaration, INSTRUCTIONS, Toolset};
use crate::workspace::mode::Needs;
use clap::ValueEnum;
use heck::ToTitleCase;
use serde_json::{Value, json};

/// Each file's path from the repository's root, and its text.
pub fn files() -> [(&'static str, String); 3] {
    [
        ("relay/src/offline.json", format!("{:#}\n", offline())),
        ("editor-plugins/vscode/tools.json", format!("{:#}\n", vscode())),
        ("docs/tools.md", manual()),
    ]
}

fn offline() -> Value {
    let tools: Vec<_> = Toolset::Clojure.tools().iter().map(Declaration::listing).collect();
    let server = json!({"name": "pillion", "version": env!("CARGO_PKG_VERSION")});
    json!({"serverInfo": server, "instructions": INSTRUCTIONS, "tools": tools, "resourceTemplates": crate::ways::mcp::resource_templates()})
}

fn vscode() -> Value {
    let describe = |tool: &Declaration| {
        let mut entry = json!(tool.listing());
        entry["title"] = tool.name.to_title_case().into();
        entry["needs"] = json!(tool.needs);
        entry["chatReference"] = json!(tool.chat_reference);
        entry
    };
    Toolset::Clojure.tools().iter().map(describe).collect()
}

fn manual() -> String {
    let mut page = String::from(include_str!("manual_head.md"));
    for toolset in Toolset::value_variants().iter().filter(|toolset| !toolset.tools().is_empty()) {
        page += &format!("\n## Toolset `{toolset}`\n");
        for tool in toolset.tools() {
            let modes = match tool.needs {
                Needs::Nothing => "all",
                Needs::Write => "`edit`, `dev`",
                Needs::Evaluate => "`readonly`, `restricted`, `dev`",
                Needs::Dev => "`dev`",
            };
            let chat = tool.chat_reference.map_or_default(|name| format!(" In VS Code's chat: `#{name}`."));
            page += &format!("\n### `{}`\n\n{}\n\nModes: {modes}.{chat}\n", tool.name, tool.description);
            let rows = field_rows(tool.schema(), "");
            if !rows.is_empty() {
                page += &format!("\n| Input | Type | |\n|---|---|---|\n{rows}");
            }
        }
    }
    page
}

fn field_rows(schema: &Value, prefix: &str) -> String {
    let mut rows = String::new();
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let star = if required { "\\*" } else { "" };
        let about = field["description"].as_str().unwrap_or_default().replace('|', "\\|");
        rows += &format!("| `{prefix}{name}`{star} | {} | {about} |\n", type_name(field));
        rows += &field_rows(field, &format!("{prefix}{name}."));
        rows += &field_rows(&field["items"], &format!("{prefix}{name}[]."));
    }
    rows
}

fn type_name(field: &Value) -> String {
    match (field["enum"].as_array(), field["type"].as_str().unwrap_or("any")) {
        (Some(names), _) => Vec::from_iter(names.iter().map(|name| name.to_string().replace('"', "`"))).join(", "),
        (None, "array") => format!("array of {}", type_name(&field["items"])),
        (None, name) => name.to_owned(),
    }
}
