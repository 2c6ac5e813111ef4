//! Changes to a JSON config that keep its comments, order, indentation and line endings.

use super::NAME;
use super::entry::Fields;
use anyhow::{Context, Result, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

/// What the most lenient client reads. The parser's own default would pass a missing comma.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The document, and the object at `path` in it, created if need be.
fn open(text: &str, path: &[&str]) -> Result<(CstRootNode, CstObject)> {
    let document = CstRootNode::parse(text, &SYNTAX).context("it is not valid JSON")?;
    let mut object = document.object_value_or_create().context("it is not a JSON object")?;
    for &key in path {
        // Clients read the last of two, and we would change the first.
        if object.properties().iter().filter(|field| field.decoded_name().as_deref() == Some(key)).count() > 1 {
            bail!("it has `{key}` twice");
        }
        object = object.object_value_or_create(key).with_context(|| format!("its `{key}` is not an object"))?;
    }
    Ok((document, object))
}

pub fn entry(text: &str, section: &str) -> Result<Option<Fields>> {
    Ok(match open(text, &[section, NAME])?.1.to_serde_value() {
        Some(Value::Object(fields)) if !fields.is_empty() => Some(fields),
        _ => None,
    })
}

pub fn with_fields(text: &str, section: &str, fields: &Fields) -> Result<String> {
    let (document, entry) = open(text, &[section, NAME])?;
    for (key, value) in fields {
        match entry.get(key) {
            Some(field) => field.set_value(input(value)),
            None => drop(entry.append(key, input(value))),
        }
    }
    Ok(document.to_string())
}

/// Claude Code's settings with `command` run after each edit, unless a `pillion hook` is there already.
pub fn with_hook(text: &str, command: &str) -> Result<String> {
    let (document, hooks) = open(text, &["hooks"])?;
    let groups = hooks.array_value_or_create("PostToolUse").context("its `PostToolUse` is not an array")?;
    let is_ours =
        |hook: &Value| hook["command"].as_str().is_some_and(|line| line.contains(NAME) && line.contains(" hook"));
    let has_ours = |group: Value| group["hooks"].as_array().is_some_and(|hooks| hooks.iter().any(is_ours));
    if !groups.elements().iter().filter_map(|group| group.to_serde_value()).any(has_ours) {
        groups.append(input(
            &json!({"matcher": "Edit|MultiEdit|Write", "hooks": [{"type": "command", "command": command}]}),
        ));
    }
    Ok(document.to_string())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
