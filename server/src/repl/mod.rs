//! The workspace's REPLs: finding them, a session for each agent, and evaluation.
//!
//! Which calls the mode allows is for the gate to say. Here it decides only what may be changed in the app unasked.

mod app_log;
mod belonging;
mod build;
mod choice;
mod dialects;
mod discovery;
mod evaluated;
mod evaluation;
mod exchange;
mod lanes;
mod launch;
mod link;
mod listening;
mod output;
mod own;
mod platforms;
mod report;
mod runaway;
mod script;
mod search;
mod silence;
mod site;
mod spare;
mod starter;
mod transcript;
mod unresolved;

pub use choice::Wanted;
pub use discovery::{hints, project_folders};
pub use evaluated::{Cut, Evaluated, NoNamespace, Outcome, Rebuilt};
pub use evaluation::{Evaluation, allowed_time};
pub use exchange::{Halt, Limits};
pub use lanes::{TESTS, Turn};
pub use link::Repl;
pub use output::Origin;
pub use platforms::Platforms;
pub use report::{Failure, Place, Printed};
pub(crate) use script::script;
pub use script::{Script, edn as literal};
pub use search::Status;
pub use site::{Files, TheirFile, digest};
pub use spare::{Recipe, Spare};
pub use transcript::{Kind, Transcript};

use crate::workspace::Workspace;
use crate::workspace::agents::{Agent, Caller};
use crate::workspace::mode::Mode;
use anyhow::{Result, bail};
use futures::future::join_all;
use lanes::Lanes;
use launch::{Launch, Start};
use output::OutputLog;
use pillion_nrepl::Address;
use search::{Effort, Search, Where};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::timeout;

/// What an interrupt says when it finds nothing.
pub const NOTHING_RUNS: &str = "Nothing is running.";
/// How long a call waits for a launched REPL. Clients give up at 60 s.
const LAUNCH_WAIT: Duration = Duration::from_secs(45);
/// How long a look-up waits for a REPL that is still being greeted.
const PEEK_WAIT: Duration = Duration::from_secs(10);

/// Where the REPLs of a workspace come from.
#[derive(Clone, Default)]
pub enum Source {
    #[default]
    Search,
    PortFile(PathBuf),
    Address(String, u16),
    Launch {
        command: String,
        port_file: Option<PathBuf>,
    },
}

pub struct Repls {
    pub output: Arc<OutputLog>,
    search: Arc<Search>,
    lanes: Lanes,
    /// Held while the command for a `new` REPL is worked out.
    starting: tokio::sync::Mutex<()>,
}

impl Repls {
    pub fn new(workspace: &Workspace, source: Source, mode: watch::Receiver<Mode>) -> Self {
        let output = Arc::new(OutputLog::new(mode.clone()));
        let place = match source {
            Source::Search => Where::Workspace,
            Source::PortFile(file) => Where::PortFile(file),
            Source::Address(host, port) => Where::Address(Address { host, port }),
            Source::Launch { command, port_file } => {
                Where::Launched(Launch::start(workspace, command, Start::Line { port_file }, &output))
            }
        };
        let search = Search::new(workspace, place, &output);
        if let Where::Launched(launch) = &search.place {
            let (mut state, search) = (launch.state(), search.clone());
            tokio::spawn(async move {
                if state.wait_for(|state| state.port.is_some()).await.is_ok() {
                    search.find(Effort::Thorough).await;
                }
            });
        }
        tokio::spawn(leave_with_dev(Arc::downgrade(&search), mode));
        Self { output, search, lanes: Lanes::default(), starting: Default::default() }
    }

    /// Looks for REPLs now, and gives all that are live.
    pub async fn refresh(&self) -> Vec<Arc<Repl>> {
        self.search.find(Effort::Thorough).await
    }

    /// The live REPLs, at little cost.
    pub async fn running(&self) -> Vec<Arc<Repl>> {
        timeout(PEEK_WAIT, self.search.find(Effort::Quick)).await.unwrap_or_default()
    }

