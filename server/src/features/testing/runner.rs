//! Running chosen tests in a JVM that has them, be it the REPL's or a fresh one.

use super::results::Results;
use super::{Selection, kaocha};
use crate::repl::{Limits, Repl, Script, Spare, Transcript, Turn, script};
use crate::workspace::project::Project;
use anyhow::Result;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::sync::Arc;

static RUN: Script = script!("run-namespace" in "testing/differences" as "cljc", "testing/events", "testing/run");

pub struct Jvm<'a> {
    pub repl: &'a Repl,
    /// None for the REPL's own.
    pub spare: Option<Spare>,
    pub printed: Transcript,
}

impl Jvm<'_> {
    pub async fn run<T: DeserializeOwned>(&mut self, script: &Script, args: &Value, limits: &Limits<'_>) -> Result<T> {
        match &mut self.spare {
            Some(spare) => spare.run_script(self.repl, (script, args), limits, &mut self.printed).await,
            None => self.repl.run_script(script, args, limits, &mut self.printed).await,
        }
    }
}

/// `is_all` leaves it to Kaocha to find the tests.
pub async fn on_jvm(
    jvm: &mut Jvm<'_>,
    turn: &Turn,
    mut selection: Selection,
    is_all: bool,
    limits: &Limits<'_>,
) -> Results {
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
    let mut results = Results::default();
    if kaocha::uses_kaocha(&Project::read(&turn.repl.workspace, &turn.repl.folder)) {
        match kaocha::run(jvm, &mut selection, is_all, &limits).await {
            Ok(ran) => results = ran,
            Err(error) => {
                cut_short(&mut results, "Kaocha", error);
                selection.0.clear();
            }
        }
    }
    for (ns, names) in &selection.0 {
        *so_far.lock() = Results::default();
        match jvm.run(&RUN, &json!({"ns": ns, "names": names}), &limits).await {
            Ok(more) => results.absorb(ns, more),
            Err(error) => {
                cut_short(&mut results, ns, error);
                break;
            }
        }
    }
    results
}
