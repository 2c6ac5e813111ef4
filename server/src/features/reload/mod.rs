//! Bringing a REPL up to date with the files on disk, reloading no more than is needed.
//!
//! This module chooses the files and their order; pillion.reload.load chooses the forms within a file.

mod classpath;
mod hosted;
mod outcome;
mod plan;
mod provide;
mod run;
mod source;
mod stamps;
mod survey;

pub use classpath::Classpath;
pub use outcome::Loaded;
pub use provide::{Provided, eval_loading};

use crate::index::Index;
use crate::repl::{Limits, Repl, Script, Turn};
use anyhow::Result;
use outcome::Outcome;
use parking_lot::Mutex;
use pillion_analysis::near::{did_you_mean, near_names};
use pillion_syntax::edn;
use plan::Goal;
use serde_json::json;
use stamps::Stamps;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

/// What loads and tests get unless the caller says otherwise. Clients give up at 60 s.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(50);

static REQUIRE: Script = crate::repl::script!("require!" in "reload/live", "reload/survey");

type SharedStamps = Arc<tokio::sync::Mutex<Stamps>>;

/// Knows the files on disk, and what each REPL has of them.
pub struct Reloader {
    pub index: Index,
    stamps: Mutex<Vec<(Weak<Repl>, SharedStamps)>>,
}

impl Reloader {
    pub fn new(index: &Index) -> Self {
        Self { index: index.clone(), stamps: Mutex::default() }
    }

    fn stamps(&self, repl: &Arc<Repl>) -> SharedStamps {
        let mut all = self.stamps.lock();
        all.retain(|(repl, _)| repl.strong_count() > 0);
        match all.iter().find(|(other, _)| other.as_ptr() == Arc::as_ptr(repl)) {
            Some((_, stamps)) => stamps.clone(),
            None => all.push_mut((Arc::downgrade(repl), Arc::default())).1.clone(),
        }
    }
}

/// How much of what a namespace requires is loaded along with it.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Changed,
    All,
}

/// Loads a namespace again, whole. One that is not in the workspace is only required.
pub async fn namespace(
    reloader: &Reloader,
    turn: &mut Turn,
    ns: &str,
    depth: Depth,
    limits: &Limits<'_>,
) -> Result<Loaded> {
    edn::Value::symbol(ns)?;
    let mut outcome = Outcome::default();
    if is_in_workspace(reloader, &turn.repl, ns).await {
        let goal = Goal { namespaces: vec![ns.to_owned()], whole: Some(depth), ..Goal::default() };
        let loaded = run::reach(reloader, turn, goal, limits).await?;
        if loaded.refused.is_empty() || !survey::is_on_classpath(&turn.repl, ns).await {
            return Ok(loaded);
        }
        outcome.remark(loaded.text);
    } else if !turn.repl.driver().is_jvm() {
        return hosted::require(turn, ns, limits).await;
    }
    let had = turn.repl.run_script(&REQUIRE, &json!({"ns": ns}), limits, &mut outcome.transcript).await;
    match had.map_err(|error| turn.tell_fate(error)) {
        Ok(true) => {
            outcome.remark(format!("{ns} is loaded already. It is not from the workspace, so it was not reloaded."))
        }
        Ok(false) => outcome.remark(format!("Loaded {ns} from the classpath.")),
        Err(error) => outcome.fail(format!("{error:#}{}", near_namespaces(reloader, ns).await)),
    }
    Ok(outcome.finish(&turn.repl))
}

async fn is_in_workspace(reloader: &Reloader, repl: &Repl, ns: &str) -> bool {
    !Classpath::of(&*reloader.index.snapshot().await, repl).files_for(ns).is_empty()
}

/// Loads a file again, whole. `path` is a resolved one.
pub async fn file(
    reloader: &Reloader,
    turn: &mut Turn,
    path: &Path,
    depth: Depth,
    limits: &Limits<'_>,
) -> Result<Loaded> {
    let goal = Goal { files: vec![path.to_owned()], whole: Some(depth), ..Goal::default() };
    run::reach(reloader, turn, goal, limits).await
}

/// Makes sure that these namespaces and all that they require are loaded and current.
pub async fn current(
    reloader: &Reloader,
    turn: &mut Turn,
    namespaces: &[String],
    limits: &Limits<'_>,
) -> Result<Loaded> {
    run::reach(reloader, turn, Goal { namespaces: namespaces.to_vec(), ..Goal::default() }, limits).await
}

/// Loads what just changed in these files, each given with its text before; a new file has none.
pub async fn edited(
    reloader: &Reloader,
    turn: &mut Turn,
    files: &[(PathBuf, Option<String>)],
    limits: &Limits<'_>,
) -> Result<Loaded> {
    let paths = files.iter().map(|(path, _)| path.clone()).collect();
    let goal = Goal { files: paths, before: files.to_vec(), ..Goal::default() };
    run::reach(reloader, turn, goal, limits).await
}

/// " Did you mean a, b?" of the workspace's namespaces, or nothing.
pub async fn near_namespaces(reloader: &Reloader, ns: &str) -> String {
    did_you_mean(&near_names(ns, reloader.index.snapshot().await.namespaces()))
}
