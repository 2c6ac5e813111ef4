//! After a batch is written: loads it into the REPL, runs the tests that depend on it, and says how that went.

use super::Batch;
use super::plan::{FileChange, Plan};
use crate::features::reload::{self, Classpath, DEFAULT_TIMEOUT, Reloader};
use crate::features::testing::{self, Selection, Standing};
use crate::repl::{Limits, Repl, Repls, Wanted};
use crate::text::shorten;
use crate::workspace::agents::Caller;
use crate::workspace::files::is_source;
use crate::workspace::project::other_checkout;
use anyhow::{Result, anyhow};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

/// From the best to the worst; a batch that spans several REPLs gets the worst of theirs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Passed,
    NoTests,
    Unfinished,
    TestsFailed,
    LoadFailed,
}

pub struct Verdict {
    /// One sentence, for the first line of the answer.
    pub headline: String,
    pub details: String,
}

pub async fn run(reloader: &Reloader, repls: &Repls, caller: &Caller, batch: &Batch, plan: &Plan) -> Verdict {
    if let Some(why) = reason_to_skip(batch, plan) {
        return Verdict { headline: format!("Linted, but not loaded or tested: {why}."), details: String::new() };
    }
    let (mut worst, mut details) = (Outcome::Passed, Vec::new());
    let mut by_repl = Vec::<(Arc<Repl>, Vec<&FileChange>)>::new();
    for file in plan.files.iter().filter(|file| file.delta.namespace.is_some()) {
        let wanted = Wanted { name: batch.repl.as_deref(), files: std::slice::from_ref(&file.path) };
        let in_this_checkout = |repl: Arc<Repl>| match other_checkout(&repl.workspace, &repl.folder, &file.path) {
            Some(checkout) => Err(anyhow!(
                "{} is another checkout than the one that `{}` runs, so nothing of it was loaded. It needs a server and a REPL of its own.",
                repl.workspace.display(checkout),
                repl.name
            )),
            None => Ok(repl),
        };
        match repls.pick(wanted, caller).await.and_then(in_this_checkout) {
            Ok(repl) => match by_repl.iter_mut().find(|(known, _)| Arc::ptr_eq(known, &repl)) {
                Some((_, files)) => files.push(file),
                None => by_repl.push((repl, vec![file])),
            },
            Err(error) => {
                worst = Outcome::Unfinished;
                details.extend(Some(format!("{error:#}")).filter(|why| !details.contains(why)));
            }
        }
    }
    let (started, are_several) = (Instant::now(), by_repl.len() > 1);
    for (repl, files) in by_repl {
        details.extend(are_several.then(|| format!("in `{}`:", repl.name)));
        let outcome = load_and_test(reloader, repls, caller, repl, &files, started, &mut details).await;
        worst = worst.max(outcome.unwrap_or_else(|error| {
            details.push(format!("{error:#}"));
            Outcome::Unfinished
        }));
    }
    let scripts = plan.files.iter().filter(|file| file.delta.namespace.is_none() && is_source(&file.path));
    let scripts = Vec::from_iter(scripts.map(|file| file.label.as_str())).join(", ");
    details
        .extend((!scripts.is_empty()).then(|| format!("Not loaded, having no namespace: {}", shorten(&scripts, 400))));
    details.retain(|part| !part.is_empty());

    let has_findings = !plan.findings.is_empty();
    let headline = match worst {
        Outcome::Passed if has_findings => "It loads and its tests pass, but lint has findings.",
        Outcome::Passed => "Verified: it loads and its tests pass.",
        Outcome::NoTests => "It loads, but no tests depend on it.",
        Outcome::Unfinished => "NOT VERIFIED; the edit stays written.",
        Outcome::TestsFailed => "TESTS FAILED; the edit stays written.",
        Outcome::LoadFailed => "LOADING FAILED, so no tests ran; the edit stays written.",
    };
    Verdict { headline: headline.to_owned(), details: format!("verify:\n{}", details.join("\n")) }
}

