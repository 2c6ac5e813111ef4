//! Holds a custom tool's arguments to the shape that its schema gives, as leniently as a built-in tool's.

use crate::features::listing::schema::coerce;
use crate::text::shorten;
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

/// With any of these a schema may allow fields that its `properties` do not name.
const OPENINGS: [&str; 6] = ["patternProperties", "unevaluatedProperties", "allOf", "anyOf", "oneOf", "$ref"];

/// Checks `type`, `enum`, `minimum`, `maximum`, `required`, `properties`, `additionalProperties` and `items`.
pub fn conform(value: &mut Value, schema: &Value) -> Result<()> {
    let types = types(schema);
    if !types.is_empty() && !types.iter().any(|name| is(value, name)) {
        let meant = types.iter().find_map(|name| {
            let mut meant = value.clone();
            coerce(&mut meant, &json!({"type": name})).ok().filter(|()| is(&meant, name)).map(|()| meant)
        });
        *value = meant
            .with_context(|| format!("expected {}, not {}", types.join(" or "), shorten(&value.to_string(), 80)))?;
    }
    if let Some(choices) = schema["enum"].as_array() {
        let is_same = |choice: &Value| choice == value || (choice.is_number() && choice.as_f64() == value.as_f64());
        ensure!(choices.iter().any(is_same), "expected one of {}", schema["enum"]);
    }
    if let Some(number) = value.as_f64() {
        ensure!(schema["minimum"].as_f64().is_none_or(|least| number >= least), "the least is {}", schema["minimum"]);
        ensure!(schema["maximum"].as_f64().is_none_or(|most| number <= most), "the most is {}", schema["maximum"]);
    }
    match value {
        Value::Object(fields) => conform_fields(fields, schema),
        Value::Array(items) if schema["prefixItems"].is_null() => (items.iter_mut().enumerate())
            .try_for_each(|(index, item)| conform(item, &schema["items"]).with_context(|| format!("item {index}"))),
        _ => Ok(()),
    }
}

fn conform_fields(fields: &mut Map<String, Value>, schema: &Value) -> Result<()> {
    let known = &schema["properties"];
    // Models send null for a field that they mean to leave out.
    let takes_null = |types: Vec<&str>| types.is_empty() || types.contains(&"null");
    fields.retain(|name, value| !value.is_null() || takes_null(types(&known[name])));
    let names = Vec::from_iter(known.as_object().into_iter().flat_map(Map::keys).map(String::as_str));
    let others = &schema["additionalProperties"];
    let is_closed = OPENINGS.iter().all(|key| schema[key].is_null())
        && (others == false || (others.is_null() && !names.is_empty()));
    for (name, value) in fields.iter_mut() {
        match known.get(name) {
            None if is_closed && names.is_empty() => bail!("there is no field `{name}`; it takes none"),
            None if is_closed => bail!("there is no field `{name}`; it takes {}", names.join(", ")),
            None if !schema["patternProperties"].is_null() => {}
            field => conform(value, field.unwrap_or(others)).with_context(|| format!("`{name}`"))?,
        }
    }
    for name in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        ensure!(fields.contains_key(name), "missing field `{name}`");
    }
    Ok(())
}

fn types(schema: &Value) -> Vec<&str> {
    let given = &schema["type"];
    given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice).iter().filter_map(Value::as_str).collect()
}

fn is(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conformed(mut input: Value) -> Result<Value, String> {
        let properties = json!({
            "id": {"type": "integer", "minimum": 1},
            "tags": {"type": "array", "items": {"enum": ["a", "b"]}},
            "note": {"type": ["string", "null"]},
            "extra": {"type": "object", "additionalProperties": {"type": "boolean"}},
        });
        let schema = json!({"type": "object", "properties": properties, "required": ["id"]});
        conform(&mut input, &schema).map(|()| input).map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn clear_meanings_are_taken() {
        for (sent, meant) in [
            (json!({"id": "7", "tags": "[\"a\"]"}), json!({"id": 7, "tags": ["a"]})),
            (json!({"id": 7.0, "tags": null, "note": null}), json!({"id": 7, "note": null})),
            (json!({"id": 7, "extra": {"x": "true"}}), json!({"id": 7, "extra": {"x": true}})),
        ] {
            assert_eq!(conformed(sent), Ok(meant));
        }
    }

    #[test]
    fn a_misfit_is_named() {
        for (sent, why) in [
            (json!({"id": null}), "missing field `id`"),
            (json!({"id": 1.5}), "`id`: expected integer, not 1.5"),
            (json!({"id": 0}), "`id`: the least is 1"),
            (json!({"id": 1, "tags": ["a", "c"]}), "`tags`: item 1: expected one of [\"a\",\"b\"]"),
            (json!({"ID": 1}), "there is no field `ID`; it takes id, tags, note, extra"),
        ] {
            assert_eq!(conformed(sent), Err(why.to_owned()));
        }
    }
}
