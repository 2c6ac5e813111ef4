//! A command's end of the control socket.

use super::protocol::{Event, Request, Survey};
use super::socket::{self, Stream};
use crate::features::listing::Listing;
use crate::tools::Answer;
use anyhow::{Context, Result, anyhow, bail};
use pillion_relay::framing::json_line;
use pillion_relay::rendezvous::{Absent, Record, Rendezvous};
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

/// How long a server has for anything but a tool call.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Link {
    pub record: Record,
    pub(super) stream: BufReader<Stream>,
}

impl Link {
    pub async fn open(place: &Rendezvous) -> Result<Self> {
        let record = place.read().map_err(|absent| match absent {
            Absent::NotRunning => anyhow!(
                "no server is running for {}. Start one from your editor, or with `pillion start` or `pillion serve`.",
                place.workspace().display()
            ),
            Absent::Untrusted { .. } => absent.into(),
        })?;
        let stream = socket::connect(&record.control)
            .await
            .with_context(|| format!("cannot reach the server (process {}) at {}", record.pid, record.control))?;
        Ok(Self { record, stream: BufReader::new(stream) })
    }

    pub async fn status(&mut self, refresh: bool) -> Result<Survey> {
        Ok(Survey::deserialize(self.ask(&Request::Status { refresh }).await?)?)
    }

    pub async fn tools(&mut self) -> Result<Vec<Listing>> {
        Ok(Vec::deserialize(&self.ask(&Request::Tools {}).await?["tools"])?)
    }

    /// Dropping the link interrupts the call.
    pub async fn call(&mut self, agent: &str, tool: &str, arguments: Value, on_progress: fn(String)) -> Result<Answer> {
        self.send(&Request::Call { tool: tool.to_owned(), arguments, agent: Some(agent.to_owned()) }).await?;
        let mut result = self.reply(on_progress).await?;
        let (text, structured) = (String::deserialize(&result["text"])?, result["structured"].take());
        Ok(Answer { text, is_error: result["is_error"] == true, structured: Some(structured).filter(Value::is_object) })
    }

    /// Whether the server agrees to let another take its place.
    pub async fn gives_way(&mut self) -> bool {
        self.record.is_summoned && self.ask(&Request::GiveWay {}).await.is_ok()
    }

    /// Returns once the server's process has ended, which is what closes the socket.
    pub async fn stop(mut self) -> Result<()> {
        self.ask(&Request::Stop {}).await?;
        let closed = tokio::time::timeout(PATIENCE, self.stream.read_to_end(&mut Vec::new())).await.is_ok();
        if closed { Ok(()) } else { Err(self.silent()) }
    }

    /// The result of a request that takes no time.
    pub async fn ask(&mut self, request: &Request) -> Result<Value> {
        self.send(request).await?;
        tokio::time::timeout(PATIENCE, self.reply(drop)).await.map_err(|_| self.silent())?
    }

    /// The result of a request, however long it takes.
    pub async fn wait_for(&mut self, request: &Request) -> Result<Value> {
        self.send(request).await?;
        self.reply(drop).await
    }

    pub(super) async fn send(&mut self, request: &Request) -> Result<()> {
        let mut request = serde_json::to_value(request)?;
        request["id"] = json!(1);
        self.stream.write_all(&json_line(&request)).await.map_err(|_| lost())
    }

    async fn reply(&mut self, on_progress: fn(String)) -> Result<Value> {
        loop {
            let mut message: Value = serde_json::from_slice(&self.line().await?)?;
            match (Event::deserialize(&message), message["error"].as_str()) {
                (Ok(Event::Progress { message, .. }), _) => on_progress(message),
                (Ok(_), _) => return Err(lost()),
                (_, Some(error)) => bail!("{error}"),
                (_, None) => return Ok(message["result"].take()),
            }
        }
    }

    async fn line(&mut self) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        let _ = self.stream.read_until(b'\n', &mut line).await;
        if line.ends_with(b"\n") { Ok(line) } else { Err(lost()) }
    }

    pub(super) async fn line_soon(&mut self) -> Result<Vec<u8>> {
        tokio::time::timeout(PATIENCE, self.line()).await.map_err(|_| self.silent())?
    }

    fn silent(&self) -> anyhow::Error {
        anyhow!("the server (process {}) does not answer. It may be suspended: resume it or end it.", self.record.pid)
    }
}

fn lost() -> anyhow::Error {
    anyhow!("the server stopped before it answered, so the outcome is unknown")
}
