//! `pillion editor`: starts or joins the server, then carries the control protocol between it and stdio.

use super::options::Options;
use crate::ways::control::protocol::{Ending, Event};
use crate::ways::control::{self, Attached};
use crate::ways::desk;
use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// Start in `dev`, with --mode as the mode to go back to
    #[arg(long)]
    evaluation: bool,
    /// Serve a plugin in all of its projects, with or without their servers. DIR is the plugin's own state folder
    #[arg(long, value_name = "DIR", exclusive = true)]
    plugin: Option<PathBuf>,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        if let Some(home) = self.plugin {
            return desk::run(home).await.map(|()| ExitCode::SUCCESS);
        }
        let Attached { hello, stream, log } = match self.attach().await {
            Ok(attached) => attached,
            Err(error) => return fail(Ending::Failed, format!("Pillion could not start: {error:#}")),
        };
        std::io::stdout().write_all(&hello)?;
        let (events, mut requests) = tokio::io::split(stream);
        let mut has_left = false;
        let forward_requests = async {
            // A write fails when the server has gone, and then the events say how.
            has_left = tokio::io::copy(&mut tokio::io::stdin(), &mut requests).await.is_ok();
            let _ = requests.shutdown().await;
            tokio::time::sleep(pillion_relay::LINGER).await;
        };
        let said_goodbye = tokio::select! {
            () = forward_requests => false,
            said_goodbye = forward_events(events) => said_goodbye?,
        };
        if said_goodbye || has_left {
            return Ok(ExitCode::SUCCESS);
        }
        fail(Ending::Crashed, control::crash_words(log.as_deref()))
    }

    async fn attach(&self) -> Result<Attached> {
        let mut flags = self.options.flags();
        flags.extend(self.evaluation.then(|| "--evaluation".into()));
        control::attach(&self.options.place.workspace()?, &flags).await
    }
}

/// Copies whole lines to stdout. Returns whether the last was `stopped`.
async fn forward_events(events: impl AsyncRead + Unpin) -> Result<bool> {
    let (mut events, mut stdout, mut line) = (BufReader::new(events), tokio::io::stdout(), Vec::new());
    while events.read_until(b'\n', &mut line).await.is_ok() && line.ends_with(b"\n") {
        stdout.write_all(&line).await?;
        stdout.flush().await?;
        if matches!(serde_json::from_slice(&line), Ok(Event::Stopped { .. })) {
            return Ok(true);
        }
        line.clear();
    }
    Ok(false)
}

fn fail(reason: Ending, message: String) -> Result<ExitCode> {
    std::io::stdout().write_all(&Event::Stopped { reason, message }.line())?;
    Ok(ExitCode::FAILURE)
}
