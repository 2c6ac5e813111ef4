//! A trace on the JVM: loads what has changed, hands over the plan, runs it in the agent's session and fetches the story.

use super::story::Story;
use super::{KEPT, Ran, Request, Subject, load, sources};
use crate::features::reload::Reloader;
use crate::features::testing::{Results, Standing};
use crate::repl::{Evaluation, Outcome, Script, Turn, script};
use crate::text::shorten;
use crate::threads::blocking;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeSet;

macro_rules! tracer {
    ($name:literal) => {
        script!($name in "reload/live", "reload/ledger", "testing/differences" as "cljc", "testing/events", "testing/run",
            "trace/record", "trace/stand_ins", "trace/rewrite", "trace/copies", "trace/values", "trace/clues",
            "trace/story", "trace/plan",
            "trace/assertions", "trace/run")
    };
}

static MENTIONS: Script = tracer!("mentions");
static PREPARE: Script = tracer!("prepare!");
static REPORT: Script = tracer!("report");
pub static IS_KEPT: Script = tracer!("kept?");

#[derive(Deserialize)]
struct Mentions {
    home: Option<String>,
    vars: BTreeSet<String>,
    /// Those of them that were defined at the REPL.
    typed: Vec<String>,
}

#[derive(Deserialize)]
struct Report {
    story: Option<Story>,
    value: Option<Shown>,
    results: Option<Results>,
    homes: Vec<String>,
}

#[derive(Deserialize)]
struct Shown {
    text: String,
    cut: bool,
    lazy: bool,
}

fn namespace_of(var: &str) -> &str {
    var.split_once('/').map_or(var, |(ns, _)| ns)
}

pub async fn run(
    reloader: &Reloader,
    turn: &mut Turn,
    request: &Request,
    (id, replaces): (&str, Option<&str>),
) -> Result<Ran> {
    let repl = turn.repl.clone();
    let symbols = request.symbols();
    let mut namespaces = request.named_namespaces();
    let mut notes = load(reloader, turn, &namespaces).await?;
    let homes = Vec::from_iter([turn.ns()].into_iter().chain(request.namespaces.iter().cloned()));
    let mentions: Mentions = repl.query(&MENTIONS, json!({"homes": homes, "symbols": symbols})).await?;
    let more = mentions.vars.iter().map(|var| namespace_of(var).to_owned()).filter(|ns| !namespaces.contains(ns));
    let more = BTreeSet::from_iter(more);
    notes += &load(reloader, turn, &more).await?;
    namespaces.extend(more);

    let code = reloader.code(&repl, &[], &[]).await?;
    // The code may give itself an alias, so a name counts in any of the namespaces.
    let mut names =
        BTreeSet::from_iter(symbols.iter().map(|symbol| symbol.rsplit('/').next().unwrap_or(symbol).to_owned()));
    let mut whole = request.namespaces.clone();
    let test = match &request.subject {
        Subject::Code(_) => None,
        Subject::Tests { ns, name } => {
            names.extend(name.clone());
            whole.extend(name.is_none().then(|| ns.clone()));
            Some(json!({"ns": ns, "names": name.as_ref().map(|name| [name])}))
        }
    };
    let vars = BTreeSet::from_iter(mentions.vars.iter().chain(&request.vars).cloned());
    let is_root = move |var: &str| {
        vars.contains(var)
            || var.split_once('/').is_some_and(|(ns, name)| names.contains(name) || whole.iter().any(|it| it == ns))
    };
    let sources = blocking(move || sources::gather(&code, &namespaces, is_root)).await;

    let mut plan = json!({
        "id": id, "replaces": replaces, "timeout-ms": request.timeout.as_millis(), "kept-ms": KEPT.as_millis(),
        "code": request.code(), "test": test, "sources": sources.forms, "asked": request.asked(), "is-wide": request.is_wide(),
        "namespaces": request.namespaces, "vars": request.vars,
    });
    if request.is_wide() {
        (plan["namespaces"], plan["vars"]) = (json!(sources.namespaces), json!(mentions.typed));
        (plan["tables"], plan["compared"]) = (json!(sources.tables), json!(sources.compared));
    }
    let problems: Vec<String> = repl.query(&PREPARE, plan).await?;
    ensure!(problems.is_empty(), "{}. Nothing was run.", shorten(&problems.join("; "), 1000));

    let call = format!("(pillion.trace.run/traced \"{id}\")");
    let mut evaluation = Evaluation::of(&call, request.timeout)?;
    (evaluation.ns, evaluation.max_items) = (mentions.home.as_deref().filter(|home| *home != homes[0]), Some(0));
    let mut evaluated = turn.eval(&evaluation).await?;
    let mut ran = Ran::of(reloader, &repl, &mut evaluated, notes).await;
    let report = repl.query::<Report>(&REPORT, json!({"id": id, "kept-ms": KEPT.as_millis()})).await;
    let report = match (report, &evaluated.outcome) {
        (Err(_), Outcome::Halted(_)) => return Ok(ran),
        (report, _) => report.context("the code ran, but its trace could not be read")?,
    };
    (ran.story, ran.homes) = (report.story, report.homes);
    match (report.results, report.value) {
        _ if !ran.is_fine => {}
        (Some(results), _) => {
            let tested = results.describe(&repl, "", &Default::default());
            (ran.verdict, ran.is_fine) = (tested.text, tested.standing == Standing::Passed);
        }
        (None, Some(Shown { text, cut, lazy })) => {
            ran.verdict = format!("=> {text}");
            ran.notes += match (lazy, cut) {
                (true, _) => {
                    "note: the value is lazy, and only its start was computed. To trace the rest, use doall.\n"
                }
                (false, true) => "note: the value was cut. *1 holds all of it.\n",
                (false, false) => "",
            };
        }
        (None, None) => {}
    }
    Ok(ran)
}
