//! `eval`: runs code in the agent's own REPL session.

use super::{Call, Tool};
use crate::features::guard::Asked;
use crate::features::{brackets, reload};
use crate::repl::{Evaluation, NoNamespace, allowed_time};
use crate::threads::blocking;
use crate::workspace::mode::{Mode, Needs};
use anyhow::{Result, anyhow};
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Deserialize, JsonSchema)]
pub struct Eval {
    code: String,
    /// Namespace for this call only; loaded if it is on disk
    ns: Option<String>,
    /// Default 10000; then it is interrupted
    timeout_ms: Option<u64>,
    /// What the code reads from *in*
    stdin: Option<String>,
    /// Items shown of each collection; default 100
    max_items: Option<usize>,
    /// Name from get_session_info, if several run
    repl: Option<String>,
    /// Names a separate session, for subagents
    who: Option<String>,
}

impl Tool for Eval {
    const NAME: &str = "eval";
    const DESCRIPTION: &str = "Evaluate Clojure in the live REPL, in your own lasting session. Gives output, values and \
        errors in order, and stops at the first form that throws. Big values are cut; *1 holds the rest.";
    const NEEDS: Needs = Needs::Evaluate;
    const CHAT_REFERENCE: Option<&str> = Some("eval-clojure");

    async fn run(self, call: &Call) -> Result<String> {
        let asked =
            Asked { mode: call.mode, agent: &call.caller.agent, tool: Self::NAME, ns: self.ns(), code: &self.code };
        call.guard.audited(asked, Box::pin(self.evaluate(call))).await
    }
}

impl Eval {
    fn ns(&self) -> Option<&str> {
        self.ns.as_deref().map(str::trim).filter(|ns| !ns.is_empty())
    }

    async fn evaluation<'a>(&'a self, code: &'a str, timeout: Duration) -> Result<Evaluation<'a>> {
        let mut evaluation = match Evaluation::of(code, timeout).map_err(anyhow::Error::downcast) {
            Ok(evaluation) => evaluation,
            Err(Err(error)) => return Err(error),
            Err(Ok(fault)) => {
                let code = code.to_owned();
                let why = blocking(move || brackets::explain(&code, &fault)).await;
                return Err(why.context("the code does not read, so nothing was run"));
            }
        };
        (evaluation.ns, evaluation.stdin, evaluation.max_items) = (self.ns(), self.stdin.as_deref(), self.max_items);
        Ok(evaluation)
    }

    async fn evaluate(&self, call: &Call) -> Result<String> {
        let timeout = call.guard.timeout(call.mode, allowed_time(self.timeout_ms, DEFAULT_TIMEOUT)?);
        let evaluation = self.evaluation(&self.code, timeout).await?;
        let repl = call.services.repl(self.repl.as_deref(), self.ns(), &call.caller).await?;
        let mut turn = call.services.repls.turn(repl, &call.caller, self.who.as_deref(), timeout).await?;
        if call.mode == Mode::Dev {
            return reload::eval_loading(&call.services.reloader, &mut turn, &evaluation).await;
        }
        let ns = self.ns().map_or_else(|| turn.ns(), str::to_owned);
        let cleared = call.guard.clear(call.mode, &turn.repl, &ns, &self.code).await.map_err(|error| {
            if self.ns().is_some() || !error.is::<NoNamespace>() {
                return error;
            }
            // Guarded code cannot leave a namespace, so the session would be stuck in one that is gone.
            turn.go_home();
            anyhow!("your session's namespace {ns} is gone, so nothing was run. The session is now in {}.", turn.ns())
        })?;
        let evaluation = self.evaluation(&cleared, timeout).await?;
        turn.eval(&evaluation).await.map_err(|error| call.guard.explain_cap(timeout, error))
    }
}
