//! After a batch is written: has it loaded and the tests run that it affects, and says how that went.

use super::Batch;
use super::plan::{FileChange, Plan};
use crate::features::lint;
use crate::features::testing::{Request, Standing, Tested, Testing};
use crate::repl::{Platforms, Repl, Wanted};
use crate::text::{count, shorten};
use crate::workspace::agents::Caller;
use crate::workspace::files::is_source;
use crate::workspace::project::{Tool, other_checkout};
use anyhow::{Result, anyhow};
use futures::future::join_all;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

pub struct Verdict {
    /// One sentence, for the first line of the answer.
    pub headline: String,
    pub details: String,
}

/// Once a file is written, nothing tells any more whether a REPL had the version before.
pub async fn prepare(testing: &Testing, batch: &Batch) {
    if batch.may_evaluate && !batch.dry_run {
        join_all(testing.repls.running().await.iter().map(|repl| testing.reloader.take_stock(repl))).await;
    }
}

/// Whether tests may depend on it: it is no script and no build file.
fn matters(file: &FileChange) -> bool {
    file.delta.namespace.is_some() || is_data(&file.path)
}

fn is_data(path: &Path) -> bool {
    (!is_source(path) || path.file_stem().is_some_and(|stem| stem == "data_readers")) && Tool::of(path).is_none()
}

/// The verdicts on files that were changed by other means, one from each REPL that has some of them.
pub async fn test_edited(testing: &Arc<Testing>, caller: &Caller, mut request: Request) -> Vec<Tested> {
    let snapshot = testing.reloader.index.snapshot().await;
    // A file that is gone cannot be loaded, so those that still name its namespace are tried as if they were new.
    let gone = request.edited.iter().filter(|(path, _)| !path.exists());
    let lost = gone.filter_map(|(path, old)| lint::declared(path, old.as_deref()?));
    let users = BTreeSet::from_iter(lost.flat_map(|ns| snapshot.files_mentioning(&ns)).map(|it| &it.origin.path));
    request.edited.retain(|(path, _)| !users.contains(path));
    request.edited.extend(users.into_iter().map(|path| (path.clone(), None)));
    let has_namespace = |path: &Path| snapshot.file(path).is_some_and(|file| file.outline.namespace().is_some());
    request.edited.retain(|(path, _)| has_namespace(path) || is_data(path));
    in_each_repl(testing, caller, None, request).await.0
}

/// Gives too the platforms that a file is for and was not tried on.
async fn in_each_repl(
    testing: &Arc<Testing>,
    caller: &Caller,
    name: Option<&str>,
    mut request: Request,
) -> (Vec<Tested>, BTreeSet<&'static str>) {
    let (mut verdicts, mut by_repl) = (Vec::<Tested>::new(), Vec::<(Arc<Repl>, Request)>::new());
    let mut untried = BTreeSet::new();
    for edited in std::mem::take(&mut request.edited) {
        let in_this_checkout = |repl: Arc<Repl>| match other_checkout(&repl.workspace, &repl.folder, &edited.0) {
            Some(checkout) => Err(anyhow!(
                "{} is another checkout than the one that `{}` runs, so nothing of it was loaded. It needs a server and a REPL of its own.",
                repl.workspace.display(checkout),
                repl.name
            )),
            None => Ok(repl),
        };
        let picked = repls_for(testing, caller, name, &edited.0).await.and_then(|picked| {
            untried.extend(picked.untried);
            picked.repls.into_iter().map(in_this_checkout).collect::<Result<Vec<_>>>()
        });
        match picked {
            Ok(picked) => {
                for repl in picked {
                    let known = by_repl.iter().position(|(known, _)| Arc::ptr_eq(known, &repl)).unwrap_or_else(|| {
                        by_repl.push((repl, request.clone()));
                        by_repl.len() - 1
                    });
                    by_repl[known].1.edited.push(edited.clone());
                }
            }
            Err(error) if verdicts.iter().any(|known| known.text == format!("{error:#}")) => {}
            Err(error) => verdicts.push(Tested::new(Standing::Unfinished, format!("{error:#}"))),
        }
    }
    let are_several = by_repl.len() > 1;
    let runs = by_repl.into_iter().map(|(repl, request)| async move {
        let heading = if are_several { format!("in `{}`:\n", repl.name) } else { String::new() };
        let tested = testing.run(repl, caller, request).await;
        let tested = tested.unwrap_or_else(|error| Tested::new(Standing::Unfinished, format!("{error:#}")));
        Tested { text: heading + &tested.text, ..tested }
    });
    verdicts.extend(join_all(runs).await);
    (verdicts, untried)
}

