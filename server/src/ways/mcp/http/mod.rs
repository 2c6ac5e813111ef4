//! MCP over Streamable HTTP: the listener, and the limits on its connections.

mod door;
mod exchange;
mod flags;
mod sessions;
#[cfg(test)]
mod tests;
mod token;

pub use flags::Flags;

use crate::tools::Gate;
use crate::workspace::Workspace;
use anyhow::{Context, Result, ensure};
use door::Door;
use exchange::{Pass, Site};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use std::collections::VecDeque;
use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;
use token::Token;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};

const PATH: &str = "/mcp";
/// Past this many connections that have shown no token the oldest is dropped, so that strangers lock nobody out.
const UNPROVEN_LIMIT: usize = 128;
/// How long a connection may go without a request.
const IDLE_LIMIT: Duration = Duration::from_secs(120);
const HEAD_LIMIT: usize = 64 * 1024;

pub struct Endpoint {
    listener: TcpListener,
    address: SocketAddr,
    door: Door,
}

impl Endpoint {
    /// None without `--http`.
    pub async fn bind(flags: Flags, workspace: &Workspace) -> Result<Option<Self>> {
        let Some(wanted) = flags.http else { return Ok(None) };
        let is_remote = !wanted.ip().is_loopback();
        ensure!(
            !is_remote || flags.allow_remote,
            "other machines can reach {}, and the token and all code would cross the network unencrypted. \
             Add --allow-remote if that is what you want.",
            wanted.ip()
        );
        let token = Token::obtain(workspace)?;
        let listener = TcpListener::bind(wanted).await.with_context(|| format!("cannot listen on {wanted}"))?;
        let door = Door { token, is_remote, hosts: flags.allow_host, origins: flags.allow_origin };
        Ok(Some(Self { address: listener.local_addr()?, listener, door }))
    }

    pub fn url(&self) -> String {
        format!("http://{}{PATH}", self.address)
    }

    /// Never returns. Dropping it ends every connection and session.
    pub async fn accept<T>(self, gate: Arc<Gate>) -> T {
        let (site, _ending) = Site::open(gate, self.door);
        let mut connections = JoinSet::new();
        let mut unproven = VecDeque::<(Weak<Pass>, AbortHandle)>::new();
        loop {
            tokio::select! {
                Some(_) = connections.join_next() => {}
                accepted = self.listener.accept() => match accepted {
                    Ok((stream, _)) => {
                        unproven.retain(|(pass, _)| pass.upgrade().is_some_and(|pass| pass.get().is_none()));
                        if unproven.len() >= UNPROVEN_LIMIT && let Some((_, oldest)) = unproven.pop_front() {
                            oldest.abort();
                        }
                        let pass = Arc::default();
                        unproven.push_back((Arc::downgrade(&pass), connections.spawn(converse(stream, site.clone(), pass))));
                        // Its request may be there already: a burst must not push it out unread.
                        tokio::task::yield_now().await;
                    }
                    // Out of descriptors, most likely, until somebody leaves.
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                },
            }
        }
    }
}

async fn converse(stream: TcpStream, site: Arc<Site>, pass: Arc<Pass>) {
    let _ = stream.set_nodelay(true);
    let service = service_fn(|request| async { Ok::<_, !>(site.answer(request, &pass).await) });
    let _ = protocol(IDLE_LIMIT).serve_connection(TokioIo::new(stream), service).await;
}

fn protocol(idle_limit: Duration) -> http1::Builder {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(idle_limit).max_buf_size(HEAD_LIMIT);
    http
}

/// What the person is told. It never holds the token.
impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "MCP over HTTP is at {} and its bearer token is in {}", self.url(), self.door.token)
    }
}
