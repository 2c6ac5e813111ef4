//! Running a project's tests in a REPL, after loading what has changed.

mod kaocha;
pub mod naming;
mod results;

pub use kaocha::uses_kaocha;

use crate::features::reload::{self, Classpath, Reloader};
use crate::index::{Snapshot, SourceFile};
use crate::repl::{Evaluation, Limits, Repl, Repls, Script, Transcript, Turn};
use crate::workspace::project::Project;
use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use pillion_syntax::edn;
use results::Results;
use serde_json::json;
use std::collections::BTreeMap;
use std::sync::Arc;

static RUN: Script = crate::repl::script!("run-namespace" in "testing/events", "testing/run");

/// Namespaces, each with the names of the tests to run, or None for all. Empty means all of the project's.
#[derive(Default)]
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

pub struct Tested {
    pub text: String,
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// All the tests ran, and none failed.
    Passed,
    Failed,
    NoTests,
    /// No test failed, but some did not load, run or end.
    Unfinished,
}

pub async fn run(
    reloader: &Reloader,
    repls: &Repls,
    turn: &mut Turn,
    selection: Selection,
    limits: &Limits<'_>,
) -> Result<Tested> {
    let is_all = selection.0.is_empty();
    let (mut selection, left_out) =
        if is_all { all_of_project(reloader, repls, turn).await? } else { (selection, Vec::new()) };
    let namespaces = Vec::from_iter(selection.0.keys().cloned());
    namespaces.iter().try_for_each(|ns| edn::Value::symbol(ns).map(drop))?;
    let loaded = reload::current(reloader, turn, &namespaces, limits).await?;
    // One namespace that lacks a dependency must not keep the others from being tested.
    let unloaded = selection.0.extract_if(.., |ns, _| !loaded.ok && !loaded.sound.contains(ns));
    let unloaded = Vec::from_iter(unloaded.map(|(ns, _)| ns));
    if selection.0.is_empty() {
        return Ok(Tested {
            text: format!("No tests ran, because the code does not load.\n{}", loaded.text),
            standing: Standing::Unfinished,
        });
    }
    let mut tested = if turn.repl.driver().is_jvm() {
        // Left to itself, Kaocha would look for tests in the REPL's copy of the files.
        on_jvm(turn, selection, is_all && loaded.ok && !loaded.copy_differs, limits).await
    } else {
        by_own_runner(turn, &selection, limits).await?
    };
    if !loaded.ok && tested.standing != Standing::Failed {
        tested.standing = Standing::Unfinished;
    }
    if !unloaded.is_empty() {
        let unloaded = crate::text::shorten(&unloaded.join(", "), 1000);
        tested.text = format!("Not run, because the code does not load: {unloaded}. The rest:\n{}", tested.text);
    }
    if !left_out.is_empty() {
        let left_out = crate::text::shorten(&left_out.join(", "), 400);
        tested.text += &format!("\nLeft out, as the REPL's classpath does not have their projects: {left_out}");
    }
    if !loaded.text.is_empty() {
        tested.text = format!("{}\n{}", tested.text, loaded.text);
    }
    Ok(tested)
}

/// Whether `file` has tests that `repl` can load, and lies in no project with a nearer REPL among `running`.
pub fn has_tests_for(snapshot: &Snapshot, file: &SourceFile, repl: &Repl, running: &[Arc<Repl>]) -> bool {
    let around = running.iter().map(|other| &other.folder).filter(|folder| file.origin.path.starts_with(folder));
    let is_ours = around.max().is_none_or(|innermost| *innermost == repl.folder);
    is_ours && snapshot.has_tests(file) && repl.dialect.extensions().contains(&file.extension())
}