    /// For look-ups, which do without a REPL when none fits. Only a wrong `name` is an error.
    pub async fn peek(&self, wanted: Wanted<'_>) -> Result<Option<Arc<Repl>>> {
        let repls = if wanted.name.is_some() { self.at_least(wanted).await } else { self.running().await };
        match (wanted.name, repls.is_empty()) {
            (Some(_), true) => bail!(self.why_none()),
            (Some(_), false) => choice::choose(&repls, Wanted { files: &[], ..wanted }).map(Some),
            (None, true) => Ok(None),
            (None, false) => Ok(choice::choose(&repls, wanted).ok()),
        }
    }

    /// The REPL that a call means, waiting for a launched one to start.
    pub async fn pick(&self, wanted: Wanted<'_>, caller: &Caller) -> Result<Arc<Repl>> {
        if let Some(folder) = wanted.name.and_then(own::folder_in) {
            return Box::pin(self.own(folder, wanted, caller)).await;
        }
        if let (Where::Launched(launch), true) = (&self.search.place, self.search.live().is_empty()) {
            Box::pin(self.await_launch(launch, caller)).await?;
        }
        let repls = self.at_least(wanted).await;
        if repls.is_empty() {
            bail!(self.why_none());
        }
        choice::choose(&repls, wanted)
    }

    /// The live REPLs, searching thoroughly unless a quick search has the one wanted.
    async fn at_least(&self, wanted: Wanted<'_>) -> Vec<Arc<Repl>> {
        if !self.search.live().is_empty() {
            let repls = self.search.find(Effort::Quick).await;
            // A file outside the chosen REPL's project may have a REPL of its own by now.
            let covers = |repl: Arc<Repl>| wanted.files.iter().all(|file| file.starts_with(&repl.folder));
            if !repls.is_empty() && choice::choose(&repls, wanted).is_ok_and(covers) {
                return repls;
            }
        }
        self.refresh().await
    }

    async fn await_launch(&self, launch: &Arc<Launch>, caller: &Caller) -> Result<()> {
        let (mut run, started) = (launch.ensure_running(), tokio::time::Instant::now());
        let mut had_port = run.borrow().port.is_some();
        loop {
            let state = run.borrow().clone();
            let said = state.output.trim();
            let is_it = |repl: &Arc<Repl>| Some(repl.address.port) == state.port;
            match &state.ended {
                // The REPL that was up has just ended.
                Some(_) if std::mem::take(&mut had_port) => run = launch.ensure_running(),
                Some(ended) => bail!(
                    "`{}` {ended} before an nREPL was up. The next call runs it again. Its last output:\n{said}",
                    launch.command
                ),
                None if state.port.is_some() && self.refresh().await.iter().any(is_it) => return Ok(()),
                None if started.elapsed() > LAUNCH_WAIT => {
                    bail!(
                        "`{}` has no nREPL up yet; it goes on starting, so try again. Its last output:\n{said}",
                        launch.command
                    )
                }
                None => {
                    caller.progress(format!("Starting the REPL: {}", said.lines().last().unwrap_or(&launch.command)))
                }
            }
            let pause = tokio::time::sleep(Duration::from_millis(200));
            if caller.cancel.run_until_cancelled(pause).await.is_none() {
                bail!("cancelled while the REPL was starting. Nothing was run.");
            }
        }
    }

    /// Where it looked, what it found there, and how to start a REPL.
    pub fn why_none(&self) -> String {
        let workspace = &self.search.workspace;
        let looked = match &self.search.place {
            Where::Workspace => format!(
                "Looked for {} in {} and its sub-projects, {} folders down.",
                discovery::PORT_FILES.join(", "),
                workspace.root().display(),
                discovery::DEPTH
            ),
            Where::PortFile(file) => format!("Looked for the port file {}.", file.display()),
            Where::Address(address) => format!("Looked at {address}."),
            Where::Launched(_) => return format!("No REPL is running. {}", self.launch_note().unwrap_or_default()),
        };
        let may_start = self.output.mode() == Mode::Dev && starter::suits(workspace.root());
        let own = if may_start { "\nOr pass `repl: \"new\"`, which starts one for you." } else { "" };
        let rejections: String = self.search.rejections().iter().map(|rejection| format!("\n- {rejection}")).collect();
        format!(
            "No REPL is running. {looked}{rejections}\nAsk the person to start one from the editor, or in the project \
             with:\n  {}\nThe next call finds it; nothing needs restarting.{own}",
            self.search.start_command()
        )
    }

