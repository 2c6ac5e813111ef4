//! MCP on a stream of lines, for one agent.
//!
//! rmcp's own stream transport skips a line that it cannot parse, and keeps reading from a client that has stopped
//! reading its answers. This one answers every line, and lets such a client wait.

use super::handler::Handler;
use crate::tools::{Gate, WIND_UP};
use pillion_relay::framing::{Id, Message, Screen, Screened, code, error_line, json_line};
use rmcp::model::{CallToolRequest, ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

/// How many unread answers a client may have before no more of its requests are read.
const BACKLOG: usize = 1024;

/// Serves one agent until its stream ends. `name`, when given, wins over the client's own.
/// When `giving_way` fires, the agent's relay is told.
pub async fn serve<R, W>(gate: Arc<Gate>, name: Option<&str>, reader: R, writer: W, giving_way: CancellationToken)
where
    R: AsyncRead + Send + Unpin + 'static,
    W: AsyncWrite + Unpin,
{
    serve_lingering(gate, name, reader, writer, Duration::ZERO, giving_way).await;
}

/// Like the relay, this gives a script that pipes its requests in a moment to get the answers.
pub async fn serve_stdio(gate: Arc<Gate>, name: Option<&str>) {
    let (reader, writer) = rmcp::transport::io::stdio_pipes();
    serve_lingering(gate, name, reader, writer, pillion_relay::LINGER, CancellationToken::new()).await;
}

async fn serve_lingering<R, W>(
    gate: Arc<Gate>,
    name: Option<&str>,
    reader: R,
    mut writer: W,
    linger: Duration,
    giving_way: CancellationToken,
) where
    R: AsyncRead + Send + Unpin + 'static,
    W: AsyncWrite + Unpin,
{
    let seat = gate.services.agents.join(name);
    let handler = Handler { gate, agent: seat.0.clone() };
    let (ended, stop) = (CancellationToken::new(), CancellationToken::new());
    let (outbox, mut lines) = mpsc::channel::<Vec<u8>>(BACKLOG);
    let (reader, screen, inbox) = (BufReader::new(reader), Screen::default(), VecDeque::new());
    let notices = outbox.downgrade();
    let transport = Screening { reader, screen, inbox, outbox, ended: ended.clone() };

    let answer = async {
        if let Ok(running) = handler.serve_with_ct(transport, stop.clone()).await {
            let _ = running.waiting().await;
        }
    };
    let write = async {
        while let Some(line) = lines.recv().await {
            if writer.write_all(&line).await.is_err() || writer.flush().await.is_err() {
                break;
            }
        }
        drop(lines);
        ended.cancel();
    };
    let leave = async {
        ended.cancelled().await;
        tokio::time::sleep(linger).await;
        drop(seat);
        stop.cancel();
        tokio::time::sleep(WIND_UP).await;
    };
    let tell = async {
        giving_way.cancelled().await;
        let notice = json_line(&serde_json::json!({"jsonrpc": "2.0", "method": pillion_relay::GIVING_WAY}));
        notices.upgrade()?.send(notice).await.ok()?;
        None
    };
    tokio::select! {
        _ = futures::future::join(answer, write) => {}
        () = leave => {}
        Some(never) = tell => never,
    }
}

/// A call is built from what the screen has parsed. rmcp would read the line again, as each kind of message in turn.
fn parse(message: Message) -> serde_json::Result<ClientJsonRpcMessage> {
    let call = || {
        let id = match message.id.filter(|_| message.method.as_deref() == Some("tools/call"))? {
            Id::Number(number) => RequestId::Number(number),
            Id::Text(text) => RequestId::String(text.into()),
        };
        let mut request = CallToolRequest::new(serde_json::from_value(message.body).ok()?);
        if let Some(meta) = request.params.meta.take() {
            request.extensions.insert(meta);
        }
        Some(ClientJsonRpcMessage::request(request.into(), id))
    };
    call().map_or_else(|| serde_json::from_slice(&message.line), Ok)
}

struct Screening<R> {
    reader: BufReader<R>,
    screen: Screen,
    inbox: VecDeque<Screened>,
    outbox: mpsc::Sender<Vec<u8>>,
    ended: CancellationToken,
}

impl<R: AsyncRead + Send + Unpin> Transport<RoleServer> for Screening<R> {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let outbox = self.outbox.clone();
        async move {
            let mut line = serde_json::to_vec(&message)?;
            line.push(b'\n');
            outbox.send(line).await.map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
    }

    /// rmcp drops this future at any await, so nothing is held across one.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let room = self.outbox.reserve().await.ok()?;
            match self.inbox.pop_front() {
                Some(Screened::Refused(error)) => room.send(error),
                // We ask clients nothing, and a stray response before the handshake would end the connection.
                Some(Screened::Good(message)) if message.method.is_none() => {}
                Some(Screened::Good(message)) => match (message.id.clone(), parse(message)) {
                    (_, Ok(request @ ClientJsonRpcMessage::Request(_))) => return Some(request),
                    (None, Ok(notification)) => return Some(notification),
                    (None, Err(_)) => {}
                    (id, _) => room.send(error_line(id.as_ref(), code::INVALID_PARAMS, "The params are not MCP's.")),
                },
                None if self.ended.is_cancelled() => return None,
                None => {
                    drop(room);
                    let bytes = self.reader.fill_buf().await.unwrap_or_default();
                    let count = bytes.len();
                    self.inbox.extend(self.screen.push(bytes));
                    self.reader.consume(count);
                    if count == 0 {
                        self.inbox.extend(self.screen.finish());
                        self.ended.cancel();
                    }
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
