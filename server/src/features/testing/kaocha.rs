//! Running tests by Kaocha, in a project that uses it, so that its suites, filters, hooks and bindings hold.

use super::Selection;
use super::results::Results;
use super::runner::Jvm;
use crate::repl::{Limits, Script};
use crate::workspace::project::Project;
use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

static KAOCHA: Script =
    crate::repl::script!("run-suites" in "testing/differences" as "cljc", "testing/events", "testing/kaocha");

const CONFIG: &str = "tests.edn";

#[derive(Deserialize)]
struct Ran {
    #[serde(flatten)]
    results: Results,
    /// The namespaces that its suites hold.
    covered: Vec<String>,
    pending: usize,
    skipped: usize,
}

pub fn uses_kaocha(project: &Project) -> bool {
    project.folder.join(CONFIG).is_file() || project.has_library("lambdaisland/kaocha")
}

/// Takes what Kaocha ran out of `selection`. What is left is in none of its suites.
pub(super) async fn run(
    jvm: &mut Jvm<'_>,
    selection: &mut Selection,
    is_all: bool,
    limits: &Limits<'_>,
) -> Result<Results> {
    let repl = jvm.repl;
    let chosen = Vec::from_iter(selection.0.iter().filter(|_| !is_all));
    let args = json!({"config": repl.site.there(&repl.folder.join(CONFIG)), "chosen": chosen});
    let Some(Ran { mut results, covered, pending, skipped }) = jvm.run(&KAOCHA, &args, limits).await? else {
        let mut results = Results::default();
        results.runner = Some("Run by clojure.test: the project's Kaocha is not on the REPL's classpath.".to_owned());
        return Ok(results);
    };
    selection.0.retain(|ns, _| !is_all && !covered.contains(ns));
    let counts = [(pending, "pending"), (skipped, "skipped")].into_iter().filter(|(number, _)| *number > 0);
    let counts = String::from_iter(counts.map(|(number, state)| format!(", {number} {state}")));
    let left = Vec::from_iter(selection.0.keys().map(String::as_str)).join(", ");
    results.runner = Some(match (covered.is_empty(), left.is_empty()) {
        (_, true) => format!("Run by Kaocha{counts}."),
        (true, false) => format!("Run by clojure.test: no Kaocha suite has {left}."),
        (false, false) => format!("Run by Kaocha{counts}; by clojure.test, being in no suite: {left}."),
    });
    Ok(results)
}