    /// Which live REPLs run elsewhere, and which port files beside them name another project's.
    pub fn notes(&self) -> Vec<String> {
        self.search.notes()
    }

    /// Whether a REPL that Pillion started runs, and would end with it.
    pub fn has_launched_one(&self) -> bool {
        self.has_launch_ended() == Some(false) || self.search.own.lock().iter().any(|own| own.launch.port().is_some())
    }

    /// Nothing if there is no `--launch` command.
    pub fn has_launch_ended(&self) -> Option<bool> {
        let Where::Launched(launch) = &self.search.place else { return None };
        Some(launch.state().borrow().ended.is_some())
    }

    /// What the `--launch` command is doing, while it gives no REPL.
    pub fn launch_note(&self) -> Option<String> {
        let Where::Launched(launch) = &self.search.place else { return None };
        let state = launch.state().borrow().clone();
        let (doing, said) =
            (state.ended.as_deref().unwrap_or("is starting"), crate::text::tail(state.output.trim(), 600));
        let said = if said.is_empty() { String::new() } else { format!(" Its last output:\n{said}") };
        self.search.live().is_empty().then(|| format!("`{}` {doing}.{said}", launch.command))
    }

    /// The live REPLs, now and whenever one is found or lost.
    pub fn watch(&self) -> watch::Receiver<Vec<Status>> {
        self.search.status.subscribe()
    }

    /// The caller's turn in its own session, after waiting up to `patience` for its earlier calls.
    pub async fn turn(&self, repl: Arc<Repl>, caller: &Caller, who: Option<&str>, patience: Duration) -> Result<Turn> {
        repl.keep_listening().await;
        self.lanes.take(repl, caller, who, patience).await
    }

    /// The namespace of the agent's session.
    pub fn ns(&self, agent: &Agent, repl: &Repl) -> String {
        self.lanes.ns(agent, repl)
    }

    /// Says what became of the code.
    pub async fn interrupt(&self, agent: &Agent, who: Option<&str>, repl: Option<&str>) -> String {
        self.or_runaways(self.lanes.interrupt(agent, who, repl).await).await
    }

    pub async fn interrupt_all(&self) -> String {
        self.or_runaways(self.lanes.interrupt_all().await).await
    }

    /// With no call to interrupt, the code of an earlier one may still run.
    async fn or_runaways(&self, mut fates: Vec<String>) -> String {
        if fates.is_empty() {
            fates = self.runaways(self.output.mode() == Mode::Dev).await;
        }
        if fates.is_empty() { NOTHING_RUNS.to_owned() } else { fates.join("\n") }
    }

    /// A line for each piece of interrupted code that still runs. With `force`, it is stopped where Pillion can.
    pub async fn runaways(&self, force: bool) -> Vec<String> {
        join_all(self.running().await.iter().map(|repl| repl.runaways(force))).await.concat()
    }

    /// Interrupts what agents run, stops listening, closes the sessions and ends the REPLs that were launched.
    pub async fn shut_down(&self) {
        let leaving = async { tokio::join!(self.lanes.interrupt_all(), stop_listening(&self.search)) };
        let _ = timeout(Duration::from_secs(2), leaving).await;
        self.lanes.clear();
        self.search.clear();
        pillion_nrepl::sessions_closed().await;
        let mut launches = Vec::from_iter(self.search.own.lock().iter().map(|own| own.launch.clone()));
        if let Where::Launched(launch) = &self.search.place {
            launches.push(launch.clone());
        }
        join_all(launches.iter().map(|launch| launch.shut_down())).await;
    }
}

async fn stop_listening(search: &Search) {
    join_all(search.live().iter().map(|repl| repl.stop_listening())).await;
}

async fn leave_with_dev(search: Weak<Search>, mut mode: watch::Receiver<Mode>) {
    while mode.changed().await.is_ok() {
        if let Some(search) = search.upgrade().filter(|_| *mode.borrow() != Mode::Dev) {
            stop_listening(&search).await;
        }
    }
}
