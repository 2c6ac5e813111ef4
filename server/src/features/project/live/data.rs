//! Inputs that are data: EDN in a string, or JSON, whose keys become keywords.

use super::INPUT_LIMIT;
use crate::repl::literal;
use anyhow::{Context, Result, ensure};
use pillion_syntax::edn::{self, Value};
use pillion_syntax::reader;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::Value as Json;
use std::borrow::Cow;

#[derive(Deserialize)]
pub struct Data(Json);

impl JsonSchema for Data {
    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

impl Data {
    pub(super) fn read(&self, field: &str) -> Result<Value> {
        value_of(&self.as_edn(field)?, field)
    }

    /// For the REPL to read.
    pub(super) fn text(&self, field: &str) -> Result<String> {
        let text = self.as_edn(field)?;
        match edn::plain(&text) {
            Some(plain) => Ok(plain.to_owned()),
            None => Ok(value_of(&text, field)?.to_string()),
        }
    }

    fn as_edn(&self, field: &str) -> Result<String> {
        let text = self.0.as_str().map_or_else(|| literal(&self.0), String::from);
        ensure!(text.len() <= INPUT_LIMIT, "`{field}` is over the limit of 1 MB");
        Ok(match serde_json::from_str(&text) {
            Ok(json) if reads_otherwise_as_edn(&json) || reader::read_on(&text, reader::Readers::Cljc).is_err() => {
                literal(&json)
            }
            _ => text,
        })
    }
}

/// As EDN, `{"id":1}` would map a string to the keyword `:1`, and `null` would be a symbol.
fn reads_otherwise_as_edn(json: &Json) -> bool {
    match json {
        Json::Null => true,
        Json::Object(fields) => !fields.is_empty(),
        Json::Array(items) => items.iter().any(reads_otherwise_as_edn),
        _ => false,
    }
}

fn value_of(text: &str, field: &str) -> Result<Value> {
    let read = edn::read(text.trim_start().trim_start_matches("#'")).with_context(|| {
        format!("`{field}` must be EDN, with keywords in full (:my.app/id, not ::id) and nothing to evaluate")
    })?;
    Ok(unquoted(&read).clone())
}

pub fn unquoted(value: &Value) -> &Value {
    match value {
        Value::List(items) if items.len() == 2 && items[0].as_symbol() == Some("quote") => &items[1],
        _ => value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_in_a_string_is_json_even_where_it_reads_as_edn() {
        for (given, expected) in [
            (r#"{"id":1,"ok":true}"#, "{:id 1 :ok true}"),
            (r#"["a",null]"#, r#"["a" nil]"#),
            (r#""a\/b""#, r#""a/b""#),
            (r#"{"id" 1}"#, r#"{"id" 1}"#),
            ("[123456789012345678901234567890]", "[123456789012345678901234567890]"),
        ] {
            let data = Data(given.into());
            assert_eq!(data.read("value").unwrap().to_string(), expected);
            assert_eq!(edn::read(&data.text("value").unwrap()).unwrap().to_string(), expected);
        }
    }
}
