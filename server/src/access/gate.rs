//! The one way to a tool: checks the mode, runs the call, bounds the answer and writes the journal.

use super::guard::Guard;
use super::journal::{Entry, Journal, Outcome};
use super::{Modes, Needs};
use crate::agents::Caller;
use crate::services::Services;
use crate::text::{ANSWER_LIMIT, head, shorten};
use crate::tools::{Answer, Call, Declaration, Listing, Toolset};
use anyhow::{Result, anyhow};
use clap::ValueEnum;
use futures::FutureExt;
use serde_json::Value;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

pub struct Gate {
    pub services: Arc<Services>,
    pub modes: Modes,
    pub journal: Journal,
    pub toolsets: Vec<Toolset>,
    guard: Arc<Guard>,
}

impl Gate {
    pub fn new(services: Services, modes: Modes, toolsets: Vec<Toolset>, guard: Guard) -> Arc<Self> {
        let journal = Journal::new(&services.workspace);
        Arc::new(Self { services: Arc::new(services), modes, journal, toolsets, guard: Arc::new(guard) })
    }

    fn declarations(&self) -> impl Iterator<Item = &'static Declaration> {
        self.toolsets.iter().flat_map(|toolset| toolset.tools())
    }

    /// Where the mode can change every tool stays listed, because several clients never ask again.
    pub async fn list(&self) -> Vec<Listing> {
        let listed = |tool: &&Declaration| !self.modes.is_fixed() || self.modes.get().allows(tool.needs);
        self.declarations().filter(listed).map(Declaration::listing).collect()
    }

    /// Do not drop this future to cancel: fire `caller.cancel`, so that running code is interrupted.
    pub async fn call(&self, caller: Caller, name: &str, input: Value) -> Answer {
        let (started, mode, agent) = (Instant::now(), self.modes.get(), caller.agent.clone());
        let (outcome, text) = match self.admit(name) {
            Err(refusal) => (Outcome::Refused, refusal.to_string()),
            Ok(tool) => match self.run(tool, caller, input.clone()).await {
                Ok(text) => (Outcome::Ok, bound(text, tool.narrow)),
                Err(error) => (Outcome::Error, bound(format!("{error:#}"), tool.narrow)),
            },
        };
        self.journal.record(Entry::new(agent.name(), mode, name, input, outcome, &text, started.elapsed()));
        Answer { text, is_error: outcome != Outcome::Ok, structured: None }
    }

    fn admit(&self, name: &str) -> Result<&'static Declaration> {
        let tool = self.declarations().find(|tool| tool.name == name).ok_or_else(|| self.unknown(name))?;
        self.modes.check(tool.name, tool.needs)?;
        Ok(tool)
    }

    fn unknown(&self, name: &str) -> anyhow::Error {
        match Toolset::value_variants().iter().find(|toolset| toolset.tools().iter().any(|tool| tool.name == name)) {
            Some(toolset) => {
                anyhow!("`{name}` is not switched on. Ask the person to start Pillion with `--toolsets {toolset}`.")
            }
            None => {
                let names: Vec<_> = self.declarations().map(|tool| tool.name).collect();
                anyhow!("there is no tool `{}`. The tools: {}", shorten(name, 80), names.join(", "))
            }
        }
    }

    async fn run(&self, tool: &Declaration, caller: Caller, input: Value) -> Result<String> {
        let call = self.begin(caller);
        self.supervise(&call, tool.needs, tool.run(input, &call)).await
    }

    /// The context of a new call.
    pub fn begin(&self, caller: Caller) -> Call {
        let caller = Caller { cancel: caller.cancel.child_token(), ..caller };
        Call { services: self.services.clone(), mode: self.modes.get(), guard: self.guard.clone(), caller }
    }

    /// Runs `work` to its end, cancelling the call if its agent leaves or the mode comes to forbid it.
    async fn supervise<T>(&self, call: &Call, needs: Needs, work: impl Future<Output = Result<T>>) -> Result<T> {
        let work = AssertUnwindSafe(work).catch_unwind().map(|done| {
            done.unwrap_or_else(|_| Err(anyhow!("Pillion hit a fault of its own in this call, and is still running")))
        });
        tokio::pin!(work);
        let mut modes = self.modes.watch();
        let forbidding = tokio::select! {
            biased;
            done = &mut work => return done,
            () = call.caller.agent.left.cancelled() => None,
            Ok(mode) = modes.wait_for(|next| !call.mode.carries_over(*next, needs)) => Some(*mode),
        };
        call.caller.cancel.cancel();
        work.await.map_err(|error| match forbidding {
            Some(mode) => anyhow!("The person changed the mode to `{mode}` during this call.\n{error:#}"),
            None => error,
        })
    }
}

fn bound(text: String, narrow: &str) -> String {
    if text.len() <= ANSWER_LIMIT {
        return text;
    }
    let kept = head(&text, ANSWER_LIMIT - narrow.len() - 64);
    let kept = kept.rfind('\n').filter(|end| *end > kept.len() / 2).map_or(kept, |end| &kept[..end]);
    format!("{kept}\n[cut: {} more bytes. {narrow}]", text.len() - kept.len())
}
