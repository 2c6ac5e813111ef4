//! What the control connections of one server share: its status, its latest calls, its editors and its end.

use super::connection::Connection;
use super::protocol::{self, Event, Launching, LongCall, RelayCommand, Repl, Status};
use super::socket::Listener;
use crate::repl::NOTHING_RUNS;
use crate::tools::Gate;
use crate::tools::journal::{Entry, Outcome, Running, printable};
use crate::ways::clients::{self, Client, Programs};
use crate::workspace::choices::{Choices, Kept};
use crate::workspace::mode::{Mode, Modes, Needs};
use anyhow::Result;
use clap::ValueEnum;
use parking_lot::Mutex;
use pillion_relay::rendezvous::{Record, Rendezvous};
use serde_json::json;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc, watch};
use tokio_util::sync::CancellationToken;

/// How many earlier calls an editor is shown when it attaches.
const BACKLOG: usize = 50;
/// How often to look for a REPL while an editor shows that there is none.
const LOOK_EVERY: Duration = Duration::from_secs(3);
/// After how long a call is shown as running, and how often that is looked at.
const LONG_CALL: Duration = Duration::from_secs(1);
const SHOW_EVERY: Duration = Duration::from_millis(250);
/// For how long a refusal is news to an editor that attaches after it.
const FRESH_REFUSAL: jiff::SignedDuration = jiff::SignedDuration::from_secs(30);
/// How long a server that launched a REPL waits for an editor to come back, as after a reload of its window.
const LINGER: Duration = Duration::from_secs(120);
/// How long a connection that is slow to read may delay the server's exit.
const GOODBYE_LIMIT: Duration = Duration::from_secs(1);

pub struct Hub {
    pub gate: Arc<Gate>,
    /// Fired to stop the server, and when it is stopping for any other reason.
    pub stop: CancellationToken,
    /// Fired when it is to let go of the workspace, answer the calls that it has, and end.
    pub giving_way: CancellationToken,
    pub is_summoned: bool,
    /// How many editors are attached.
    pub editors: watch::Sender<usize>,
    /// Shared with each editor that the person attached, and with none that only found this server running.
    pub(super) invitation: Arc<()>,
    /// The last words, once the server has stopped. Each connection holds a receiver until it has passed them on.
    pub(super) goodbye: watch::Sender<Option<String>>,
    port: u16,
    http: Option<String>,
    backlog: Mutex<VecDeque<Arc<Entry>>>,
    calls: broadcast::Sender<Arc<Entry>>,
}

impl Hub {
    pub fn new(gate: Arc<Gate>, record: &Record, http: Option<String>) -> Arc<Self> {
        let (port, is_summoned) = (record.port, record.is_summoned);
        let (stop, giving_way, editors, invitation, goodbye, backlog) = Default::default();
        Arc::new(Self {
            gate,
            stop,
            giving_way,
            is_summoned,
            editors,
            invitation,
            goodbye,
            port,
            http,
            backlog,
            calls: broadcast::Sender::new(256),
        })
    }

    /// Never returns. Connections outlive it, to hear the goodbye.
    pub async fn accept<T>(self: &Arc<Self>, mut listener: Listener) -> T {
        let mut journal = self.gate.journal.subscribe();
        let mut number = 0;
        let accept = async {
            loop {
                number += 1;
                match listener.accept().await {
                    Some(stream) => drop(tokio::spawn(Connection::serve(self.clone(), number, stream))),
                    None => tokio::time::sleep(Duration::from_millis(50)).await,
                }
            }
        };
        let remember = async {
            loop {
                let Ok(entry) = journal.recv().await else { continue };
                let mut backlog = self.backlog.lock();
                if backlog.len() == BACKLOG {
                    backlog.pop_front();
                }
                backlog.push_back(entry.clone());
                let _ = self.calls.send(entry);
            }
        };
        let look_for_repls = async {
            let (repls, mut editors) = (&self.gate.services.repls, self.editors.subscribe());
            loop {
                let _ = editors.wait_for(|&count| count > 0).await;
                if repls.watch().borrow().is_empty() {
                    repls.running().await;
                }
                tokio::time::sleep(LOOK_EVERY).await;
            }
        };
        tokio::select! {
            never = accept => never,
            never = remember => never,
            never = look_for_repls => never,
        }
    }

