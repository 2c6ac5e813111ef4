//! Asking a JVM where files stand, and any REPL whether its own copy of a file is the workspace's.

use super::classpath::Classpath;
use super::keys::Salts;
use super::stamp::Stamp;
use crate::repl::{Repl, Script, TheirFile, digest, script};
use crate::threads::blocking;
use crate::workspace::files::{self, Sort};
use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

static SURVEY: Script = script!("survey" in "reload/live", "reload/ledger", "reload/survey");
static SOURCES: Script = script!("sources" in "reload/live", "reload/ledger", "reload/survey");
static NOTE: Script = script!("note!" in "reload/live", "reload/ledger");

/// How a var differs from what its file's stamp says.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Drift {
    /// It was defined by `eval` or from an editor.
    Typed,
    /// Someone else has required the file again.
    Reloaded,
    /// Someone else required the file, in a version that was not seen.
    Unseen,
}

#[derive(Default, Deserialize)]
pub struct Standing {
    pub loaded: bool,
    pub frozen: bool,
    /// Whether the file has been saved since it was stamped.
    pub touched: bool,
    pub drift: Vec<(String, Drift)>,
    /// If it is touched or asked for: the vars of its namespace, each with whether it is from this file.
    pub vars: Option<Vec<(String, bool)>>,
    #[serde(deserialize_with = "read_stamp")]
    pub stamp: Option<Stamp>,
    /// What tells the file as it is from any other save of it. None if the REPL reads another text for it.
    #[serde(skip)]
    pub version: Option<String>,
}

fn read_stamp<'d, D: serde::Deserializer<'d>>(from: D) -> Result<Option<Stamp>, D::Error> {
    Ok(Option::<String>::deserialize(from)?.and_then(|text| Stamp::read(&text)))
}

/// A REPL's own copy of a file.
pub struct Duplicate {
    /// None if it has none.
    pub file: Option<TheirFile>,
    pub differs: bool,
}

#[derive(Default)]
pub struct Survey {
    /// When the JVM started, in milliseconds.
    started: u64,
    pub is_linked: bool,
    pub salts: Salts,
    pub files: HashMap<PathBuf, Standing>,
    /// By namespace, what `require` would load, as the REPL has it: a path, or the URL of an entry in a jar.
    sources: HashMap<String, Option<PathBuf>>,
    /// By the workspace's file, for those that the REPL does not read in place.
    pub copies: HashMap<PathBuf, Duplicate>,
}

#[derive(Deserialize)]
struct Reply {
    started: u64,
    linked: bool,
    salts: Option<String>,
    files: Vec<Standing>,
}

fn changed(path: &Path) -> Option<SystemTime> {
    files::changed(&path.metadata().ok()?)
}

impl Survey {
    /// Finds where a JVM would load these namespaces from.
    pub async fn locate(repl: &Repl, names: Vec<&str>) -> Result<Self> {
        Ok(Self { sources: repl.query(&SOURCES, json!({"names": names})).await?, ..Self::default() })
    }

    /// Fills in `copies` for these files, each with its namespace.
    pub async fn compare(&mut self, classpath: &Classpath<'_>, files: Vec<(&Path, &str)>) -> Result<()> {
        let copy = |(path, ns): (&Path, &str)| Some((path.to_owned(), classpath.copy_of(path, ns, self.source(ns))?));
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

    /// Fills in the rest for these files, each with its namespace and whether it is asked for.
    pub async fn ask(&mut self, classpath: &Classpath<'_>, files: &[(&Path, &str, bool)]) -> Result<()> {
        self.compare(classpath, files.iter().map(|(path, ns, _)| (*path, *ns)).collect()).await?;
        let version = |path| Some(format!("{:?}", changed(path).filter(|_| !self.differs(path))?));
        let versions = Vec::from_iter(files.iter().map(|(path, ..)| version(path)));
        let asked = files.iter().zip(&versions).map(|((path, ns, asked), version)| {
            let resource = classpath.resource(path, ns);
            json!({"ns": ns, "file": path.to_string_lossy(), "resource": resource, "version": version, "asked": asked})
        });
        let reply: Reply = classpath.repl.query(&SURVEY, json!({"files": Vec::from_iter(asked)})).await?;
        (self.started, self.is_linked) = (reply.started, reply.linked);
        self.salts = reply.salts.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let standings = reply.files.into_iter().zip(versions).map(|(it, version)| Standing { version, ..it });
        self.files = files.iter().map(|(path, ..)| path.to_path_buf()).zip(standings).collect();
        Ok(())
    }

    /// Has the JVM keep the salts, and these stamps, each with its file and that file's version.
    pub async fn note(&self, repl: &Repl, stamps: Vec<(&Path, Option<&str>, Stamp)>) -> Result<()> {
        let entries =
            stamps.iter().map(|(path, version, stamp)| json!([path.to_string_lossy(), version, stamp.write()]));
        let salts = json!(["salts", null, serde_json::to_string(&self.salts)?]);
        repl.query(&NOTE, json!({"entries": Vec::from_iter(entries.chain([salts]))})).await
    }

    pub fn source(&self, ns: &str) -> Option<&Path> {
        self.sources.get(ns)?.as_deref()
    }

    /// By namespace, the file that `require` would load, by its path here.
    pub fn found(&self, repl: &Repl) -> HashMap<String, PathBuf> {
        self.sources.keys().filter_map(|ns| Some((ns.clone(), repl.site.here(self.source(ns)?)))).collect()
    }

    pub fn differs(&self, path: &Path) -> bool {
        self.copies.get(path).is_some_and(|copy| copy.differs)
    }

    pub fn started(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.started)
    }

    /// Whether the file that the JVM reads for `path` has had the workspace's text since before the JVM started.
    pub fn is_as_at_start(&self, path: &Path) -> bool {
        let time = match self.copies.get(path) {
            Some(copy) => copy.file.as_ref().filter(|_| !copy.differs).map(|file| file.changed),
            None => changed(path),
        };
        time.is_some_and(|time| time <= self.started())
    }
}

pub async fn is_on_classpath(repl: &Repl, ns: &str) -> bool {
    repl.driver().is_jvm() && Survey::locate(repl, vec![ns]).await.is_ok_and(|survey| survey.source(ns).is_some())
}
