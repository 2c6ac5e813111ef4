//! Bringing a REPL up to date with the files on disk, evaluating no form that need not be.
//!
//! `plan` chooses the files and their order, `keys` and `due` the forms within a file, and pillion.reload.load
//! evaluates them. Whether the result is that of a fresh load is for `testing` to prove.

mod account;
mod advice;
mod classpath;
mod code;
mod due;
mod hosted;
mod keys;
mod outcome;
mod plan;
mod provide;
mod run;
mod stamp;
mod survey;
mod unit;

pub use advice::advise;
pub use classpath::Classpath;
pub use code::{Closure, Code, FormId, Reached, Running, digest};
pub use keys::Keys;
pub use outcome::Loaded;
pub use plan::Goal;
pub use provide::{Provided, eval_loading};
pub use run::reach;
pub use survey::is_on_classpath;

use crate::index::{Index, Snapshot};
use crate::repl::{Limits, Repl, Script, Turn, script};
use crate::threads::{blocking, in_parallel};
use anyhow::Result;
use outcome::Outcome;
use parking_lot::Mutex;
use pillion_analysis::near::{did_you_mean, near_names};
use pillion_syntax::edn;
use serde_json::json;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;
use unit::Unit;

/// What a load gets unless the caller says otherwise. Clients give up at 60 s.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(50);

static REQUIRE: Script = script!("require!" in "reload/live", "reload/ledger", "reload/survey");
static CLASSPATH: Script = script!("classpath" in "reload/live", "reload/ledger", "reload/survey");

/// What the server keeps of one REPL. Whoever holds it may load there.
#[derive(Default)]
struct Account {
    /// The workspace as it was when `stale` was worked out, unless something has been loaded since.
    settled: Option<Arc<Snapshot>>,
    is_known: bool,
    /// The namespaces whose files have changed since they were loaded.
    stale: HashSet<String>,
    sent: hosted::Sent,
}

type SharedAccount = Arc<tokio::sync::Mutex<Account>>;

#[derive(Default)]
struct Memory {
    accounts: Vec<(Weak<Repl>, SharedAccount)>,
    units: HashMap<PathBuf, Arc<Unit>>,
    /// The latest graph with no drafts, and what it was made from.
    code: Option<(Arc<Snapshot>, Vec<PathBuf>, Arc<Code>)>,
}

/// Knows the files on disk, and what each REPL has of them.
#[derive(Clone)]
pub struct Reloader {
    pub index: Index,
    memory: Arc<Mutex<Memory>>,
}

impl Reloader {
    pub fn new(index: &Index) -> Self {
        Self { index: index.clone(), memory: Arc::default() }
    }

    fn account(&self, repl: &Arc<Repl>) -> SharedAccount {
        let all = &mut self.memory.lock().accounts;
        all.retain(|(repl, _)| repl.strong_count() > 0);
        match all.iter().find(|(other, _)| other.as_ptr() == Arc::as_ptr(repl)) {
            Some((_, account)) => account.clone(),
            None => all.push_mut((Arc::downgrade(repl), Arc::default())).1.clone(),
        }
    }

