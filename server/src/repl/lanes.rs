//! Each agent's lasting place at a REPL, and taking turns in it.

use super::exchange::Fate;
use super::link::Repl;
use crate::workspace::agents::{Agent, Caller};
use anyhow::{Result, bail, ensure};
use parking_lot::Mutex;
use pillion_nrepl::Session;
use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;
use tokio::sync::{OwnedMutexGuard, watch};
use tokio_util::sync::CancellationToken;

/// How many sessions one connection may hold, each a thread in the REPL.
const SESSIONS_PER_AGENT: usize = 64;
const WHO_LIMIT: usize = 80;
/// The `who` of an agent's test runs, which may outlast their calls and must not hold up its own session.
pub const TESTS: &str = "(tests)";

/// The session, and the REPL that it was opened on.
pub(super) type Opened = Option<(Session, Weak<Repl>)>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    agent: u64,
    who: String,
    /// By name, which a REPL keeps across its restarts.
    repl: String,
}

#[derive(Default)]
pub(super) struct Lane {
    /// Holding this lock is having the turn. Calls queue here, because some nREPLs lose what they queue.
    session: Arc<tokio::sync::Mutex<Opened>>,
    /// Kept here and sent with each form, so that it outlives any session. None before the first evaluation.
    pub ns: Mutex<Option<String>>,
    /// In a build, the page or process of the latest evaluation.
    pub runtime: Mutex<Option<String>>,
    running: Mutex<Option<Running>>,
}

#[derive(Clone)]
struct Running {
    cancel: CancellationToken,
    fate: watch::Receiver<Option<Fate>>,
}

#[derive(Clone, Default)]
pub(super) struct Lanes(Arc<Mutex<HashMap<Key, Arc<Lane>>>>);

/// The right to run code at a REPL as one agent. `interrupt` reaches whatever is run under it.
pub struct Turn {
    pub repl: Arc<Repl>,
    pub caller: Caller,
    /// The agent's name, with its `who`.
    pub label: String,
    pub(super) lane: Arc<Lane>,
    pub(super) session: OwnedMutexGuard<Opened>,
    pub(super) fate: watch::Sender<Option<Fate>>,
}

impl Drop for Turn {
    fn drop(&mut self) {
        *self.lane.running.lock() = None;
    }
}

impl Turn {
    /// The session's own namespace.
    pub fn ns(&self) -> String {
        self.lane.ns.lock().clone().unwrap_or_else(|| self.repl.home.clone())
    }
}

impl Lanes {
    /// Waits up to `patience` for the agent's earlier calls.
    pub async fn take(&self, repl: Arc<Repl>, caller: &Caller, who: Option<&str>, patience: Duration) -> Result<Turn> {
        let who = who.unwrap_or_default();
        ensure!(
            who.len() <= WHO_LIMIT && !who.contains(char::is_control),
            "`who` must be one line of at most {WHO_LIMIT} bytes"
        );
        let lane =
            self.lane(&caller.agent, Key { agent: caller.agent.id, who: who.to_owned(), repl: repl.name.clone() })?;
        let session = tokio::select! {
            biased;
            session = lane.session.clone().lock_owned() => session,
            () = caller.cancel.cancelled() => bail!("cancelled while waiting for your earlier call. Nothing was run."),
            () = tokio::time::sleep(patience) => bail!(
                "your session is still busy with an earlier call, so nothing was run. Wait, `interrupt` it, or pass another `who`."
            ),
        };
        let caller = Caller { cancel: caller.cancel.child_token(), ..caller.clone() };
        let (fate, told) = watch::channel(None);
        *lane.running.lock() = Some(Running { cancel: caller.cancel.clone(), fate: told });
        let label =
            if who.is_empty() { caller.agent.name().to_owned() } else { format!("{}/{who}", caller.agent.name()) };
        Ok(Turn { repl, caller, label, lane, session, fate })
    }

    fn lane(&self, agent: &Agent, key: Key) -> Result<Arc<Lane>> {
        let mut lanes = self.0.lock();
        if let Some(lane) = lanes.get(&key) {
            return Ok(lane.clone());
        }
        let held = lanes.keys().filter(|other| other.agent == key.agent).count();
        ensure!(
            held < SESSIONS_PER_AGENT,
            "this connection already has {SESSIONS_PER_AGENT} sessions; use a `who` again"
        );
        let (all, left, ending) = (self.clone(), agent.left.clone(), key.clone());
        tokio::spawn(async move {
            left.cancelled().await;
            all.0.lock().remove(&ending);
        });
        Ok(lanes.entry(key).or_default().clone())
    }

    pub fn ns(&self, agent: &Agent, repl: &Repl) -> String {
        let lane = self.0.lock().get(&Key { agent: agent.id, who: String::new(), repl: repl.name.clone() }).cloned();
        lane.and_then(|lane| lane.ns.lock().clone()).unwrap_or_else(|| repl.home.clone())
    }

    /// Interrupts what one agent runs, at the REPL named or at all of them.
    pub async fn interrupt(&self, agent: &Agent, who: Option<&str>, repl: Option<&str>) -> Vec<String> {
        let who = who.unwrap_or_default();
        let is_meant = |key: &Key| key.who == who || (who.is_empty() && key.who == TESTS);
        self.interrupt_where(|key| key.agent == agent.id && is_meant(key) && repl.is_none_or(|name| name == key.repl))
            .await
    }

    pub async fn interrupt_all(&self) -> Vec<String> {
        self.interrupt_where(|_| true).await
    }

    async fn interrupt_where(&self, wanted: impl Fn(&Key) -> bool) -> Vec<String> {
        let running: Vec<Running> = self
            .0
            .lock()
            .iter()
            .filter(|(key, _)| wanted(key))
            .filter_map(|(_, lane)| lane.running.lock().clone())
            .collect();
        running.iter().for_each(|call| call.cancel.cancel());
        let mut lines = Vec::new();
        for mut call in running {
            lines.push(match call.fate.wait_for(Option::is_some).await.ok().and_then(|fate| fate.clone()) {
                Some(fate) => format!("Interrupted. {fate}"),
                None => "The call ended before the interrupt reached it.".to_owned(),
            });
        }
        lines
    }

    /// Closes every session that is not in use.
    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
