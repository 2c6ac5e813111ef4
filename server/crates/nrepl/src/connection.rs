//! One TCP connection: sends requests, and routes each reply to the request that it answers.

use crate::bencode::{self, Decoder};
use crate::writer::Writer;
use crate::{Error, Reply, Request};
use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::net::tcp::OwnedReadHalf;
use tokio::sync::{mpsc, watch};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.host.contains(':') {
            write!(f, "[{}]:{}", self.host, self.port)
        } else {
            write!(f, "{}:{}", self.host, self.port)
        }
    }
}

/// Gets the replies that nobody waits for, such as output that comes after `done`.
pub type Stray = Arc<dyn Fn(Reply) + Send + Sync>;

struct Routes {
    waiting: Mutex<HashMap<String, mpsc::Sender<Reply>>>,
    /// Set once nothing more will come: with the fault, if the server sent garbage.
    ended: watch::Sender<Option<Option<bencode::Error>>>,
    stray: Stray,
}

impl Routes {
    fn waiting(&self) -> MutexGuard<'_, HashMap<String, mpsc::Sender<Reply>>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn end(&self, fault: Option<bencode::Error>) {
        self.ended.send_replace(Some(fault));
        self.waiting().clear();
    }

    fn error(&self) -> Error {
        self.ended.borrow().clone().flatten().map_or(Error::Closed, Error::Garbage)
    }

    async fn read(&self, mut socket: OwnedReadHalf, writer: Weak<WriterSlot>) -> Result<(), bencode::Error> {
        let (mut decoder, mut buffer) = (Decoder::default(), Vec::with_capacity(16 * 1024));
        while let Ok(1..) = socket.read_buf(&mut buffer).await {
            // nREPL writes `value` and `done` apart with Nagle on, so a delayed ACK holds `done` for 44 ms.
            // The option wears off, hence after every read.
            #[cfg(target_os = "linux")]
            let _ = socket.as_ref().set_quickack(true);
            let mut input = &buffer[..];
            while let Some(message) = decoder.next(&mut input)? {
                self.deliver(Reply(message)).await;
            }
            buffer.clear();
            if !self.waiting().is_empty()
                && let Some(slot) = writer.upgrade()
                && let Ok(Some(writer)) = slot.try_lock().as_deref_mut()
            {
                writer.nudge();
            }
        }
        Ok(())
    }

    /// Waits while the receiver is behind, which holds a flood back at its source.
    async fn deliver(&self, reply: Reply) {
        let id = reply.text("id").unwrap_or_default();
        let route = if reply.has("done") { self.waiting().remove(id) } else { self.waiting().get(id).cloned() };
        match route {
            Some(route) => route.send(reply).await.unwrap_or_else(|unsent| (self.stray)(unsent.0)),
            None => (self.stray)(reply),
        }
    }
}

/// Empty after a write that was cut short, since half a message cannot be taken back.
type WriterSlot = tokio::sync::Mutex<Option<Writer>>;

pub struct Connection {
    writer: Arc<WriterSlot>,
    routes: Arc<Routes>,
    reader: tokio::task::AbortHandle,
    /// Makes ids unique across connections and processes.
    prefix: u64,
    sent: AtomicU64,
}

impl Connection {
    pub async fn open(address: &Address, stray: Stray) -> Result<Self, Error> {
        let socket = TcpStream::connect((address.host.as_str(), address.port)).await.map_err(Error::Connect)?;
        socket.set_nodelay(true).map_err(Error::Connect)?;
        let (reader, writer) = socket.into_split();
        let routes = Arc::new(Routes { waiting: Mutex::default(), ended: watch::Sender::new(None), stray });
        let writer = Arc::new(WriterSlot::new(Some(Writer::new(writer))));
        let (reading, slot) = (routes.clone(), Arc::downgrade(&writer));
        let reader = tokio::spawn(async move { reading.end(reading.read(reader, slot).await.err()) }).abort_handle();
        let prefix = RandomState::new().hash_one(());
        Ok(Self { writer, routes, reader, prefix, sent: AtomicU64::new(0) })
    }

    /// For a server that holds each reply back until the one before is acknowledged: acknowledges them at once, on any
    /// system and through port forwarders. The server must take a request that arrives in pieces.
    pub async fn nudge_from_now_on(&self) {
        self.writer.lock().await.iter_mut().for_each(|writer| writer.nudges = true);
    }

    pub fn is_open(&self) -> bool {
        self.routes.ended.borrow().is_none() && self.writer.try_lock().map_or(true, |writer| writer.is_some())
    }

    /// Resolves once the connection has ended or was dropped.
    pub fn closed(&self) -> impl Future<Output = ()> + use<> {
        let mut ended = self.routes.ended.subscribe();
        async move { drop(ended.wait_for(Option::is_some).await) }
    }

    fn prepare(&self, request: Request) -> (Vec<u8>, Exchange) {
        let id = format!("{:x}-{}", self.prefix, self.sent.fetch_add(1, Ordering::Relaxed));
        let (sender, replies) = mpsc::channel(8);
        let mut waiting = self.routes.waiting();
        if self.routes.ended.borrow().is_none() {
            waiting.insert(id.clone(), sender);
        }
        (request.with("id", id.as_str()).encode(), Exchange { id, replies, routes: self.routes.clone() })
    }

    pub async fn send(&self, request: Request) -> Result<Exchange, Error> {
        let (bytes, exchange) = self.prepare(request);
        let mut slot = self.writer.lock().await;
        let mut writer = slot.take().ok_or(Error::Closed)?;
        writer.send(bytes).await.map_err(|_| self.routes.error())?;
        *slot = Some(writer);
        Ok(exchange)
    }

    /// Sends a short last request if that needs no waiting.
    pub(crate) fn send_now(&self, request: Request) -> Option<Exchange> {
        let (bytes, exchange) = self.prepare(request);
        self.writer.try_lock().ok()?.as_mut()?.send_now(bytes).ok().map(|_| exchange)
    }

    /// The first reply that has `key`, of a request whose other replies do not matter.
    pub async fn ask(&self, request: Request, key: &'static str) -> Result<Option<Reply>, Error> {
        let (mut exchange, mut found) = (self.send(request).await?, None);
        loop {
            let reply = exchange.next().await?;
            let done = reply.has("done");
            found = found.or(reply.0.get(key).is_some().then_some(reply));
            if done {
                return Ok(found);
            }
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.reader.abort();
        self.routes.end(None);
    }
}

/// The replies to one request, up to the one that says `done`.
pub struct Exchange {
    pub id: String,
    replies: mpsc::Receiver<Reply>,
    routes: Arc<Routes>,
}

impl Exchange {
    /// Cancel-safe.
    pub async fn next(&mut self) -> Result<Reply, Error> {
        self.replies.recv().await.ok_or_else(|| self.routes.error())
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.routes.waiting().remove(&self.id);
        // What came and was not read is not lost.
        while let Ok(reply) = self.replies.try_recv() {
            (self.routes.stray)(reply);
        }
    }
}
