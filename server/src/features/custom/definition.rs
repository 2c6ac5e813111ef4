//! Turns a var's `:pillion/tool` into a tool. It is checked, because clients drop the whole list over one bad entry.

use crate::features::listing::Listing;
use crate::repl::{Repl, allowed_time};
use crate::text::{ANSWER_LIMIT, unindent};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::sync::Arc;
use std::time::Duration;

/// Clients give up at 60 s.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(50);
/// The longest name that the models' APIs take.
const NAME_LIMIT: usize = 64;
const TYPES: [&str; 7] = ["object", "array", "string", "number", "integer", "boolean", "null"];

/// A var that carries `:pillion/tool`, as marked.cljc reports it.
#[derive(Clone, Deserialize)]
pub struct Marked {
    pub(super) ns: String,
    name: String,
    doc: Option<String>,
    callable: bool,
    /// Null when it is too large to send.
    options: Value,
    /// What reading the options threw, as a lazy sequence may.
    failure: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
struct Options {
    name: Option<String>,
    input_schema: Option<Value>,
    timeout_ms: Option<u64>,
    read_only: bool,
}

fn is_legal(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

impl Marked {
    pub fn var(&self) -> String {
        format!("#'{}/{}", self.ns, self.name)
    }

    /// Its `:name`, or its own with what a tool's name cannot hold left out: `reset-db!` gives `reset-db`.
    pub fn tool_name(&self) -> String {
        let own = || self.name.replace("->", "-to-").replace(|c| !is_legal(c), "").trim_matches('-').to_owned();
        self.options["name"].as_str().map_or_else(own, str::to_owned)
    }
}

#[derive(Clone)]
pub struct CustomTool {
    pub(super) listing: Listing,
    pub(super) repl: Arc<Repl>,
    pub(super) ns: String,
    pub(super) symbol: String,
    pub(super) timeout: Duration,
}

impl CustomTool {
    pub(super) fn of(marked: &Marked, repl: &Arc<Repl>) -> Result<Self> {
        ensure!(marked.callable, "it is not a function.");
        if let Some(failure) = &marked.failure {
            bail!("reading its `:pillion/tool` threw {failure}");
        }
        let too_large = format!("its docstring and `:pillion/tool` are over the limit of {} KB.", ANSWER_LIMIT >> 10);
        let options: Options = match &marked.options {
            Value::Bool(true) => Options::default(),
            Value::Object(_) => serde_path_to_error::deserialize(&marked.options).context("bad `:pillion/tool`")?,
            Value::Null => bail!(too_large),
            _ => bail!("`:pillion/tool` must be a map, such as {{:input-schema {{...}}}}, or true."),
        };
        let name = options.name.unwrap_or_else(|| marked.tool_name());
        ensure!(
            (1..=NAME_LIMIT).contains(&name.len()) && name.chars().all(is_legal),
            "it needs a `:name` of 1 to {NAME_LIMIT} letters, digits, `_` and `-`."
        );
        let input_schema = input_schema(options.input_schema.unwrap_or(json!({}))).context("bad `:input-schema`")?;
        let description = marked.doc.as_deref().map_or_else(|| format!("Calls {}", marked.var()), unindent);
        let annotations =
            if options.read_only { json!({"readOnlyHint": true}) } else { json!({"destructiveHint": true}) };
        let listing = Listing { name, description, input_schema, annotations };
        ensure!(json!(listing).to_string().len() <= ANSWER_LIMIT, too_large);
        let timeout = allowed_time(options.timeout_ms, DEFAULT_TIMEOUT).context("bad `:timeout-ms`")?;
        Ok(Self { listing, repl: repl.clone(), ns: marked.ns.clone(), symbol: marked.name.clone(), timeout })
    }
}

fn input_schema(given: Value) -> Result<Value> {
    check(&given)?;
    let mut schema = json!({"type": "object", "properties": {}});
    for (key, value) in given.as_object().into_iter().flatten() {
        ensure!(key != "type" || value == "object", "its `:type` must be \"object\", since the arguments are a map.");
        schema[key] = value.clone();
    }
    Ok(schema)
}

fn check(schema: &Value) -> Result<()> {
    let fields: &Map<_, _> =
        schema.as_object().context("expected JSON Schema as a map, such as {:type \"string\"}.")?;
    for (key, value) in fields {
        match key.as_str() {
            "type" => {
                let types = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                let is_known = |name: &Value| TYPES.iter().any(|known| name == known);
                ensure!(types.iter().all(is_known), "{value} is not a type. The types: {}.", TYPES.join(", "));
            }
            "required" => ensure!(
                value.as_array().is_some_and(|names| names.iter().all(Value::is_string)),
                "`:required` must be a vector of names, beside `:properties`."
            ),
            "properties" => {
                for (name, field) in value.as_object().context("`:properties` must be a map.")? {
                    check(field).with_context(|| format!("`{name}`"))?;
                }
            }
            "items" | "additionalProperties" if !value.is_boolean() => check(value).context(format!("`:{key}`"))?,
            "anyOf" | "oneOf" | "allOf" => {
                let choices = value.as_array().with_context(|| format!("`:{key}` must be a vector of schemas."))?;
                choices.iter().try_for_each(check).with_context(|| format!("`:{key}`"))?;
            }
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
                ensure!(value.is_number(), "`:{key}` must be a finite long or double.")
            }
            "minLength" | "maxLength" | "minItems" | "maxItems" => {
                ensure!(value.is_u64(), "`:{key}` must be a whole number.")
            }
            "description" | "title" | "pattern" | "format" => ensure!(value.is_string(), "`:{key}` must be a string."),
            "enum" => ensure!(value.is_array(), "`:enum` must be a vector."),
            _ => {}
        }
    }
    Ok(())
}
