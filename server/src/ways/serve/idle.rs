//! When a summoned server has no more to do.

use crate::tools::Gate;
use crate::ways::control::Hub;
use pillion_relay::rendezvous::Rendezvous;
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout};

const DEFAULT_LIMIT: Duration = Duration::from_secs(5 * 60);
/// For a caller that found this server just before it withdrew.
const LAST_CALLS: Duration = Duration::from_secs(1);
/// For a relay that does not leave when told to: it is suspended, or of an older version.
const DEAF_RELAY: Duration = Duration::from_secs(10);

/// Returns once there has been no agent, editor or call for some minutes.
pub async fn unused(hub: &Hub) {
    let seconds = std::env::var("PILLION_IDLE_SECONDS").ok().and_then(|text| text.parse::<u32>().ok());
    let limit = seconds.map_or(DEFAULT_LIMIT, |seconds| Duration::from_secs(seconds.max(1).into()));
    quiet(&hub.gate, limit, || *hub.editors.borrow() > 0 || has_agents(&hub.gate)).await;
}

/// Returns once a server that has withdrawn has answered its last call, or the person has stopped its successor.
pub async fn drained(gate: &Gate) {
    let place = Rendezvous::of(gate.services.workspace.root());
    let stopped = async {
        while !place.is_stopped() {
            sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::select! {
        () = quiet(gate, LAST_CALLS, || has_agents(gate)) => {}
        () = quiet(gate, DEAF_RELAY, || false) => {}
        () = stopped => {}
    }
}

fn has_agents(gate: &Gate) -> bool {
    !gate.services.agents.watch().borrow().is_empty()
}

/// Returns once no call has run, and `is_in_use` has been false, for the time of `limit`.
async fn quiet(gate: &Gate, limit: Duration, is_in_use: impl Fn() -> bool) {
    let (mut calls, mut since) = (gate.journal.subscribe(), Instant::now());
    while since.elapsed() < limit {
        let has_been_called = timeout(limit / 10, calls.recv()).await.is_ok();
        if has_been_called || gate.is_busy() || is_in_use() {
            since = Instant::now();
        }
    }
}
