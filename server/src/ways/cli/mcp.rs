//! `pillion mcp`: the tools straight on stdio, with no socket.

use super::options::{Options, agent_name};
use super::signals::asked_to_end;
use crate::workspace::mode::Steering;
use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let ending = asked_to_end()?;
        let (gate, name) = (self.options.open(Steering::Fixed)?, agent_name());
        tokio::select! {
            () = crate::ways::mcp::serve_stdio(gate.clone(), name.as_deref()) => {}
            () = ending.cancelled() => {}
        }
        gate.shut_down().await;
        Ok(ExitCode::SUCCESS)
    }
}
