//! Work that the project's own libraries do, in its JVM REPL: schemas, HoneySQL, queries and migrations.

mod data;
pub mod honeysql;
pub mod migrations;
pub mod query;
pub mod schema;
mod screen;

pub use data::Data;
pub(super) use data::unquoted;

use crate::features::reload::{self, Reloader};
use crate::repl::{Limits, Repls, Script, Transcript, Wanted, script};
use crate::workspace::agents::Caller;
use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::time::Duration;

/// The most data or SQL that a call takes, in bytes.
const INPUT_LIMIT: usize = 1 << 20;

fn namespace_of(name: &str) -> Option<&str> {
    name.split_once('/').map(|(namespace, _)| namespace)
}

/// Who asks, and of which REPL.
pub struct Asking<'a> {
    pub reloader: &'a Reloader,
    pub repls: &'a Repls,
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
        let files = self.reloader.index.paths_of(errand.about).await;
        let repl = self.repls.pick(Wanted { name: self.repl, files: &files }, self.caller).await?;
        ensure!(repl.driver().is_jvm(), "this needs a JVM REPL, and `{}` is {}", repl.name, repl.dialect.name());
        let mut turn = self.repls.turn(repl, self.caller, None, errand.timeout).await?;
        let cancel = turn.caller.cancel.clone();
        let limits = Limits::new(errand.timeout, &cancel);
        if !errand.current.is_empty() {
            let namespaces = Vec::from_iter(errand.current.into_iter().map(String::from));
            let loaded = reload::current(self.reloader, &mut turn, &namespaces, &limits).await?;
            ensure!(loaded.ok, "Nothing was done, because the code does not load.\n{}", loaded.text);
        }
        match turn.repl.run_script(errand.script, &errand.args, &limits, transcript).await {
            Ok(Reply::Done(done)) => Ok(done),
            Ok(Reply::Problem(problem)) => bail!(problem),
            Err(error) => Err(anyhow!("{:#}", turn.tell_fate(error))),
        }
    }
}
