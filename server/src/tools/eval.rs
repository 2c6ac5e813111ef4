//! `eval`: runs code in the agent's own REPL session.

use super::{Call, Tool};
use crate::access::{Mode, Needs};
use crate::repl::{Evaluation, allowed_time};
use anyhow::{Result, bail};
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
        if call.mode != Mode::Dev {
            bail!("the guard is not built yet");
        }
        let timeout = allowed_time(self.timeout_ms, DEFAULT_TIMEOUT)?;
        let mut evaluation = Evaluation::of(&self.code, timeout)?;
        evaluation.ns = self.ns.as_deref().map(str::trim).filter(|ns| !ns.is_empty());
        (evaluation.stdin, evaluation.max_items) = (self.stdin.as_deref(), self.max_items);
        let repl = call.services.repl(self.repl.as_deref(), evaluation.ns, &call.caller).await?;
        let mut turn = call.services.repls.turn(repl, &call.caller, self.who.as_deref(), timeout).await?;
        crate::repl::reload::eval_loading(&call.services, &mut turn, &evaluation).await
    }
}
