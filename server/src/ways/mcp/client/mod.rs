//! A client for other MCP servers: several at once, each started or reached when first needed.

mod address;
mod connection;
mod content;
mod fault;
mod names;
mod servers_file;

pub use address::Address;
pub use servers_file::read as read_servers_file;

use crate::features::listing::Listing;
use crate::text::shorten;
use crate::tools::Answer;
use anyhow::{Context, Result, anyhow, bail};
use connection::Connection;
use futures::future::join_all;
use serde_json::{Map, Value};
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Mutex;

/// A server that the person named.
pub struct Named {
    /// What its tools' names start with. None for a lone server.
    pub name: Option<String>,
    pub address: Address,
}

pub struct Servers(Vec<Server>);

struct Server {
    named: Named,
    client_name: String,
    /// What a handshake, a list or a call may take.
    timeout: Duration,
    connection: Mutex<Option<Arc<Connection>>>,
}

impl Servers {
    pub fn new(named: Vec<Named>, client_name: &str, timeout: Duration) -> Self {
        let server =
            |named| Server { named, client_name: client_name.to_owned(), timeout, connection: Mutex::default() };
        Self(named.into_iter().map(server).collect())
    }

    /// The tools of the servers that answer, and the fault of each that does not.
    pub async fn tools(&self) -> (Vec<Listing>, Vec<anyhow::Error>) {
        let (mut tools, mut faults) = (Vec::new(), Vec::new());
        for (server, connected) in self.0.iter().zip(join_all(self.0.iter().map(Server::connect)).await) {
            let renamed = |tool: Listing| Listing { name: server.offer(&tool.name), ..tool };
            match connected {
                Ok(connection) => tools.extend(connection.tools().into_iter().map(renamed)),
                Err(fault) => faults.push(fault),
            }
        }
        let mut taken = HashSet::new();
        tools.retain(|tool| taken.insert(tool.name.clone()));
        (tools, faults)
    }

    /// Calls a tool by the name that [`Self::tools`] gives it. Dropping the future cancels the call.
    pub async fn call(&self, name: &str, input: Map<String, Value>) -> Result<Answer> {
        let mut offered = Vec::new();
        for server in self.0.iter().filter(|server| names::may_offer(server.named.name.as_deref(), name)) {
            let connection = server.connect().await?;
            let is_meant = |own: &str| server.offer(own) == name || (server.named.name.is_none() && own == name);
            if connection.find(is_meant).is_none() {
                // It may have been defined since.
                server.within(connection.list()).await?;
            }
            match connection.find(is_meant) {
                Some(own) => return server.within(connection.call(own, input)).await,
                None => offered.extend(connection.tools().iter().map(|tool| server.offer(&tool.name))),
            }
        }
        if offered.is_empty() {
            let servers = self.0.iter().filter_map(|server| server.named.name.as_deref());
            offered.extend(servers.map(|server| names::prefix(server) + "..."));
        }
        bail!("there is no tool `{}`. The tools: {}", shorten(name, 80), shorten(&offered.join(", "), 4000))
    }

    /// Ends the sessions, and the programs that were started.
    pub async fn close(self) {
        let open = self.0.into_iter().filter_map(|server| Arc::into_inner(server.connection.into_inner()?));
        join_all(open.map(Connection::close)).await;
    }
}

impl Server {
    fn offer(&self, tool: &str) -> String {
        names::offered(self.named.name.as_deref(), tool)
    }

    /// Opens the connection anew if the last has ended.
    async fn connect(&self) -> Result<Arc<Connection>> {
        // Waiting for the lock is timed too, or each of a message's calls would sit out a silent server in turn.
        self.within(async {
            let mut slot = self.connection.lock().await;
            if let Some(connection) = slot.as_ref().filter(|connection| connection.is_open()) {
                return Ok(connection.clone());
            }
            let connection = Connection::open(&self.named.address, &self.client_name).await?;
            Ok(slot.insert(Arc::new(connection)).clone())
        })
        .await
    }

    /// Bounds `work` in time, and words its failure for a reader who may be a model.
    async fn within<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let seconds = self.timeout.as_secs_f64();
        let late =
            |_| Err(anyhow!("no answer within {seconds} s, so the request was cancelled. Its outcome is unknown."));
        let done = tokio::time::timeout(self.timeout, work).await.unwrap_or_else(late);
        let label = || self.named.name.clone().unwrap_or_else(|| self.named.address.label());
        done.map_err(|error| anyhow!(shorten(&self.named.address.redact(format!("{error:#}")), 2000)))
            .with_context(|| format!("the server `{}`", label()))
    }
}