pub async fn run(testing: &Arc<Testing>, caller: &Caller, batch: &Batch, plan: &Plan) -> Verdict {
    if let Some(why) = reason_to_skip(batch, plan) {
        return Verdict { headline: format!("Linted, but not loaded or tested: {why}."), details: String::new() };
    }
    let edited = plan.files.iter().filter(|file| matters(file));
    let edited = edited.map(|file| (file.path.clone(), file.old.as_deref().map(String::from))).collect();
    let request = Request { edited, timeout: batch.timeout, ..Request::default() };
    let (verdicts, untried) = in_each_repl(testing, caller, batch.repl.as_deref(), request).await;

    let scripts = plan.files.iter().filter(|file| !matters(file) && is_source(&file.path));
    let scripts = Vec::from_iter(scripts.map(|file| file.label.as_str())).join(", ");
    let scripts = (!scripts.is_empty()).then(|| format!("Not loaded, having no namespace: {}", shorten(&scripts, 400)));
    let details = verdicts.iter().map(|tested| tested.text.clone()).chain(scripts).filter(|part| !part.is_empty());
    let details = Vec::from_iter(details).join("\n");
    let details = if details.is_empty() { details } else { format!("verify:\n{details}") };
    let untried = Vec::from_iter(untried).join(" or ");
    let untried = if untried.is_empty() { untried } else { format!(" It was not tried on {untried}.") };
    Verdict { headline: headline(&verdicts, &plan.findings) + &untried, details }
}

/// A resource goes to the nearest JVM, since its name tells no dialect.
async fn repls_for(testing: &Testing, caller: &Caller, name: Option<&str>, path: &Path) -> Result<Platforms> {
    if is_source(path) {
        return testing.repls.pick_each(Wanted { name, files: &[path.to_owned()] }, caller).await;
    }
    let running = testing.repls.running().await.into_iter().filter(|repl| !repl.only_compiles);
    let around = running.filter(|repl| name.is_none() && repl.driver().is_jvm() && path.starts_with(&repl.folder));
    match around.max_by_key(|repl| repl.folder.clone()) {
        Some(repl) => Ok(Platforms { repls: vec![repl], untried: Vec::new() }),
        None => testing.repls.pick_each(Wanted { name, files: &[] }, caller).await,
    }
}

/// A batch that spans several REPLs gets the worst of their verdicts.
fn headline(verdicts: &[Tested], findings: &[String]) -> String {
    let Some(worst) = verdicts.iter().max_by_key(|tested| tested.standing) else { return String::new() };
    let uncovered =
        shorten(&Vec::from_iter(verdicts.iter().flat_map(|tested| tested.uncovered.clone())).join(", "), 300);
    let errors = findings.iter().filter(|finding| finding.contains(": error: ")).count();
    let lint =
        if errors > 0 { format!("LINT FOUND {}. ", count(errors, "new error").to_uppercase()) } else { String::new() };
    let words = match worst.standing {
        Standing::Passed if !uncovered.is_empty() => {
            &format!("It loads and the tests that it affects pass, but no test covers {uncovered}.")
        }
        Standing::Passed if !findings.is_empty() => "It loads and its tests pass, but lint has findings.",
        Standing::Passed => "Verified: it loads and its tests pass.",
        Standing::NoTests if uncovered.is_empty() => "Loaded; no test covers the change.",
        Standing::NoTests => &format!("Loaded; no test covers {uncovered}."),
        Standing::Unfinished => "NOT VERIFIED; the edit stays written.",
        Standing::Running => "NOT VERIFIED YET: the tests are still running.",
        Standing::Failed if worst.old_failures > 0 => {
            &format!("TESTS FAILED, {} as before; the edit stays written.", worst.old_failures)
        }
        Standing::Failed => "TESTS FAILED; the edit stays written.",
        Standing::LoadFailed => "LOADING FAILED; the edit stays written.",
    };
    format!("{lint}{words}{}", worst.venue)
}

fn reason_to_skip(batch: &Batch, plan: &Plan) -> Option<&'static str> {
    let reasons = [
        (!batch.may_evaluate, "that needs the `dev` mode, which the person can turn on"),
        (batch.dry_run, "this is a dry run"),
        (!plan.repairs.is_empty(), "repaired code is not run unseen. If the diff is right, call run_tests"),
        (plan.files.is_empty(), "call run_tests for that"),
        (plan.files.iter().any(|file| file.is_broken), "a file still does not read"),
        (!plan.files.iter().any(matters), "no edited file declares a namespace or holds data"),
    ];
    reasons.into_iter().find_map(|(holds, why)| holds.then_some(why))
}