/// Also gives the files with tests that must stay out of this REPL.
async fn all_of_project(reloader: &Reloader, repls: &Repls, turn: &Turn) -> Result<(Selection, Vec<String>)> {
    let (snapshot, repl) = (reloader.index.snapshot().await, &turn.repl);
    let (running, classpath) = (repls.running().await, Classpath::of(&snapshot, repl));
    let files = snapshot
        .files()
        .filter(|file| file.origin.path.starts_with(&repl.folder) && has_tests_for(&snapshot, file, repl, &running));
    let (files, left_out): (Vec<_>, Vec<_>) = files.partition(|file| classpath.admits(file));
    let selection = Selection::namespaces(files.iter().filter_map(|file| Some(file.outline.namespace()?.name.clone())));
    ensure!(
        !selection.0.is_empty(),
        "No tests found: no file under {} that `{}` can load has a deftest. For tests defined at the REPL, pass `namespaces`.",
        repl.folder.display(),
        repl.name
    );
    Ok((selection, left_out.iter().map(|file| file.label.clone()).collect()))
}

async fn on_jvm(turn: &Turn, mut selection: Selection, is_all: bool, limits: &Limits<'_>) -> Tested {
    // What the script that now runs has reported, in case it never returns.
    let so_far = Arc::new(Mutex::new(Results::default()));
    let (mut limits, latest, caller) = (limits.clone(), so_far.clone(), turn.caller.clone());
    limits.progress = Some(Arc::new(move |message: String| {
        let Ok(news) = serde_json::from_str::<Results>(&message) else { return };
        news.running.iter().for_each(|test| caller.progress(format!("Running {test}")));
        latest.lock().advance(news);
    }));
    let cut_short = |results: &mut Results, part: &str, error| {
        let reported = std::mem::take(&mut *so_far.lock());
        let running = reported.running.as_deref().unwrap_or(part);
        results.cut_short = Some(format!("Running {running}: {:#}", turn.tell_fate(error)));
        results.absorb(part, reported);
    };
    let (mut results, mut transcript) = (Results::default(), Transcript::default());
    if uses_kaocha(&Project::read(&turn.repl.workspace, &turn.repl.folder)) {
        match kaocha::run(&turn.repl, &mut selection, is_all, &limits, &mut transcript).await {
            Ok(ran) => results = ran,
            Err(error) => {
                cut_short(&mut results, "Kaocha", error);
                selection.0.clear();
            }
        }
    }
    for (ns, names) in &selection.0 {
        *so_far.lock() = Results::default();
        match turn.repl.run_script(&RUN, &json!({"ns": ns, "names": names}), &limits, &mut transcript).await {
            Ok(more) => results.absorb(ns, more),
            Err(error) => {
                cut_short(&mut results, ns, error);
                break;
            }
        }
    }
    results.describe(&turn.repl, &transcript)
}

/// The dialect's `run-tests` prints the report, and its summary line gives the verdict.
async fn by_own_runner(turn: &mut Turn, selection: &Selection, limits: &Limits<'_>) -> Result<Tested> {
    let Some(library) = turn.repl.driver().test_library() else {
        bail!("{} runs its tests outside the REPL: use `basilisp test`", turn.repl.dialect.name());
    };
    ensure!(
        selection.0.values().all(Option::is_none),
        "on {} tests run by namespace: pass `namespaces`",
        turn.repl.dialect.name()
    );
    let quoted = Vec::from_iter(selection.0.keys().map(|ns| format!("'{ns}"))).join(" ");
    let code = format!("(require '{library} {quoted}) ({library}/run-tests {quoted})");
    let evaluated = turn.eval(&Evaluation::of(&code, limits.remaining())?).await?;
    let printed = evaluated.events.output();
    let text = Vec::from_iter(printed.lines().filter(|line| !line.is_empty())).join("\n");
    if let Some(problem) = evaluated.problem(&turn.repl) {
        bail!("{}", format!("error: {problem}\n{text}").trim_end());
    }
    // A test may print such lines too, so only the last summary counts.
    let summary = text.rsplit_once("\nRan ").map(|(_, summary)| summary);
    let (standing, heading) = match summary {
        None => (
            Standing::Unfinished,
            "The tests are asynchronous and have not ended; output_log will have their results.\n",
        ),
        Some(summary) if summary.starts_with("0 ") => (Standing::NoTests, "No tests found.\n"),
        Some(summary) if summary.lines().nth(1) == Some("0 failures, 0 errors.") => (Standing::Passed, ""),
        Some(_) => (Standing::Failed, ""),
    };
    Ok(Tested { text: format!("{heading}{text}").trim_end().to_owned(), standing })
}
