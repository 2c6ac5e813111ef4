//! `pillion editor`: starts or joins the server, then carries the control protocol between it and stdio.

use super::options::Options;
use crate::ways::control::protocol::{Ending, Event};
use crate::ways::control::{self, Attached};
use anyhow::Result;
use std::io::Write;
use std::process::ExitCode;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// Start in `dev`, with --mode as the mode to go back to
    #[arg(long)]
    evaluation: bool,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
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
        let log = log.filter(|log| log.metadata().is_ok_and(|log| log.len() > 0));
        let hint = log.map_or_default(|log| format!(" {} may say why.", log.display()));
        fail(
            Ending::Crashed,
            format!("The Pillion server crashed or was killed.{hint} Start it again: agents reconnect by themselves."),
        )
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
