//! Changes to a JSON config that keep its comments, order, indentation and line endings.

use super::NAME;
use super::entry::Fields;
use super::hooks::split_command;
use anyhow::{Context, Result, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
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

/// The fields of the object at a top-level key.
pub fn section(text: &str, key: &str) -> Result<Fields> {
    Ok(match open(text, &[key])?.1.to_serde_value() {
        Some(Value::Object(fields)) => fields,
        _ => Fields::new(),
    })
}

/// The command lines of an event's entry, which is one hook or a group of them.
fn commands(entry: &Value) -> impl Iterator<Item = &str> {
    let hooks = entry["hooks"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
    hooks.iter().filter_map(|hook| hook["command"].as_str())
}

/// Those of all events.
pub fn hook_commands(text: &str) -> Result<Vec<String>> {
    let events = section(text, "hooks")?;
    Ok(events.values().filter_map(Value::as_array).flatten().flat_map(commands).map(String::from).collect())
}

/// `text` with each entry added to its event. Where a `pillion hook` is there already it stays, with the person's flags
/// and matcher, and only a program that has moved is put right.
pub fn with_hooks(
    text: &str,
    version: Option<u32>,
    entries: impl Iterator<Item = (&'static str, Value)>,
) -> Result<String> {
    let (document, hooks) = open(text, &["hooks"])?;
    let top = document.object_value_or_set();
    if let Some(version) = version.filter(|_| top.get("version").is_none()) {
        top.insert(0, "version", input(&json!(version)));
    }
    for (event, wanted) in entries {
        let listed = hooks.array_value_or_create(event).with_context(|| format!("its `{event}` is not an array"))?;
        let is_ours = |entry: Value| commands(&entry).any(|line| split_command(line).is_some());
        let mut entries = listed.elements().into_iter().filter_map(|entry| entry.as_object());
        match entries.find(|entry| entry.to_serde_value().is_some_and(is_ours)) {
            Some(entry) => renew(&entry, &wanted),
            None => drop(listed.append(input(&wanted))),
        }
    }
    Ok(document.to_string())
}

fn renew(entry: &CstObject, wanted: &Value) {
    /// What version 0.1.0 wrote, which leaves out shell commands.
    const FIRST_MATCHER: &str = "Edit|MultiEdit|Write";
    let group = entry.array_value("hooks").map(|hooks| hooks.elements());
    let hooks = group.map_or(vec![entry.clone()], |hooks| hooks.iter().filter_map(|hook| hook.as_object()).collect());
    let text = |field: &CstObjectProp| field.value()?.as_string_lit()?.decoded_value().ok();
    if let Some(matcher) =
        entry.get("matcher").filter(|it| hooks.len() == 1 && text(it).as_deref() == Some(FIRST_MATCHER))
    {
        matcher.set_value(input(&wanted["matcher"]));
    }
    let Some((program, _)) = commands(wanted).find_map(split_command) else { return };
    for command in hooks.iter().filter_map(|hook| hook.get("command")) {
        // More than one word is a wrapper of the person's.
        let is_stale = |old: &str| old != program && shlex::split(old).is_some_and(|words| words.len() == 1);
        if let Some((_, rest)) = text(&command).as_deref().and_then(split_command).filter(|(old, _)| is_stale(old)) {
            command.set_value(input(&json!(format!("{program}{rest}"))));
        }
    }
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