fn reason_to_skip(batch: &Batch, plan: &Plan) -> Option<&'static str> {
    let reasons = [
        (!batch.may_evaluate, "that needs the `dev` mode, which the person can turn on"),
        (batch.dry_run, "this is a dry run"),
        (!plan.repairs.is_empty(), "repaired code is not run unseen. If the diff is right, call run_tests"),
        (plan.files.is_empty(), "call run_tests for that"),
        (plan.files.iter().any(|file| file.is_broken), "a file still does not read"),
        (plan.files.iter().all(|file| file.delta.namespace.is_none()), "no edited file declares a namespace"),
    ];
    reasons.into_iter().find_map(|(holds, why)| holds.then_some(why))
}

async fn load_and_test(
    reloader: &Reloader,
    repls: &Repls,
    caller: &Caller,
    repl: Arc<Repl>,
    files: &[&FileChange],
    started: Instant,
    details: &mut Vec<String>,
) -> Result<Outcome> {
    let time_left = || DEFAULT_TIMEOUT.saturating_sub(started.elapsed());
    let mut turn = repls.turn(repl.clone(), caller, None, time_left()).await?;
    let cancel = turn.caller.cancel.clone();
    let limits = Limits::new(time_left(), &cancel);

    let before = Vec::from_iter(files.iter().map(|file| (file.path.clone(), file.old.as_deref().map(String::from))));
    let loaded = reload::edited(reloader, &mut turn, &before, &limits).await?;
    details.push(loaded.text);
    if loaded.is_broken {
        // Code that was interrupted, or ran out of time, has not failed.
        let was_stopped = cancel.is_cancelled() || limits.remaining().is_zero();
        return Ok(if was_stopped { Outcome::Unfinished } else { Outcome::LoadFailed });
    }
    let at_best = if loaded.ok { Outcome::Passed } else { Outcome::Unfinished };
    let files = Vec::from_iter(files.iter().copied().filter(|file| !loaded.refused.contains(&file.path)));
    let (tests, beyond) = dependent_tests(reloader, repls, &repl, &files).await;
    if !beyond.is_empty() {
        let names = shorten(&Vec::from_iter(beyond).join(", "), 400);
        details.push(format!("Not run, being in projects that have no REPL: {names}"));
    }
    if tests.is_empty() {
        return Ok(at_best.max(Outcome::NoTests));
    }
    let tested = testing::run(reloader, repls, &mut turn, Selection::namespaces(tests), &limits).await?;
    details.push(tested.text);
    Ok(at_best.max(match tested.standing {
        Standing::Passed => Outcome::Passed,
        Standing::Failed => Outcome::TestsFailed,
        Standing::NoTests => Outcome::NoTests,
        Standing::Unfinished => Outcome::Unfinished,
    }))
}

/// The test namespaces that are edited or require an edited one, directly or not: those that this REPL can run, and
/// the files of those in other projects, which it must not be given.
async fn dependent_tests(
    reloader: &Reloader,
    repls: &Repls,
    repl: &Repl,
    files: &[&FileChange],
) -> (BTreeSet<String>, BTreeSet<String>) {
    let (snapshot, running) = (reloader.index.snapshot().await, repls.running().await);
    let edited = files.iter().filter_map(|file| Some((file.path.as_path(), file.delta.namespace.as_deref()?)));
    let classpath = Classpath::of(&snapshot, repl);
    let (mut tests, mut beyond) = (BTreeSet::new(), BTreeSet::new());
    for (path, namespace) in snapshot.dependents_of(edited.collect()) {
        let mut parts = snapshot.files_beside(path, namespace).into_iter();
        match parts.find(|file| testing::has_tests_for(&snapshot, file, repl, &running)) {
            Some(file) if classpath.admits(file) => tests.insert(namespace.to_owned()),
            Some(file) => beyond.insert(file.label.clone()),
            None => continue,
        };
    }
    (tests, beyond)
}
