//! Verdicts on a project's tests, which are what a fresh JVM would say.
//!
//! `agenda` chooses the tests, `proof` says whether they may run in the live REPL, and `verdict` runs them there or in
//! a throw-away JVM. A run is a job, which may outlast its call.

mod agenda;
mod choice;
mod elsewhere;
mod files;
mod history;
mod hosted;
mod jobs;
mod kaocha;
pub mod naming;
mod proof;
mod results;
mod runner;
mod spares;
mod verdict;

pub use kaocha::uses_kaocha;
pub use results::Results;

use crate::features::reload::Reloader;
use crate::repl::Repls;
use crate::workspace::mode::Mode;
use anyhow::{Context, Result};
use history::History;
use jobs::Jobs;
use parking_lot::Mutex;
use pillion_syntax::edn;
use spares::Spares;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;

pub struct Testing {
    pub reloader: Reloader,
    pub repls: Arc<Repls>,
    mode: watch::Receiver<Mode>,
    spares: Spares,
    jobs: Jobs,
    /// By the name of the REPL, which outlasts its restarts.
    histories: Mutex<HashMap<String, History>>,
}

impl Testing {
    pub fn new(reloader: &Reloader, repls: &Arc<Repls>, mode: watch::Receiver<Mode>) -> Self {
        let (reloader, repls, spares) = (reloader.clone(), repls.clone(), Spares::new(mode.clone()));
        Self { reloader, repls, mode, spares, jobs: Jobs::default(), histories: Mutex::default() }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Request {
    pub selection: Selection,
    /// Files that were just edited, each with its text before; a new file has none. The tests are then those that the
    /// edit matters to.
    pub edited: Vec<(PathBuf, Option<String>)>,
    /// Only those that have not passed on the code as it is now. With `edited`, only those among its tests.
    pub changed: bool,
    /// Only those that failed when they last ran.
    pub failed: bool,
    pub fresh: bool,
    /// With none, a run that outlasts its call goes on.
    pub timeout: Option<Duration>,
}

impl Request {
    /// Whether no test runs if some code does not load, as after one edit, which is then the thing to mend.
    fn is_all_or_nothing(&self) -> bool {
        !self.edited.is_empty() && !self.changed
    }
}

/// Namespaces, each with the names of the tests to run, or None for all. Empty means all of the project's.
#[derive(Clone, Default, PartialEq)]
pub struct Selection(BTreeMap<String, Option<Vec<String>>>);

impl Selection {
    pub fn namespaces(namespaces: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(namespaces.into_iter().map(|ns| (ns.into(), None)).collect())
    }

    /// Adds `ns/name`, unless its whole namespace is selected.
    pub fn add_var(&mut self, var: &str) -> Result<()> {
        let (ns, name) = var
            .trim_start_matches("#'")
            .split_once('/')
            .with_context(|| format!("give the test `{var}` with its namespace, as in my.app-test/{var}"))?;
        if let Some(names) = self.0.entry(ns.to_owned()).or_insert(Some(Vec::new())) {
            names.push(edn::Value::symbol(name)?.to_string());
        }
        Ok(())
    }

    pub fn first_namespace(&self) -> Option<&str> {
        self.0.keys().next().map(String::as_str)
    }
}

#[derive(Clone)]
pub struct Tested {
    pub standing: Standing,
    pub text: String,
    /// A sentence on where the verdict comes from, after a blank. Empty if nothing ran.
    pub venue: String,
    /// After an edit, the definitions that it changed and that no test leads to.
    pub uncovered: Vec<String>,
    /// How many of the failing tests failed in the same way before.
    pub old_failures: usize,
    /// How many did not, with each load that newly fails.
    pub new_failures: usize,
}

impl Tested {
    pub fn new(standing: Standing, text: String) -> Self {
        let new_failures = usize::from(standing == Standing::LoadFailed);
        Self { standing, text, venue: String::new(), uncovered: Vec::new(), old_failures: 0, new_failures }
    }
}

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// All the tests ran, and none failed.
    Passed,
    NoTests,
    /// No test failed, but some did not run or end.
    Unfinished,
    /// They go on in the background.
    Running,
    Failed,
    LoadFailed,
}
