//! A value against a Malli schema or a clojure.spec spec.

use super::{Asking, Data, Errand, namespace_of, script};
use crate::features::reload;
use crate::repl::{Script, Transcript};
use crate::text::count;
use anyhow::{Result, bail};
use pillion_syntax::edn::Value;
use serde::Deserialize;
use serde_json::json;

static VALIDATE: Script = script!("validate" in "project/errand", "project/schema");

#[derive(Deserialize)]
struct Verdict {
    library: String,
    total: usize,
    /// The first of them.
    problems: Vec<String>,
}

/// An invalid value is an answer, not an error.
pub async fn validate(asking: &Asking<'_>, schema: &Data, value: &Data, ns: Option<&str>) -> Result<String> {
    let (schema, value) = (schema.read("schema")?, value.text("value")?);
    if !matches!(schema, Value::Symbol(_) | Value::Keyword(_) | Value::Vector(_)) {
        bail!("`schema` must be a var (my.app/User), a keyword (:my.app/user) or Malli data ([:map [:id :int]])");
    }
    ns.map(Value::symbol).transpose()?;
    let home = schema.as_symbol().or(schema.as_keyword()).and_then(namespace_of);
    let current = Vec::from_iter(ns.into_iter().chain(home));
    let args = json!({"schema": schema.to_string(), "value": value, "ns": ns});
    let errand =
        Errand { script: &VALIDATE, args, about: current.first().copied(), current, timeout: reload::DEFAULT_TIMEOUT };
    let Verdict { library, total, problems } = asking.run(errand, &mut Transcript::default()).await?;
    if total == 0 {
        return Ok(format!("Valid ({library})."));
    }
    let cut = if total > problems.len() { format!("\n[cut: {} more]", total - problems.len()) } else { String::new() };
    Ok(format!("Not valid ({library}), {}:\n{}{cut}", count(total, "problem"), problems.join("\n")))
}
