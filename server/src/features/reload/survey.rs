//! Asking a JVM where namespaces stand, and any REPL whether its own copy of a file is the workspace's.

use super::classpath::Classpath;
use crate::repl::{Repl, Script, TheirFile, digest, script};
use crate::threads::blocking;
use crate::workspace::files::{self, Sort};
use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

static SURVEY: Script = script!("survey" in "reload/live", "reload/survey");

#[derive(Clone, Default, Deserialize)]
pub struct Standing {
    pub loaded: bool,
    pub frozen: bool,
    /// Whether Pillion loaded it, and nobody else has since.
    pub sent: bool,
    /// Its vars that were last defined by code from no file.
    pub typed: Vec<String>,
    /// What `require` would load, as the REPL has it: a path, or the URL of an entry in a jar.
    pub file: Option<PathBuf>,
}

/// A REPL's own copy of a file.
pub struct Duplicate {
    /// None if it has none.
    pub file: Option<TheirFile>,
    pub differs: bool,
}

#[derive(Default, Deserialize)]
pub struct Survey {
    started: u64,
    namespaces: HashMap<String, Standing>,
    /// By the workspace's file, for those that the REPL does not read in place.
    #[serde(skip)]
    pub copies: HashMap<PathBuf, Duplicate>,
}

impl Survey {
    pub async fn ask(repl: &Repl, names: impl IntoIterator<Item = &str>) -> Result<Self> {
        repl.query(&SURVEY, json!({"names": Vec::from_iter(names)})).await
    }

    /// Fills in `copies` for these files, each with its namespace.
    pub async fn compare(&mut self, classpath: &Classpath<'_>, files: Vec<(&Path, &str)>) -> Result<()> {
        let copy = |(path, ns): (&Path, &str)| Some((path.to_owned(), classpath.copy_of(path, ns, self.file(ns))?));
        let (here, there): (Vec<PathBuf>, Vec<String>) = files.into_iter().filter_map(copy).unzip();
        if here.is_empty() {
            return Ok(());
        }
        let theirs = classpath.repl.files(&there).await?;
        let compare = |(path, file): (PathBuf, Option<TheirFile>)| {
            let ours = files::read(&path, Sort::Clojure).map(|content| digest(content.bytes()));
            let differs = !file.as_ref().is_some_and(|file| ours.is_ok_and(|ours| ours == file.digest));
            (path, Duplicate { file, differs })
        };
        self.copies = blocking(move || here.into_iter().zip(theirs).map(compare).collect()).await;
        Ok(())
    }

    pub fn of(&self, ns: &str) -> Standing {
        self.namespaces.get(ns).cloned().unwrap_or_default()
    }

    fn file(&self, ns: &str) -> Option<&Path> {
        self.namespaces.get(ns)?.file.as_deref()
    }

    /// By namespace, the file that `require` would load, by its path here.
    pub fn found(&self, repl: &Repl) -> HashMap<String, PathBuf> {
        self.namespaces.keys().filter_map(|ns| Some((ns.clone(), repl.site.here(self.file(ns)?)))).collect()
    }

    pub fn differs(&self, path: &Path) -> bool {
        self.copies.get(path).is_some_and(|copy| copy.differs)
    }

    /// Whether the file that the JVM reads for `path` has had the workspace's text since before the JVM started.
    pub fn is_as_at_start(&self, path: &Path, modified: SystemTime) -> bool {
        let time = match self.copies.get(path) {
            Some(copy) => copy.file.as_ref().filter(|_| !copy.differs).map(|file| file.changed),
            None => Some(modified),
        };
        time.is_some_and(|time| time <= SystemTime::UNIX_EPOCH + Duration::from_millis(self.started))
    }
}

pub async fn is_on_classpath(repl: &Repl, ns: &str) -> bool {
    repl.driver().is_jvm() && Survey::ask(repl, [ns]).await.is_ok_and(|survey| survey.file(ns).is_some())
}
