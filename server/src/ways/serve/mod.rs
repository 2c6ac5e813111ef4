//! The life of a workspace's one server: claim the workspace, listen, publish where, and clean up.

mod admission;
mod idle;
mod presence;
mod summon;

use crate::tools::Gate;
use crate::ways::control::{self, Hub};
use crate::ways::mcp::http::Endpoint;
use anyhow::{Context, Result};
use pillion_relay::proof::Secret;
use pillion_relay::rendezvous::{PortFile, Record, Rendezvous};
pub use presence::Presence;
use std::net::Ipv4Addr;
use std::sync::Arc;
pub use summon::summon;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub struct Server {
    pub hub: Arc<Hub>,
    pub port_file: PortFile,
    pub http: Option<Endpoint>,
    presence: Presence,
    record: Record,
    agents: TcpListener,
    people: control::Listener,
}

impl Server {
    /// Listens, and writes the files by which the server is found.
    pub async fn start(mut presence: Presence, gate: Arc<Gate>, http: Option<Endpoint>) -> Result<Self> {
        let agents = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on 127.0.0.1")?;
        let people = control::Listener::bind(&gate.services.workspace)?;
        let record = Record {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            pid: std::process::id(),
            port: agents.local_addr()?.port(),
            secret: Secret::generate()?,
            control: people.address().to_owned(),
            is_summoned: presence.is_summoned,
        };
        let port_file = presence.publish(&record)?;
        let hub = Hub::new(gate, &record, http.as_ref().map(Endpoint::url));
        Ok(Self { hub, port_file, http, presence, record, agents, people })
    }

    /// Serves until it is stopped, or `ending` comes. Returns why, in words.
    pub async fn run(self, ending: impl Future<Output = String>) -> String {
        let Self { hub, http, presence, record, agents, people, .. } = self;
        let (place, mut presence) = (Rendezvous::of(hub.gate.services.workspace.root()), Some(presence));
        let withdrawn = CancellationToken::new();
        let over_http = async { Some(Box::pin(http?.accept(hub.gate.clone())).await) };
        let asked_to_stop = async {
            hub.stop.cancelled().await;
            // Before the relays lose this server, and would start another.
            if let Err(error) = place.mark_stop() {
                log::warn!("an agent's call may start the server again: {error}");
            }
            "it was asked to".to_owned()
        };
        let reason = tokio::select! {
            never = admission::accept(agents, &record.secret, &hub.gate, &withdrawn) => never,
            Some(never) = over_http => never,
            never = hub.accept(people) => never,
            reason = asked_to_stop => reason,
            Some(reason) = hold(&hub, &record, &mut presence, &withdrawn) => reason,
            reason = ending => reason,
        };
        hub.stop.cancel();
        presence.iter_mut().for_each(Presence::withdraw);
        hub.gate.shut_down().await;
        // Whoever hears that the server has stopped may start the next at once.
        drop(presence);
        let message = format!("Pillion stopped, because {reason}.");
        hub.say_goodbye(&message).await;
        message
    }
}

/// Holds the workspace for as long as it can and should. A summoned server lets go of it first, so that the next can
/// start at once, and then answers the calls that it has.
async fn hold(
    hub: &Hub,
    record: &Record,
    presence: &mut Option<Presence>,
    withdrawn: &CancellationToken,
) -> Option<String> {
    let reason = tokio::select! {
        trouble = presence.as_mut()?.keep(record) => return Some(format!("{trouble:#}")),
        () = hub.giving_way.cancelled() => "another took its place",
        () = idle::unused(hub), if hub.is_summoned => "it was idle",
    };
    hub.giving_way.cancel();
    *presence = None;
    // Only now, or a relay could find this server again.
    withdrawn.cancel();
    idle::drained(&hub.gate).await;
    Some(reason.to_owned())
}
