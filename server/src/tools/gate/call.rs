//! What a tool's handler is given. In a guarded mode this is its only way to a REPL, and all that goes by it is checked.

use crate::features::edit::Batch;
use crate::features::guard::Guard;
use crate::features::reload::{self, Provided};
use crate::repl::{Evaluated, Evaluation, NoNamespace, Repl, Turn};
use crate::tools::Services;
use crate::workspace::agents::Caller;
use crate::workspace::mode::Mode;
use anyhow::{Result, bail};
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone)]
pub struct Call {
    pub services: Arc<Services>,
    /// The mode that the call was admitted in.
    pub mode: Mode,
    pub caller: Caller,
    pub(super) guard: Arc<Guard>,
}

impl Call {
    /// Runs a batch of edits, within what the mode and the guard allow.
    pub async fn edit(&self, batch: Batch) -> Result<String> {
        let batch = Batch { may_evaluate: self.mode == Mode::Dev, protected: self.guard.protected_files(), ..batch };
        batch.run(&self.services.edits, &self.services.testing, &self.caller).await
    }

    /// The time that the call gets when it asks for `wanted`.
    pub fn time(&self, wanted: Duration) -> Duration {
        self.guard.time_cap(self.mode).map_or(wanted, |cap| cap.min(wanted))
    }

    /// The `advice` for a call that `time` was too short for, unless the policy gives no more.
    pub fn more_time<'a>(&self, time: Duration, advice: &'a str) -> &'a str {
        if self.guard.time_cap(self.mode) == Some(time) { "the most that the policy allows" } else { advice }
    }

    /// The agent's place at the REPL called `repl`, or else at the one that suits the evaluation.
    pub async fn seat(&self, repl: Option<&str>, who: Option<&str>, evaluation: &Evaluation<'_>) -> Result<Seat<'_>> {
        let repl = self.services.repl(repl, evaluation.ns, &self.caller).await?;
        Ok(Seat { call: self, turn: self.services.repls.turn(repl, &self.caller, who, evaluation.timeout).await? })
    }

    /// The REPL at which the var `symbol` may be read, and the namespace to see it from.
    pub async fn repl_for_var(
        &self,
        repl: Option<&str>,
        ns: Option<&str>,
        symbol: &str,
    ) -> Result<(Arc<Repl>, String)> {
        let qualifier = pillion_syntax::form::Name::parse(symbol).namespace;
        let repl = self.services.repl(repl, ns.or(qualifier), &self.caller).await?;
        let ns = ns.map_or_else(|| self.services.repls.ns(&self.caller.agent, &repl), str::to_owned);
        if self.mode != Mode::Dev {
            self.guard.clear(self.mode, &repl, &ns, &format!("#'{symbol}")).await?;
        }
        Ok((repl, ns))
    }
}

/// A turn at a REPL that runs only what the mode allows.
pub struct Seat<'a> {
    call: &'a Call,
    turn: Turn,
}

impl Seat<'_> {
    pub fn repl(&self) -> &Repl {
        &self.turn.repl
    }

    /// The agent's name, with its `who`.
    pub fn label(&self) -> &str {
        &self.turn.label
    }

    /// The session's own namespace.
    pub fn ns(&self) -> String {
        self.turn.ns()
    }

    /// An error means that nothing was run.
    pub async fn evaluate(&mut self, evaluation: &Evaluation<'_>) -> Result<(Option<Provided>, Evaluated)> {
        let Self { call, turn } = self;
        if call.mode == Mode::Dev {
            return reload::eval_loading(&call.services.reloader, turn, evaluation).await;
        }
        let ns = evaluation.ns.map_or_else(|| turn.ns(), str::to_owned);
        match call.guard.clear(call.mode, &turn.repl, &ns, evaluation.code).await {
            Ok(cleared) => Ok((None, turn.eval(&evaluation.with_code(&cleared)?).await?)),
            Err(error) if evaluation.ns.is_none() && error.is::<NoNamespace>() => {
                // Guarded code cannot leave a namespace, so the session would be stuck in one that is gone.
                turn.go_home();
                bail!("your session's namespace {ns} is gone, so nothing was run. The session is now in {}.", turn.ns())
            }
            Err(error) => Err(error),
        }
    }
}
