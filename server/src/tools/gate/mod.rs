//! The one way to a tool: checks the mode, guards and audits the call, bounds the answer and writes the journal.

mod call;
mod trial;

pub use call::Call;
pub use trial::{TEST_TIME, Trial};

use crate::features::custom::{self, CustomTools};
use crate::features::guard::{Asked, Guard, Refused};
use crate::features::listing::Listing;
use crate::text::{ANSWER_LIMIT, head, shorten};
use crate::tools::journal::{Entry, Journal, Outcome};
use crate::tools::{Answer, Declaration, Services, Toolset, toolset_of};
use crate::workspace::agents::{Agent, Caller};
use crate::workspace::mode::{Mode, Modes, Needs};
use anyhow::{Result, anyhow, bail};
use futures::FutureExt;
use serde_json::Value;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::watch;

/// How long a cancelled call is waited for at an exit. One that is in a scan or a download takes no notice.
pub const WIND_UP: Duration = Duration::from_secs(2);

pub struct Gate {
    pub services: Arc<Services>,
    pub modes: Modes,
    pub journal: Journal,
    pub toolsets: Vec<Toolset>,
    guard: Arc<Guard>,
    custom: Option<Arc<CustomTools>>,
    /// Each running call holds a receiver.
    running: watch::Sender<()>,
}

/// A call that has begun. However it ends it reaches the journal, also if the process gives up waiting for it.
struct Begun<'a> {
    journal: &'a Journal,
    agent: Arc<Agent>,
    mode: Mode,
    tool: &'a str,
    /// None once it is recorded.
    input: Option<Value>,
    started: Instant,
    _running: watch::Receiver<()>,
}

impl Begun<'_> {
    fn record(&mut self, outcome: Outcome, answer: &str) {
        if let Some(input) = self.input.take() {
            let took = self.started.elapsed();
            self.journal.record(Entry::new(self.agent.name(), self.mode, self.tool, input, outcome, answer, took));
        }
    }
}

impl Drop for Begun<'_> {
    fn drop(&mut self) {
        self.record(Outcome::Error, "Pillion stopped during this call, so its outcome is unknown.");
    }
}

