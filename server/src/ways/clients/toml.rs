//! Changes to a TOML config that keep its comments, order and line endings.

use super::NAME;
use super::entry::Fields;
use anyhow::{Context, Result};
use serde_json::Value as Json;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

const BOM: &str = "\u{feff}";

fn parse(text: &str) -> Result<DocumentMut> {
    text.trim_prefix(BOM).parse().context("it is not valid TOML")
}

/// Our entry, created if need be.
fn open<'a>(document: &'a mut DocumentMut, section: &str) -> Result<&'a mut dyn TableLike> {
    let mut item = document.as_item_mut();
    for key in [section, NAME] {
        let mut table = Table::new();
        table.set_implicit(true);
        // An inline table can hold only inline ones.
        let new =
            if item.is_inline_table() { Item::Value(table.into_inline_table().into()) } else { Item::Table(table) };
        item = item
            .as_table_like_mut()
            .with_context(|| format!("its `{section}` is not a table"))?
            .entry(key)
            .or_insert(new);
    }
    item.as_table_like_mut().with_context(|| format!("its `{section}.{NAME}` is not a table"))
}

pub fn entry(text: &str, section: &str) -> Result<Option<Fields>> {
    let mut document = parse(text)?;
    let field = |(key, item): (&str, &Item)| (key.to_owned(), item.as_value().map_or(Json::Null, to_json));
    Ok(Some(open(&mut document, section)?.iter().map(field).collect()).filter(|fields: &Fields| !fields.is_empty()))
}

pub fn with_fields(text: &str, section: &str, fields: &Fields) -> Result<String> {
    let mut document = parse(text)?;
    let entry = open(&mut document, section)?;
    for (key, value) in fields {
        let (item, mut value) = (entry.entry(key).or_insert(Item::None), from_json(value));
        if let Some(old) = item.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *item = Item::Value(value);
    }
    // The library writes LF and no BOM, whatever it read.
    let bom = if text.starts_with(BOM) { BOM } else { "" };
    let merged = format!("{bom}{document}");
    Ok(if text.contains("\r\n") { merged.replace("\r\n", "\n").replace('\n', "\r\n") } else { merged })
}

/// As far as entries are looked at: strings, flags and arrays.
fn to_json(value: &Value) -> Json {
    match value {
        Value::String(text) => text.value().as_str().into(),
        Value::Boolean(flag) => (*flag.value()).into(),
        Value::Array(items) => items.iter().map(to_json).collect(),
        _ => Json::Null,
    }
}

/// As far as entries are written: strings, and arrays of them.
fn from_json(value: &Json) -> Value {
    match value {
        Json::Array(items) => items.iter().map(from_json).collect(),
        other => other.as_str().unwrap_or_default().into(),
    }
}
