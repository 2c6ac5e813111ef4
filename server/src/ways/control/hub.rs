//! What the control connections of one server share: its status, its latest calls, its editors and its end.

use super::connection::Connection;
use super::protocol::{self, Event, RelayCommand, Repl, Status};
use super::socket::Listener;
use crate::tools::Gate;
use crate::tools::journal::{Entry, Outcome};
use crate::ways::clients::{self, Client, Programs};
use crate::workspace::choices::{Choices, Kept};
use crate::workspace::mode::Mode;
use clap::ValueEnum;
use parking_lot::Mutex;
use pillion_relay::rendezvous::{Record, Rendezvous};
use serde_json::json;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc, watch};
use tokio_util::sync::CancellationToken;

/// How many earlier calls an editor is shown when it attaches.
const BACKLOG: usize = 50;
/// How often to look for a REPL while an editor shows that there is none.
const LOOK_EVERY: Duration = Duration::from_secs(3);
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
        let (stop, giving_way, editors, goodbye, backlog) = Default::default();
        Arc::new(Self {
            gate,
            stop,
            giving_way,
            is_summoned,
            editors,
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

    /// After a person's choice of mode. With an editor attached it is kept. Otherwise only what it takes away is, so
    /// that no restart gives that back.
    pub(super) fn remember_mode(&self) {
        let Gate { services, modes, .. } = &*self.gate;
        if modes.is_fixed() {
            return;
        }
        let (now, is_kept) = (Kept::of(modes), *self.editors.borrow() > 0);
        let remembered = Choices::change(&services.workspace, |choices| {
            choices.kept = if is_kept { Some(now) } else { choices.kept.map(|kept| kept.within(now)) };
        });
        if let Err(error) = remembered {
            log::warn!("the mode is not remembered: {error:#}");
        }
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
        Status {
            text: protocol::summary(mode, &repls, agents.len()),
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
        }
    }

    pub(super) fn hello(&self, joined: bool, status: Status) -> Event {
        let choices = Mode::value_variants().iter().filter(|&&mode| !status.fixed && mode != Mode::Restricted);
        let describe = |mode: &Mode| mode.to_possible_value().and_then(|value| Some(value.get_help()?.to_string()));
        let verb = if joined { "Joined the Pillion server of" } else { "Pillion is serving" };
        Event::Hello {
            protocol: protocol::VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            joined,
            message: format!("{verb} {}, in the {} mode.", status.workspace, status.mode),
            modes: choices.map(|mode| json!({"name": mode, "description": describe(mode)})).collect(),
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
                outbox.send(log(&entry).line()).await.ok()?;
            }
            loop {
                let status = self.status(&programs);
                if status != shown {
                    shown = status.clone();
                    outbox.send(Event::Status { status }.line()).await.ok()?;
                }
                tokio::select! {
                    call = calls.recv() => match call {
                        Ok(entry) => outbox.send(log(&entry).line()).await.ok()?,
                        Err(RecvError::Lagged(_)) => {}
                        Err(RecvError::Closed) => return None,
                    },
                    Ok(()) = mode.changed() => {}
                    Ok(()) = editors.changed() => {}
                    Ok(()) = repls.changed() => {}
                    Ok(()) = agents.changed() => {}
                }
            }
        }
    }
}

fn log(entry: &Entry) -> Event {
    let (agent, tool) = (entry.agent.clone(), entry.tool.clone());
    Event::Log { text: entry.to_string(), agent, tool, ok: entry.outcome == Outcome::Ok }
}
