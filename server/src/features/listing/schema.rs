//! Plain JSON schemas for tool inputs, and lenient reading of input against them.

use anyhow::{Result, bail};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

/// One type a field, and no unions or references: some clients drop the whole list otherwise.
pub fn plain<T: JsonSchema>() -> Value {
    let generator = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = simplify(generator.into_root_schema_for::<T>().as_value());
    schema.shift_remove("description");
    schema.entry("properties").or_insert(json!({}));
    schema.into()
}

fn simplify(schema: &Value) -> Map<String, Value> {
    let is_real = |value: &&Value| !value.is_null() && **value != "null" && value["type"] != "null";
    let mut plain = Map::new();
    for (key, value) in schema.as_object().into_iter().flatten() {
        let items = value.as_array().into_iter().flatten().filter(is_real);
        match key.as_str() {
            "type" => plain.extend([(key.clone(), items.into_iter().next().unwrap_or(value).clone())]),
            "description" => {
                plain.extend([(key.clone(), value.as_str().unwrap_or_default().replace('\n', " ").into())])
            }
            "enum" | "required" => plain.extend([(key.clone(), items.cloned().collect())]),
            "items" => plain.extend([(key.clone(), simplify(value).into())]),
            "properties" => {
                let fields = value.as_object().into_iter().flatten();
                plain.insert(key.clone(), fields.map(|(name, field)| (name.clone(), simplify(field))).collect());
            }
            // An optional object or enum.
            "anyOf" => {
                for (key, value) in items.take(1).flat_map(simplify) {
                    plain.entry(key).or_insert(value);
                }
            }
            // An enum whose variants have doc comments.
            "oneOf" => {
                let names =
                    items.flat_map(|item| item["enum"].as_array().cloned().unwrap_or(vec![item["const"].clone()]));
                plain.extend([("type".to_owned(), "string".into()), ("enum".to_owned(), names.collect())]);
            }
            _ => {}
        }
    }
    plain
}

/// Turns what is clearly meant into what `schema` asks for. An unknown field is refused rather than
/// ignored: `namespace` for `ns` would otherwise run code in the wrong place.
pub fn coerce(input: &mut Value, schema: &Value) -> Result<()> {
    let wanted = schema["type"].as_str().unwrap_or_default();
    let meant = match (&*input, wanted) {
        (Value::String(text), "integer" | "number" | "boolean" | "object") => serde_json::from_str(text).ok(),
        (Value::String(text), "array") => match serde_json::from_str(text) {
            Ok(parsed @ Value::Array(_)) => Some(parsed),
            _ => Some(json!([text])),
        },
        (Value::Object(_), "array") => Some(json!([input.take()])),
        (Value::Number(_) | Value::Bool(_), "string") => Some(input.to_string().into()),
        (Value::Number(number), "integer") if number.is_f64() => {
            number.as_f64().filter(|float| float.fract() == 0.0).map(|whole| json!(whole as i64))
        }
        _ => None,
    };
    if let Some(meant) = meant {
        *input = meant;
    }
    match (input, schema["properties"].as_object()) {
        (Value::Array(items), _) if wanted == "array" => {
            items.iter_mut().try_for_each(|item| coerce(item, &schema["items"]))
        }
        (Value::Object(fields), Some(known)) => {
            fields.retain(|_, value| !value.is_null());
            fields.iter_mut().try_for_each(|(name, value)| match known.get(name) {
                Some(field) => coerce(value, field),
                None if known.is_empty() => bail!("there is no field `{name}`; it takes none"),
                None => {
                    bail!("there is no field `{name}`; it takes {}", Vec::from_iter(known.keys().cloned()).join(", "))
                }
            })
        }
        (Value::Array(_), Some(_)) => bail!("expected an object, not an array"),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(JsonSchema)]
    #[expect(dead_code)]
    struct Input {
        /// How long.
        wait: Option<u64>,
        names: Option<Vec<String>>,
        dry: Option<bool>,
    }

    #[test]
    fn optional_fields_have_one_type() {
        let properties = json!({
            "wait": {"description": "How long.", "type": "integer"},
            "names": {"type": "array", "items": {"type": "string"}},
            "dry": {"type": "boolean"},
        });
        assert_eq!(plain::<Input>(), json!({"type": "object", "properties": properties}));
    }

    #[test]
    fn clear_meanings_are_taken() {
        for (mut sent, meant) in [
            (json!({"wait": "5000", "dry": "true"}), json!({"wait": 5000, "dry": true})),
            (json!({"wait": 5000.0, "dry": null}), json!({"wait": 5000})),
            (json!({"names": "[\"a\", \"b\"]"}), json!({"names": ["a", "b"]})),
            (json!({"names": "a"}), json!({"names": ["a"]})),
        ] {
            coerce(&mut sent, &plain::<Input>()).unwrap();
            assert_eq!(sent, meant);
        }
    }

    #[test]
    fn an_unknown_field_is_named() {
        let error = coerce(&mut json!({"name": "a"}), &plain::<Input>()).unwrap_err();
        assert_eq!(error.to_string(), "there is no field `name`; it takes wait, names, dry");
    }
}
