//! Work that the project's own libraries do, in its JVM REPL: schemas, HoneySQL, queries and migrations.

pub mod honeysql;
pub mod migrations;
pub mod query;
pub mod schema;
mod screen;

use crate::agents::Caller;
use crate::repl::{Dialect, Limits, Script, Transcript, reload};
use crate::services::Services;
use anyhow::{Context, Result, anyhow, bail, ensure};
use pillion_syntax::edn::{self, Value};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::time::Duration;

/// The most data or SQL that a call takes, in bytes.
const INPUT_LIMIT: usize = 1 << 20;

/// An input that is EDN in a string. A client that sends JSON instead gets keywords for its keys.
#[derive(Deserialize)]
pub struct Data(serde_json::Value);

impl JsonSchema for Data {
    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

impl Data {
    fn read(&self, field: &str) -> Result<Value> {
        let text = self.0.as_str().map_or_else(|| crate::repl::literal(&self.0), String::from);
        ensure!(text.len() <= INPUT_LIMIT, "`{field}` is over the limit of 1 MB");
        let as_json = |error| match serde_json::from_str(&text) {
            Ok(json) => edn::read(&crate::repl::literal(&json)),
            Err(_) => Err(error),
        };
        let read = edn::read(text.trim_start().trim_start_matches("#'")).or_else(as_json).with_context(|| {
            format!("`{field}` must be EDN, with keywords in full (:my.app/id, not ::id) and nothing to evaluate")
        })?;
        Ok(unquoted(&read).clone())
    }
}

pub(super) fn unquoted(value: &Value) -> &Value {
    match value {
        Value::List(items) if items.len() == 2 && items[0].as_symbol() == Some("quote") => &items[1],
        _ => value,
    }
}

fn namespace_of(name: &str) -> Option<&str> {
    name.split_once('/').map(|(namespace, _)| namespace)
}

/// Who asks, and of which REPL.
pub struct Asking<'a> {
    pub services: &'a Services,
    pub caller: &'a Caller,
    pub repl: Option<&'a str>,
}

struct Errand<'a> {
    script: &'a Script,
    args: serde_json::Value,
    /// The namespace that chooses among several REPLs.
    about: Option<&'a str>,
    /// The namespaces that must be as they are on disk.
    current: Vec<&'a str>,
    timeout: Duration,
}

/// What each script here gives.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply<T> {
    Done(T),
    /// In words for the caller.
    Problem(String),
}

impl Asking<'_> {
    async fn run<T: DeserializeOwned>(&self, errand: Errand<'_>, transcript: &mut Transcript) -> Result<T> {
        let repl = self.services.repl(self.repl, errand.about, self.caller).await?;
        ensure!(repl.dialect == Dialect::Jvm, "this needs a JVM REPL, and `{}` is {}", repl.name, repl.dialect.name());
        let mut turn = self.services.repls.turn(repl, self.caller, None, errand.timeout).await?;
        let cancel = turn.caller.cancel.clone();
        let limits = Limits::new(errand.timeout, &cancel);
        if !errand.current.is_empty() {
            let namespaces = Vec::from_iter(errand.current.into_iter().map(String::from));
            let loaded = reload::current(self.services, &mut turn, &namespaces, &limits).await?;
            ensure!(loaded.ok, "Nothing was done, because the code does not load.\n{}", loaded.text);
        }
        match turn.repl.run_script(errand.script, &errand.args, &limits, transcript).await {
            Ok(Reply::Done(done)) => Ok(done),
            Ok(Reply::Problem(problem)) => bail!(problem),
            Err(error) => Err(anyhow!("{:#}", turn.tell_fate(error))),
        }
    }
}

/// A script whose file sees the functions of prelude.clj.
macro_rules! script {
    ($file:literal) => {
        crate::repl::Script::new(concat!("(letfn ", include_str!("prelude.clj"), include_str!($file), ")"))
    };
}
use script;
