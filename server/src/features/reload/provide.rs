//! Evaluating in a namespace that the REPL may not have yet, or not any more.

use super::classpath::Classpath;
use super::survey::{self, Survey};
use super::{DEFAULT_TIMEOUT, Depth, Loaded, Reloader, is_in_workspace, namespace, near_namespaces};
use crate::repl::{Evaluated, Evaluation, Failure, Limits, NoNamespace, Outcome, Turn};
use anyhow::{Result, bail, ensure};
use pillion_syntax::edn;

/// Code with one of these may load files, by itself or through tools.namespace.
const LOADING_WORDS: [&str; 5] = ["require", ":reload", "(load", "refresh", "reset)"];

/// How the namespace of an evaluation came to be there, or what is amiss with it.
pub enum Provided {
    Loaded(Loaded),
    /// It was the session's own, and has no file.
    MadeEmpty,
    /// `in-ns` and `:as-alias` make a namespace without loading its file. Not even the core resolves there.
    NeverLoaded,
    /// It was there, but the code depends on these, whose files have changed since they were loaded.
    Stale(Vec<String>),
}

/// As [`Turn::eval`], for `dev` mode: a namespace that is missing is first loaded from disk, and the session's own
/// is restored in a REPL that has lost it.
pub async fn eval_loading(
    reloader: &Reloader,
    turn: &mut Turn,
    evaluation: &Evaluation<'_>,
) -> Result<(Option<Provided>, Evaluated)> {
    let may_load = LOADING_WORDS.iter().any(|word| evaluation.code.contains(word));
    if may_load {
        Box::pin(reloader.take_stock(&turn.repl)).await;
    }
    let rebuilt = turn.prepare().await?;
    let (provided, mut evaluated) = match turn.eval(evaluation).await.map_err(anyhow::Error::downcast) {
        Ok(evaluated) if is_never_loaded(reloader, turn, &evaluated).await => (Some(Provided::NeverLoaded), evaluated),
        Ok(evaluated) => (None, evaluated),
        Err(Ok(NoNamespace(ns))) => {
            (Some(Box::pin(provide(reloader, turn, &ns, evaluation)).await?), turn.eval(evaluation).await?)
        }
        Err(Err(error)) => return Err(error),
    };
    if let Outcome::Threw(failure @ Failure { unresolved: Some(_), .. }) = &mut evaluated.outcome {
        super::advise(failure, &*reloader.index.snapshot().await);
    }
    let stale = match turn.repl.driver().is_jvm() && !matches!(evaluated.outcome, Outcome::Halted(_)) {
        true => Box::pin(reloader.stale_for(&turn.repl, &evaluated.ended_in, evaluation.code, may_load)).await,
        false => None,
    };
    let provided = provided.or(stale.filter(|names| !names.is_empty()).map(Provided::Stale));
    Ok((provided, Evaluated { rebuilt: rebuilt.or(evaluated.rebuilt), ..evaluated }))
}

async fn is_loaded(reloader: &Reloader, turn: &Turn, ns: &str) -> Result<bool> {
    let (snapshot, mut survey) = (reloader.index.snapshot().await, Survey::default());
    let classpath = Classpath::of(&snapshot, &turn.repl);
    let files = classpath.files_for(ns).into_iter().map(|file| (file.origin.path.as_path(), ns, false));
    survey.ask(&classpath, &Vec::from_iter(files)).await?;
    Ok(survey.files.values().all(|standing| standing.loaded))
}

async fn is_never_loaded(reloader: &Reloader, turn: &Turn, evaluated: &Evaluated) -> bool {
    let (Outcome::Threw(failure), ns) = (&evaluated.outcome, evaluated.ended_in.as_str()) else { return false };
    failure.causes.iter().any(|cause| cause.message.starts_with("Unable to resolve symbol"))
        && turn.repl.driver().is_jvm()
        && Box::pin(is_loaded(reloader, turn, ns)).await.is_ok_and(|is_loaded| !is_loaded)
}

async fn provide(reloader: &Reloader, turn: &mut Turn, ns: &str, evaluation: &Evaluation<'_>) -> Result<Provided> {
    let (is_own, cancel) = (evaluation.ns.is_none(), turn.caller.cancel.clone());
    if is_own {
        // Whatever happens next, the call after this one must work.
        turn.go_home();
    }
    let provided = if is_in_workspace(reloader, &turn.repl, ns).await || survey::is_on_classpath(&turn.repl, ns).await {
        let time = evaluation.timeout.max(DEFAULT_TIMEOUT.saturating_sub(evaluation.timeout));
        let loaded = namespace(reloader, turn, ns, Depth::Changed, &Limits::new(time, &cancel)).await?;
        ensure!(loaded.ok, "{ns} does not load, so nothing was run.\n{}", loaded.text);
        Provided::Loaded(loaded)
    } else if is_own {
        let code = format!("(ns {})", edn::Value::symbol(ns)?);
        if let Some(problem) = turn.eval(&Evaluation::of(&code, evaluation.timeout)?).await?.problem(&turn.repl) {
            bail!("your namespace {ns} is gone and cannot be made again, so nothing was run: {problem}");
        }
        Provided::MadeEmpty
    } else {
        bail!("{}{}", NoNamespace(ns.to_owned()), near_namespaces(reloader, ns).await);
    };
    if is_own {
        turn.go_to(ns);
    }
    Ok(provided)
}
