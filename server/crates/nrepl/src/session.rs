//! An nREPL session. Each has a connection to itself, because some servers keep state by connection.

use crate::{Connection, Error, Exchange, Request};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use tokio::sync::watch;

/// How long the connection stays for the answer to `close`, so that the server logs no broken pipe.
const LINGER: Duration = Duration::from_secs(2);

/// Has a receiver for each `close` that awaits its answer.
static CLOSING: LazyLock<watch::Sender<()>> = LazyLock::new(watch::Sender::default);

/// Resolves once the servers have answered every `close` so far. A process waits for this before it exits.
pub async fn sessions_closed() {
    CLOSING.closed().await;
}

/// Sessions outlive their connection on the server, so dropping this closes it there too.
pub struct Session {
    connection: Arc<Connection>,
    id: String,
    open: bool,
}

impl Session {
    pub async fn open(connection: Connection) -> Result<Self, Error> {
        Self::clone_on(Arc::new(connection), None).await
    }

    /// A new session with this one's bindings, which code still running in this one cannot touch.
    pub async fn copy(&self) -> Result<Self, Error> {
        Self::clone_on(self.connection.clone(), Some(&self.id)).await
    }

    async fn clone_on(connection: Arc<Connection>, original: Option<&str>) -> Result<Self, Error> {
        let reply = connection.ask(Request::new("clone").with_some("session", original), "new-session").await?;
        let id = reply.as_ref().and_then(|reply| reply.text("new-session")).ok_or(Error::Unexpected("clone"))?;
        Ok(Self { id: id.to_owned(), connection, open: true })
    }

    /// Whether the server at the end of `other` has this session, and so is the same process. For JVM servers.
    pub async fn is_known_to(&self, other: &Self) -> Result<bool, Error> {
        let request = Request::new("ls-sessions").with("session", self.id.as_str());
        Ok(!other.connection.send(request).await?.next().await?.has("unknown-session"))
    }

    pub fn is_open(&self) -> bool {
        self.open && self.connection.is_open()
    }

    /// Resolves once the connection has ended.
    pub fn disconnected(&self) -> impl Future<Output = ()> + use<> {
        self.connection.closed()
    }

    pub async fn send(&self, request: Request) -> Result<Exchange, Error> {
        self.connection.send(request.with("session", self.id.as_str())).await
    }

    /// Closes it on the server, which interrupts what it runs, without waiting for the answer.
    pub fn close(&mut self) {
        if !std::mem::take(&mut self.open) {
            return;
        }
        let closing = self.connection.send_now(Request::new("close").with("session", self.id.as_str()));
        if let (Some(mut closing), Ok(runtime)) = (closing, tokio::runtime::Handle::try_current()) {
            let (connection, pending) = (self.connection.clone(), CLOSING.subscribe());
            runtime.spawn(async move {
                let _ = tokio::time::timeout(LINGER, closing.next()).await;
                drop((connection, pending));
            });
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close();
    }
}
