//! Who is calling: the agents of this server, and what one call knows of its caller.

use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// How long an agent without a connection keeps its REPL sessions after its last call.
const IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);
const NAME_LIMIT: usize = 80;

pub struct Agent {
    pub id: u64,
    name: OnceLock<String>,
    /// Fires when the agent has gone, which ends its calls and closes its REPL sessions.
    pub left: CancellationToken,
    list: watch::Sender<Vec<Arc<Agent>>>,
}

impl Agent {
    fn new(list: watch::Sender<Vec<Arc<Agent>>>) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { id, name: OnceLock::new(), left: CancellationToken::new(), list })
    }

    pub fn name(&self) -> &str {
        self.name.get().map_or("agent", String::as_str)
    }

    pub fn is_named(&self) -> bool {
        self.name.get().is_some()
    }

    /// The first name given holds, so that `PILLION_AGENT` wins over the client's own.
    pub fn introduce(&self, name: &str) {
        let name: String = name.trim().chars().filter(|c| !c.is_control()).take(NAME_LIMIT).collect();
        if !name.is_empty() && self.name.set(name).is_ok() {
            self.list.send_modify(|_| ());
        }
    }
}

/// A connected agent's place. Dropping it is leaving.
pub struct Seat(pub Arc<Agent>);

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.left.cancel();
        self.0.list.send_modify(|agents| agents.retain(|agent| agent.id != self.0.id));
    }
}

type Lasting = HashMap<String, (Arc<Agent>, Instant)>;

#[derive(Default)]
pub struct Agents {
    connected: watch::Sender<Vec<Arc<Agent>>>,
    lasting: Arc<Mutex<Lasting>>,
}

impl Agents {
    /// An agent that lives as long as its connection.
    pub fn join(&self, name: Option<&str>) -> Seat {
        let agent = Agent::new(self.connected.clone());
        agent.introduce(name.unwrap_or_default());
        self.connected.send_modify(|agents| agents.push(agent.clone()));
        Seat(agent)
    }

    /// An agent that goes by its name, for callers with no lasting connection. It leaves when idle.
    pub fn by_name(&self, name: &str) -> Arc<Agent> {
        let mut lasting = self.lasting.lock();
        let (agent, used) = lasting.entry(name.to_owned()).or_insert_with(|| {
            let agent = Agent::new(watch::Sender::default());
            agent.introduce(name);
            tokio::spawn(leave_when_idle(self.lasting.clone(), name.to_owned()));
            (agent, Instant::now())
        });
        *used = Instant::now();
        agent.clone()
    }

    /// The connected agents, now and at each change.
    pub fn watch(&self) -> watch::Receiver<Vec<Arc<Agent>>> {
        self.connected.subscribe()
    }
}

async fn leave_when_idle(lasting: Arc<Mutex<Lasting>>, name: String) {
    let mut wait = IDLE_LIMIT;
    loop {
        tokio::time::sleep(wait).await;
        let mut lasting = lasting.lock();
        let Some((agent, used)) = lasting.get(&name) else { return };
        // Whoever else holds the agent is a call that is still running.
        wait = if Arc::strong_count(agent) > 1 { IDLE_LIMIT } else { IDLE_LIMIT.saturating_sub(used.elapsed()) };
        if wait.is_zero() {
            agent.left.cancel();
            lasting.remove(&name);
            return;
        }
    }
}

pub type Progress = Arc<dyn Fn(String) + Send + Sync>;

/// One call's link to whoever made it.
#[derive(Clone)]
pub struct Caller {
    pub agent: Arc<Agent>,
    /// Fires when the call should end: the caller cancelled or left, or the mode now forbids it.
    pub cancel: CancellationToken,
    pub on_progress: Option<Progress>,
}

impl Caller {
    pub fn progress(&self, message: impl Into<String>) {
        if let Some(report) = &self.on_progress {
            report(message.into());
        }
    }
}