    /// The graph of all that a JVM can load and of the files `besides`, with `drafts` in place of what is on disk.
    pub async fn code(
        &self,
        repl: &Repl,
        besides: &[PathBuf],
        drafts: &[(PathBuf, Option<String>)],
    ) -> Result<Arc<Code>> {
        let (snapshot, entries) = (self.index.snapshot().await, classpath_of(repl).await?);
        let classpath = Classpath::of(&snapshot, repl);
        let exists = |path: &Path| !drafts.iter().any(|(drafted, text)| drafted == path && text.is_none());
        let files =
            snapshot.namespaces().flat_map(|ns| classpath.files_for(ns).into_iter().map(move |file| (file, ns)));
        let files = files.filter(|(file, _)| classpath.admits(file) && exists(&file.origin.path));
        let mut files = Vec::from_iter(files.map(|(file, ns)| (file.origin.path.clone(), ns.to_owned())));
        let found = files.len();
        for path in besides.iter().filter(|path| exists(path)) {
            files.extend(files.iter().all(|(other, _)| other != path).then(|| (path.clone(), "user".to_owned())));
        }
        let made_from = Vec::from_iter(files.iter().map(|(path, _)| path).chain(&entries).cloned());
        let is_lasting = drafts.is_empty() && files.iter().all(|(path, _)| snapshot.file(path).is_some());
        if let Some((then, from, code)) = &self.memory.lock().code
            && is_lasting
            && Arc::ptr_eq(then, &snapshot)
            && *from == made_from
        {
            return Ok(code.clone());
        }
        let has_data_readers =
            entries.iter().any(|it| ["clj", "cljc"].iter().any(|end| it.join(format!("data_readers.{end}")).exists()));
        self.index.take_classpath(repl.id, Some(entries)).await;
        let (reloader, drafts) = (self.clone(), drafts.to_vec());
        let code =
            Arc::new(blocking(move || Code::new(reloader.analyse(&files, &drafts), found, has_data_readers)).await);
        if is_lasting {
            let mut memory = self.memory.lock();
            memory.units.retain(|path, _| snapshot.file(path).is_some());
            memory.units.extend(code.units.iter().map(|unit| (unit.path.clone(), unit.clone())));
            memory.code = Some((snapshot.clone(), made_from, code.clone()));
        }
        Ok(code)
    }

    fn analyse(&self, files: &[(PathBuf, String)], drafts: &[(PathBuf, Option<String>)]) -> Vec<Arc<Unit>> {
        self.index.with_program(|program| {
            let program = program.with(drafts.iter().map(|(path, text)| (path.as_path(), text.as_deref())).collect());
            in_parallel(files, |(path, ns)| {
                let draft = drafts.iter().find(|(drafted, _)| drafted == path).and_then(|(_, text)| text.clone());
                let text = draft.map_or_else(|| program.workspace.read(path), Ok);
                let known = self.memory.lock().units.get(path).cloned();
                let known =
                    known.filter(|unit| text.as_ref().is_ok_and(|it| *it == unit.text) && unit.holds_in(&program));
                known.unwrap_or_else(|| Arc::new(Unit::of(&program, path, ns, text)))
            })
        })
    }
}

/// Each entry of a JVM's classpath as it is now, as the JVM has it.
pub async fn classpath_of(repl: &Repl) -> Result<Vec<PathBuf>> {
    repl.query(&CLASSPATH, json!({})).await
}

/// What loading a namespace by name evaluates.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// What differs from the files.
    Changed,
    /// Every form, also of what it requires.
    All,
}

/// Makes a namespace as it is on disk. One that is not in the workspace is only required.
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
            return Ok(said_if_idle(loaded, ns));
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

fn said_if_idle(loaded: Loaded, name: &str) -> Loaded {
    let idle = format!("{name} is loaded as it is on disk. `reload_all` evaluates every form again.\n{}", loaded.text);
    if loaded.is_idle { Loaded { text: idle.trim_end().to_owned(), ..loaded } } else { loaded }
}

/// The same for a file. `path` is a resolved one.
pub async fn file(
    reloader: &Reloader,
    turn: &mut Turn,
    path: &Path,
    depth: Depth,
    limits: &Limits<'_>,
) -> Result<Loaded> {
    let goal = Goal { files: vec![path.to_owned()], whole: Some(depth), ..Goal::default() };
    Ok(said_if_idle(run::reach(reloader, turn, goal, limits).await?, &turn.repl.workspace.display(path)))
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

/// " Did you mean a, b?" of the workspace's namespaces, or nothing.
pub async fn near_namespaces(reloader: &Reloader, ns: &str) -> String {
    did_you_mean(&near_names(ns, reloader.index.snapshot().await.namespaces()))
}
