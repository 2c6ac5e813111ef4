//! A trace where functions can be wrapped but not compiled again: calls and results, and no locals.

use super::{Ran, Request, load};
use crate::features::reload::{DEFAULT_TIMEOUT, Reloader};
use crate::repl::{Evaluation, Kind, Outcome, Turn, literal};
use anyhow::{Context, Result, bail};
use pillion_syntax::edn;
use serde_json::json;
use std::collections::BTreeSet;

const TRACER: &str = include_str!("hosted.cljc");
const WRAP_COMPILED: &str = include_str!("wrap/compiled.cljs");
const WRAP_INTERPRETED: &str = include_str!("wrap/interpreted.cljc");

pub async fn run(reloader: &Reloader, turn: &mut Turn, request: &Request, id: &str) -> Result<Ran> {
    let repl = turn.repl.clone();
    if !repl.driver().replaces_functions() {
        bail!("{} calls functions directly, so they cannot be traced. Use eval.", repl.dialect.name());
    }
    let Some(code) = request.code() else {
        bail!("a test can be traced only on the JVM. Pass the expression that it checks as `code`.");
    };
    let notes = load(reloader, turn, &request.named_namespaces()).await?;
    let snapshot = reloader.index.snapshot().await;
    let namespaces = match request.is_wide() {
        true => BTreeSet::from_iter(snapshot.namespaces()),
        false => request.namespaces.iter().map(String::as_str).collect(),
    };
    let plan = literal(&json!({"id": id, "namespaces": namespaces, "vars": request.vars}));
    // A build's compiler may not know the runtime's names.
    let (wrap, runtime) = if repl.build.is_some() {
        (WRAP_COMPILED, "js/pillion.runtime.")
    } else {
        (WRAP_INTERPRETED, "pillion.runtime/")
    };
    let function = format!("(partial {TRACER} {wrap} {runtime}render {runtime}json)");
    let (installing, tracer) = match repl.driver().is_javascript() {
        true => (format!("(js/Reflect.set js/globalThis \"pillionTrace\" {function})"), "js/pillionTrace"),
        false => (format!("(intern 'pillion.runtime 'trace {function})"), "pillion.runtime/trace"),
    };
    at_home(turn, &installing, request).await?;
    let running = format!("({tracer} {plan} (fn* [] {code}\n))");
    let mut evaluation = Evaluation::of(&running, request.timeout)?;
    let is_bare = |symbol: &&str| {
        snapshot
            .files_defining(symbol)
            .iter()
            .any(|file| file.outline.namespace().is_some_and(|it| request.namespaces.first() == Some(&it.name)))
    };
    evaluation.ns = request.namespaces.first().map(String::as_str).filter(|_| request.symbols().iter().any(is_bare));
    let mut evaluated = turn.eval(&evaluation).await?;
    let mut ran = Ran::of(reloader, &repl, &mut evaluated, notes).await;
    if matches!(evaluated.outcome, Outcome::Halted(_)) {
        return Ok(ran);
    }
    if ran.is_fine {
        ran.verdict = format!("=> {}", evaluated.events.last(Kind::Value, 700).unwrap_or_default());
    }
    let fetching = format!("({} \"{id}\")", include_str!("fetch.cljc"));
    if let Ok(edn::Value::String(story)) = edn::read(&at_home(turn, &fetching, request).await?) {
        ran.story = Some(serde_json::from_str(&story).context("the code ran, but its trace could not be read")?);
    }
    Ok(ran)
}

/// The printed value of our own `code`. The session's namespace may have given the core's names other meanings.
async fn at_home(turn: &mut Turn, code: &str, request: &Request) -> Result<String> {
    let repl = turn.repl.clone();
    let mut evaluation = Evaluation::of(code, request.timeout.max(DEFAULT_TIMEOUT))?;
    evaluation.ns = Some(&repl.home);
    let evaluated = turn.eval(&evaluation).await?;
    if let Some(problem) = evaluated.problem(&repl) {
        bail!("this REPL cannot run the tracer: {problem}");
    }
    Ok(evaluated.events.last(Kind::Value, usize::MAX).unwrap_or_default())
}
