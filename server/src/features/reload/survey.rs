//! Asking a JVM where namespaces stand.

use crate::repl::{Dialect, Repl, Script, script};
use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

static SURVEY: Script = script!("survey" in "reload/survey");

#[derive(Clone, Default, Deserialize)]
pub struct Standing {
    pub loaded: bool,
    pub frozen: bool,
    /// Its vars that were last defined by code from no file.
    pub typed: Vec<String>,
    /// What `require` would load: its name on the classpath, and its file unless it is in a jar.
    pub resource: Option<String>,
    pub file: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
pub struct Survey {
    started: u64,
    namespaces: HashMap<String, Standing>,
}

impl Survey {
    pub async fn ask(repl: &Repl, names: impl IntoIterator<Item = &str>) -> Result<Self> {
        repl.query(&SURVEY, json!({"names": Vec::from_iter(names)})).await
    }

    pub fn of(&self, ns: &str) -> Standing {
        self.namespaces.get(ns).cloned().unwrap_or_default()
    }

    pub fn predates_jvm(&self, time: SystemTime) -> bool {
        time <= SystemTime::UNIX_EPOCH + Duration::from_millis(self.started)
    }
}

pub async fn is_on_classpath(repl: &Repl, ns: &str) -> bool {
    repl.dialect == Dialect::Jvm && Survey::ask(repl, [ns]).await.is_ok_and(|survey| survey.of(ns).resource.is_some())
}
