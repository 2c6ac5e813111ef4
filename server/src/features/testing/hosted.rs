//! Running tests on the dialects other than the JVM.

use super::results::Results;
use super::{Selection, Standing, Tested};
use crate::repl::{Limits, Script, Transcript, Turn, script};
use crate::text::without_colours;
use anyhow::{Result, bail};
use serde_json::json;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

static RUN: Script =
    script!(portable "run-namespace" in "testing/differences" as "cljc", "hosted/testing" as "cljc").or_job("test");
static GIVE_UP: Script =
    Script::new("(fn [run] ((resolve 'pillion.hosted.testing/give-up!) run))").or_job("give-up-tests");

/// A runtime that takes longer to say how far the tests got is held by one of them.
const PATIENCE: Duration = Duration::from_secs(3);

pub async fn run(turn: &Turn, selection: &Selection, limits: &Limits<'_>) -> Result<Tested> {
    if let Some(command) = turn.repl.driver().outside_tests() {
        bail!("{} runs its tests outside the REPL: use `{command}`", turn.repl.dialect.name());
    }
    let (mut results, mut printed) = (Results::default(), Transcript::default());
    for (ns, names) in &selection.0 {
        let mut more = run_namespace(turn, ns, names.as_deref(), limits, &mut printed).await;
        results.cut_short = more.cut_short.take();
        results.absorb(ns, more);
        if results.cut_short.is_some() {
            break;
        }
    }
    let tested = results.describe(&turn.repl, "", &Default::default());
    let output = printed.render_within(if tested.standing == Standing::Passed { 600 } else { 2_000 });
    Ok(Tested { text: format!("{}\n{}", tested.text, without_colours(&output)).trim_end().to_owned(), ..tested })
}

/// `names` are the tests to run, or None for all. A run that did not end says so in `cut_short`.
async fn run_namespace(
    turn: &Turn,
    ns: &str,
    names: Option<&[String]>,
    limits: &Limits<'_>,
    transcript: &mut Transcript,
) -> Results {
    let run = format!("{:x}", RandomState::new().hash_one(()));
    let ran = turn.repl.run_script(&RUN, &json!({"run": run, "ns": ns, "names": names}), limits, transcript).await;
    let why = match ran {
        Ok(Some(results)) => return results,
        Ok(None) => "another test run has taken over, as a JavaScript runtime has room for one.".to_owned(),
        Err(error) => format!("{:#}", turn.tell_fate(error)),
    };
    let so_far =
        tokio::time::timeout(PATIENCE, turn.repl.query::<Option<Results>>(&GIVE_UP, json!({"run": run}))).await;
    let mut results = so_far.ok().and_then(Result::ok).flatten().unwrap_or_default();
    results.cut_short = Some(format!("Running {}: {why}", results.running.as_deref().unwrap_or(ns)));
    results
}