    pub async fn say_goodbye(&self, message: &str) {
        self.goodbye.send_replace(Some(message.to_owned()));
        let _ = tokio::time::timeout(GOODBYE_LIMIT, self.goodbye.closed()).await;
    }

    pub(super) fn has_invited_editor(&self) -> bool {
        Arc::strong_count(&self.invitation) > 1
    }

    /// Returns once the last editor has left. A launched REPL would end too, so then one has time to come back.
    pub async fn deserted(&self) {
        let (mut editors, repls) = (self.editors.subscribe(), &self.gate.services.repls);
        loop {
            let _ = editors.wait_for(|&count| count == 0).await;
            let since = Instant::now();
            while !editors.has_changed().unwrap_or_default() {
                if since.elapsed() > LINGER || !repls.has_launched_one() {
                    return;
                }
                tokio::time::sleep(SHOW_EVERY).await;
            }
        }
    }

    /// Makes a person's change of mode. It is kept if an editor made it, or the person has attached one. Otherwise only
    /// what it takes away is kept, so that no restart gives that back.
    pub(super) fn steer(&self, is_editor: bool, change: impl FnOnce(&Modes) -> Result<()>) -> Result<()> {
        let Gate { services, modes, journal, .. } = &*self.gate;
        let before = modes.get();
        change(modes)?;
        if modes.get() != before {
            journal.record_choice(modes.get(), &format!("The mode was changed from {before} to {}.", modes.get()));
        }
        if modes.is_fixed() {
            return Ok(());
        }
        let (now, is_kept) = (Kept::of(modes), is_editor || self.has_invited_editor());
        let remembered = Choices::change(&services.workspace, |choices| {
            choices.kept = if is_kept { Some(now) } else { choices.kept.map(|kept| kept.within(now)) };
        });
        if let Err(error) = remembered {
            log::warn!("the mode is not remembered: {error:#}");
        }
        Ok(())
    }

    fn long_calls(&self) -> impl Iterator<Item = Arc<Running>> + use<> {
        self.gate.journal.under_way.list().into_iter().filter(|call| call.since.elapsed() >= LONG_CALL)
    }

    /// Interrupts each evaluation, and each other call that is shown as running. Says what became of them.
    pub(super) async fn interrupt(&self) -> String {
        let others = Vec::from_iter(self.long_calls().filter(|call| call.tool != "eval"));
        let mut fates = self.gate.services.repls.interrupt_all().await;
        if !others.is_empty() {
            fates = fates.replace(NOTHING_RUNS, "");
        }
        for call in others {
            call.cancel.cancel();
            fates += &format!("\nCancelled `{}` of {}.", call.tool, call.agent.name());
        }
        fates.trim().to_owned()
    }

