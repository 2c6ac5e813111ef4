//! `trace`: one run of some code or a test, with the calls and locals that explain its result.

use super::eval::readable;
use super::{Call, Tool};
use crate::features::testing::naming;
use crate::features::trace::{Request, Subject};
use crate::repl::{Origin, allowed_time};
use crate::text::shorten;
use crate::workspace::mode::Needs;
use anyhow::{Context, Result, bail, ensure};
use pillion_syntax::edn;
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Deserialize, JsonSchema)]
pub struct Trace {
    code: Option<String>,
    /// Instead of code: my.app-test/name
    test: Option<String>,
    /// Trace only these; may be libraries
    ns: Option<Vec<String>>,
    /// Likewise
    vars: Option<Vec<String>>,
    timeout_ms: Option<u64>,
    repl: Option<String>,
}

impl Tool for Trace {
    const NAME: &str = "trace";
    const DESCRIPTION: &str = "Debug without printlns: load changes, run once, and see the project's calls with \
        arguments and results, or the locals at the throw.";
    const NEEDS: Needs = Needs::Dev;

    async fn run(self, call: &Call) -> Result<String> {
        let (services, timeout) = (&call.services, allowed_time(self.timeout_ms, DEFAULT_TIMEOUT)?);
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let (subject, asked) = match (given(self.code), given(self.test)) {
            (Some(code), None) => {
                readable(&code, timeout).await?;
                (Subject::Code(code.clone()), code)
            }
            (None, Some(test)) => (tests(call, test.trim()).await?, test),
            _ => bail!("pass either `code` or `test`"),
        };
        let request = Request { subject, namespaces: names(self.ns)?, vars: names(self.vars)?, timeout };
        if let Some(bare) = request.vars.iter().find(|var| !var.contains('/')) {
            bail!("give the var `{bare}` with its namespace; a whole namespace goes in `ns`");
        }
        let snapshot = services.index.snapshot().await;
        let own = request.named_namespaces().into_iter().find(|ns| !snapshot.files_of(ns).is_empty());
        let repl = services.repl(self.repl.as_deref(), own.as_deref(), &call.caller).await?;
        let mut turn = services.repls.turn(repl, &call.caller, None, timeout).await?;
        let origin = Origin { agent: Some(call.caller.agent.id), label: format!("{} trace", turn.label) };
        services.repls.output.add(origin, &shorten(asked.trim(), 1000));
        services.traces.run(&services.reloader, &mut turn, &request).await
    }
}

fn names(given: Option<Vec<String>>) -> Result<Vec<String>> {
    let given = given.iter().flatten().map(|name| name.trim().trim_start_matches("#'")).filter(|name| !name.is_empty());
    given.map(|name| Ok(edn::Value::symbol(name)?.to_string())).collect()
}

/// `test` is a test's name, with or without its namespace, or a namespace.
async fn tests(call: &Call, test: &str) -> Result<Subject> {
    let snapshot = call.services.index.snapshot().await;
    let test = names(Some(vec![test.to_owned()]))?.pop().context("`test` is empty")?;
    if !snapshot.files_of(&test).is_empty() {
        return Ok(Subject::Tests { ns: test, name: None });
    }
    let found = if test.contains('/') { vec![test.clone()] } else { naming::tests_named(&snapshot, &test) };
    ensure!(found.len() < 2, "several tests have that name: {}", shorten(&found.join(", "), 1000));
    let (ns, name) = (found.first().and_then(|found| found.split_once('/')))
        .with_context(|| format!("there is no test or namespace `{test}`. Give it as my.app-test/name."))?;
    Ok(Subject::Tests { ns: ns.to_owned(), name: Some(name.to_owned()) })
}