enum Admitted<'a> {
    BuiltIn(&'static Declaration),
    Custom(&'a CustomTools),
}

impl Gate {
    pub fn new(services: Services, modes: Modes, toolsets: Vec<Toolset>, guard: Guard) -> Arc<Self> {
        let journal = Journal::new(&services.workspace);
        let services = Arc::new(services);
        let custom = toolsets
            .contains(&Toolset::Custom)
            .then(|| CustomTools::start(services.repls.clone(), modes.watch(), |name| toolset_of(name).is_some()));
        Arc::new(Self {
            services,
            modes,
            journal,
            toolsets,
            guard: Arc::new(guard),
            custom,
            running: watch::Sender::new(()),
        })
    }

    fn declarations(&self) -> impl Iterator<Item = &'static Declaration> {
        self.toolsets.iter().flat_map(|toolset| toolset.tools())
    }

    /// Where the mode can change every tool stays listed, because several clients never ask again.
    pub async fn list(&self) -> Vec<Listing> {
        let listed = |tool: &&Declaration| !self.modes.is_fixed() || self.modes.get().allows(tool.needs);
        let mut tools = Vec::from_iter(self.declarations().filter(listed).map(Declaration::listing));
        if let Some(custom) = &self.custom {
            tools.extend(custom.list().await);
        }
        tools
    }

    /// Changes when [`Self::list`] would. None when it never does.
    pub fn list_changes(&self) -> Option<watch::Receiver<()>> {
        self.custom.as_ref().map(|custom| custom.changes())
    }

    /// Whether `name` is a tool's, though it may be switched off. A custom tool counts as it was last seen.
    pub fn knows(&self, name: &str) -> bool {
        toolset_of(name).is_some() || self.custom_listing(name).is_some()
    }

    /// A custom tool as it was last seen.
    pub fn custom_listing(&self, name: &str) -> Option<Listing> {
        self.custom.as_ref()?.listing(name)
    }

    /// Do not drop this future to cancel: fire `caller.cancel`, so that running code is interrupted.
    pub async fn call(&self, caller: Caller, name: &str, input: Value) -> Answer {
        let caller = Caller { cancel: caller.cancel.child_token(), ..caller };
        let _listed = self.journal.under_way.begin(&caller.agent, name, &input, &caller.cancel);
        let mut begun = Begun {
            journal: &self.journal,
            agent: caller.agent.clone(),
            mode: self.modes.get(),
            tool: name,
            input: Some(input.clone()),
            started: Instant::now(),
            _running: self.running.subscribe(),
        };
        let (outcome, text, structured) = match self.admit(name) {
            Err(refusal) => (Outcome::Refused, refusal.to_string(), None),
            Ok(tool) => {
                let narrow = if let Admitted::BuiltIn(tool) = tool { tool.narrow } else { custom::NARROW };
                match self.run(tool, name, caller, input).await {
                    Ok((text, structured)) => (Outcome::Ok, bound(text, narrow), structured),
                    Err(error) if error.is::<Refused>() => {
                        (Outcome::Refused, bound(format!("{error:#}"), narrow), None)
                    }
                    Err(error) => (Outcome::Error, bound(format!("{error:#}"), narrow), None),
                }
            }
        };
        begun.record(outcome, &text);
        Answer { text, is_error: outcome != Outcome::Ok, structured }
    }

    pub fn is_busy(&self) -> bool {
        !self.running.is_closed()
    }

    /// Lets the calls, which their ways in have cancelled, interrupt what they run. Then ends the REPL sessions.
    pub async fn shut_down(&self) {
        let _ = tokio::time::timeout(WIND_UP, self.running.closed()).await;
        self.services.repls.shut_down().await;
    }

    fn admit(&self, name: &str) -> Result<Admitted<'_>> {
        if let Some(tool) = self.declarations().find(|tool| tool.name == name) {
            self.modes.check(tool.name, tool.needs)?;
            return Ok(Admitted::BuiltIn(tool));
        }
        if let Some(toolset) = toolset_of(name) {
            let added = self.toolsets.iter().filter(|it| **it != Toolset::Clojure).chain([&toolset]);
            let flags = format!("--toolsets {}", Vec::from_iter(added.map(Toolset::to_string)).join(","));
            let how =
                self.modes.restart_with(&flags).map_or(".".to_owned(), |command| format!(", as by:\n  {command}"));
            bail!("`{name}` is not switched on. Ask the person to start Pillion with `{flags}`{how}");
        }
        // In `dev` only the REPL can say whether a name is a tool's.
        match self
            .custom
            .as_deref()
            .filter(|custom| self.modes.get().allows(Needs::Dev) || custom.listing(name).is_some())
        {
            Some(custom) => self.modes.check(name, Needs::Dev).map(|()| Admitted::Custom(custom)),
            None => Err(self.unknown(name)),
        }
    }

    fn unknown(&self, name: &str) -> anyhow::Error {
        let mut names = Vec::from_iter(self.declarations().map(|tool| tool.name.to_owned()));
        names.extend(self.custom.iter().flat_map(|custom| custom.known()).map(|tool| tool.name));
        let is_dormant = self.custom.is_some() && !self.modes.get().allows(Needs::Dev);
        let note = if is_dormant { ". Tools that are defined in the REPL need the `dev` mode." } else { "" };
        anyhow!("there is no tool `{}`. The tools: {}{note}", shorten(name, 80), names.join(", "))
    }

    /// Gives the answer's text and its structured form.
    async fn run(
        &self,
        tool: Admitted<'_>,
        name: &str,
        caller: Caller,
        input: Value,
    ) -> Result<(String, Option<Value>)> {
        let call = self.begin(caller);
        let (needs, done) = match tool {
            Admitted::BuiltIn(tool) => {
                let done = self.supervise(&call, tool.needs, self.heeding_app(tool, input, &call)).await;
                (tool.needs, done.map(|text| (text, None)))
            }
            Admitted::Custom(custom) => {
                let work = Box::pin(async {
                    let tool = custom.find(name, &call.caller).await?.ok_or_else(|| self.unknown(name))?;
                    tool.run(input, &self.services.repls, &call.caller).await
                });
                (Needs::Dev, self.supervise(&call, Needs::Dev, work).await)
            }
        };
        if let Some(custom) = self.custom.as_ref().filter(|_| needs != Needs::Nothing) {
            custom.code_has_run();
        }
        done
    }

    /// Runs `tool`, and if that runs code in `dev`, adds whether the app logged an error meanwhile.
    async fn heeding_app(&self, tool: &Declaration, input: Value, call: &Call) -> Result<String> {
        let work = Box::pin(self.audited(tool, input, call));
        if call.mode != Mode::Dev || tool.needs == Needs::Nothing {
            return work.await;
        }
        match self.services.repls.output.heeding(call.caller.agent.id, work).await {
            (Ok(text), Some(note)) => Ok(format!("{text}\n{note}")),
            (Err(error), Some(note)) => bail!("{error:#}\n{note}"),
            (done, None) => done,
        }
    }

    /// Runs `tool`, and in a guarded mode logs what it was asked to evaluate.
    async fn audited(&self, tool: &Declaration, input: Value, call: &Call) -> Result<String> {
        let input = tool.coerce(input)?;
        let Some(code) = tool.audited.filter(|_| call.mode.is_guarded()) else { return tool.run(input, call).await };
        let ns = input["ns"].as_str().map(str::trim).filter(|ns| !ns.is_empty());
        let code = input[code].as_str().unwrap_or_default();
        let asked = Asked { mode: call.mode, agent: &call.caller.agent, tool: tool.name, ns, code };
        self.guard.audited(asked, Box::pin(tool.run(input.clone(), call))).await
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