    pub fn status(&self, programs: &Programs) -> Status {
        let Gate { services, modes, .. } = &*self.gate;
        let mode = modes.get();
        let repls = services.repls.watch();
        let repls = Vec::from_iter(
            repls.borrow().iter().map(|repl| Repl { name: repl.name.clone(), address: repl.address.clone() }),
        );
        let agents: Vec<_> = services.agents.watch().borrow().iter().map(|agent| agent.name().to_owned()).collect();
        let command = programs.relay().display().to_string();
        let port_file = Rendezvous::of(services.workspace.root()).port_file().display().to_string();
        let text = clients::shell_line([&command, &port_file]);
        let running = self.long_calls().map(|call| LongCall {
            agent: call.agent.name().to_owned(),
            tool: printable(&call.tool),
            code: printable(&Vec::from_iter(call.code.split_whitespace()).join(" ")),
        });
        let launch = services.repls.has_launch_ended().zip(services.repls.launch_note());
        let status = Status {
            text: String::new(),
            running: running.collect(),
            launch: launch
                .filter(|_| !self.stop.is_cancelled())
                .map(|(has_ended, message)| Launching { has_ended, message }),
            workspace: services.workspace.root().display().to_string(),
            pid: std::process::id(),
            port: self.port,
            http: self.http.clone(),
            mode,
            base_mode: modes.base(),
            evaluation: mode == Mode::Dev,
            fixed: modes.is_fixed(),
            repls,
            agents,
            editors: *self.editors.borrow(),
            relay: RelayCommand { command, args: [port_file], text },
        };
        Status { text: protocol::summary(&status), ..status }
    }

    pub(super) fn hello(&self, joined: bool, status: Status) -> Event {
        let choices = protocol::choosable().filter(|_| !status.fixed);
        let verb = if joined { "Joined the Pillion server of" } else { "Pillion is serving" };
        Event::Hello {
            protocol: protocol::VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            joined,
            message: format!("{verb} {}, in the {} mode.", status.workspace, status.mode),
            modes: choices.map(|(mode, meaning)| json!({"name": mode, "description": meaning})).collect(),
            clients: Client::value_variants().iter().map(|client| client.summary()).collect(),
            status,
        }
    }

    /// Sends an editor the earlier calls, then each new call and each change from `shown`. The future ends when
    /// the editor has gone; it misses nothing that happens between this call and its first poll.
    pub(super) fn report(
        self: Arc<Self>,
        programs: Programs,
        mut shown: Status,
        outbox: mpsc::Sender<Vec<u8>>,
    ) -> impl Future<Output = Option<()>> {
        let (backlog, mut calls) = (self.backlog.lock().clone(), self.calls.subscribe());
        let (mut mode, mut editors) = (self.gate.modes.watch(), self.editors.subscribe());
        let (mut repls, mut agents) = (self.gate.services.repls.watch(), self.gate.services.agents.watch());
        async move {
            for entry in backlog {
                outbox.send(self.log(&entry).line()).await.ok()?;
            }
            loop {
                let status = self.status(&programs);
                if status != shown {
                    shown = status.clone();
                    outbox.send(Event::Status { status }.line()).await.ok()?;
                }
                tokio::select! {
                    call = calls.recv() => match call {
                        Ok(entry) => outbox.send(self.log(&entry).line()).await.ok()?,
                        Err(RecvError::Lagged(_)) => {}
                        Err(RecvError::Closed) => return None,
                    },
                    Ok(()) = mode.changed() => {}
                    Ok(()) = editors.changed() => {}
                    Ok(()) = repls.changed() => {}
                    Ok(()) = agents.changed() => {}
                    () = tokio::time::sleep(SHOW_EVERY) => {}
                }
            }
        }
    }

    fn log(&self, entry: &Entry) -> Event {
        let (agent, tool) = (entry.agent.clone(), entry.tool.clone());
        Event::Log { text: entry.to_string(), agent, tool, ok: entry.outcome == Outcome::Ok, wants: self.wants(entry) }
    }

    /// The mode that the person could choose for a call that was refused just now.
    fn wants(&self, entry: &Entry) -> Option<Mode> {
        let Gate { modes, toolsets, .. } = &*self.gate;
        let is_news = entry.mode == modes.get() && entry.time.duration_until(jiff::Timestamp::now()) < FRESH_REFUSAL;
        if entry.outcome != Outcome::Refused || !is_news || modes.is_fixed() || entry.mode == Mode::Dev {
            return None;
        }
        let tool = toolsets.iter().flat_map(|toolset| toolset.tools()).find(|tool| tool.name == entry.tool)?;
        Some(if tool.needs == Needs::Write { Mode::Edit } else { Mode::Dev })
    }
}
