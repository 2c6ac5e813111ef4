//! The life of a workspace's one server: claim the workspace, listen, publish where, and clean up.

mod admission;
mod presence;

use crate::tools::Gate;
use crate::ways::control::{self, Hub};
use crate::ways::mcp::http::Endpoint;
use anyhow::{Context, Result};
use pillion_relay::proof::Secret;
use pillion_relay::rendezvous::{PortFile, Record};
pub use presence::Presence;
use std::net::Ipv4Addr;
use std::sync::Arc;
use tokio::net::TcpListener;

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
        };
        let port_file = presence.publish(&record)?;
        let hub = Hub::new(gate, record.port, http.as_ref().map(Endpoint::url));
        Ok(Self { hub, port_file, http, presence, record, agents, people })
    }

    /// Serves until it is stopped, or `ending` comes. Returns why, in words.
    pub async fn run(self, ending: impl Future<Output = String>) -> String {
        let Self { hub, http, mut presence, record, agents, people, .. } = self;
        let over_http = async { Some(Box::pin(http?.accept(hub.gate.clone())).await) };
        let reason = tokio::select! {
            never = admission::accept(agents, &record.secret, &hub.gate) => never,
            Some(never) = over_http => never,
            never = hub.accept(people) => never,
            () = hub.stop.cancelled() => "it was asked to".to_owned(),
            trouble = presence.keep(&record) => format!("{trouble:#}"),
            reason = ending => reason,
        };
        hub.stop.cancel();
        presence.withdraw();
        hub.gate.shut_down().await;
        // Whoever hears that the server has stopped may start the next at once.
        drop(presence);
        let message = format!("Pillion stopped, because {reason}.");
        hub.say_goodbye(&message).await;
        message
    }
}
