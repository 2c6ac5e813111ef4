//! An open way to tools: the running server, this process, or other MCP servers.

use crate::features::listing::Listing;
use crate::tools::{Answer, Gate, WIND_UP};
use crate::ways::cli::signals::asked_to_end;
use crate::ways::control::Link;
use crate::ways::mcp::client::Servers;
use crate::workspace::agents::{Caller, Seat};
use anyhow::{Context, Result, bail};
use pillion_relay::rendezvous::Rendezvous;
use serde_json::{Map, Value};
use std::io::{IsTerminal, Write, stderr};
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

pub enum Way {
    /// Each call has a link of its own, so calls run at once and outlast a restart of the server.
    Server {
        place: Rendezvous,
        agent: String,
    },
    InProcess {
        gate: Arc<Gate>,
        seat: Seat,
    },
    Others(Servers),
}

pub struct Route {
    way: Way,
    interrupted: CancellationToken,
}

impl Route {
    pub fn new(way: Way) -> Result<Self> {
        Ok(Self { way, interrupted: asked_to_end()? })
    }

    /// Does `work`, then ends what was started for it. Ctrl-C interrupts its calls, which would otherwise run on.
    pub async fn work<T>(self, work: impl AsyncFnOnce(&Self) -> Result<T>) -> Result<T> {
        let done = work(&self).await;
        match self.way {
            Way::Server { .. } => {}
            Way::InProcess { gate, .. } => gate.shut_down().await,
            Way::Others(servers) => servers.close().await,
        }
        done
    }

    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.interrupted.run_until_cancelled(work).await.context("interrupted")?
    }

    /// The tools, and the fault of each server that gave none.
    pub async fn tools(&self) -> Result<(Vec<Listing>, Vec<anyhow::Error>)> {
        let listing = async {
            Ok(match &self.way {
                Way::Server { place, .. } => (Link::open(place).await?.tools().await?, Vec::new()),
                Way::InProcess { gate, .. } => (gate.list().await, Vec::new()),
                Way::Others(servers) => servers.tools().await,
            })
        };
        self.unless_interrupted(listing).await
    }

    pub async fn call(&self, tool: &str, input: Map<String, Value>) -> Result<Answer> {
        match &self.way {
            Way::Server { place, agent } => {
                let call = async { Link::open(place).await?.call(agent, tool, input.into(), show_progress).await };
                self.unless_interrupted(call).await
            }
            Way::InProcess { gate, seat } => {
                let (agent, cancel) = (seat.0.clone(), self.interrupted.clone());
                let caller = Caller { agent, cancel, on_progress: Some(Arc::new(show_progress)) };
                let out_of_patience = async {
                    self.interrupted.cancelled().await;
                    tokio::time::sleep(WIND_UP).await;
                };
                tokio::select! {
                    answer = gate.call(caller, tool, input.into()) => Ok(answer),
                    () = out_of_patience => bail!("interrupted"),
                }
            }
            Way::Others(servers) => self.unless_interrupted(servers.call(tool, input)).await,
        }
    }
}

fn show_progress(message: String) {
    if stderr().is_terminal() {
        let _ = writeln!(stderr(), "{message}");
    }
}
