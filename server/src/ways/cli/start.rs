//! `pillion start`: a server in the background, for a person or for a relay.

use super::options::Place;
use crate::ways::control::Link;
use crate::ways::serve::summon;
use crate::workspace::Workspace;
use anyhow::{Context, Result};
use pillion_relay::rendezvous::Rendezvous;
use pillion_relay::summon::Summoned;
use std::io::{Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    place: Place,
    /// Started by `relay`: heed a person's stop, and answer in JSON
    #[arg(long, hide = true)]
    for_relay: bool,
    /// Without --cwd, where the relay's client may be working
    #[arg(hide = true, requires = "for_relay")]
    folders: Vec<PathBuf>,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        if self.for_relay {
            writeln!(stdout(), "{}", serde_json::to_string(&self.for_relay().await)?)?;
        } else {
            let status = start(&self.place.nearest()?).await?.status(false).await?.status;
            writeln!(stdout(), "Pillion is serving {}, in the {} mode.", status.workspace, status.mode)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn for_relay(&self) -> Summoned {
        let workspace = match self.place.cwd.as_ref().map(|_| self.place.workspace()) {
            Some(Ok(workspace)) => workspace,
            Some(Err(error)) => return Summoned::Refused(format!("The Pillion server is not running: {error:#}")),
            None => {
                let around = self.folders.iter().flat_map(|folder| Workspace::open(Some(folder)));
                match around.map(|folder| folder.enclosing()).find(Workspace::could_be_project) {
                    Some(workspace) => workspace,
                    None => return Summoned::NoProject,
                }
            }
        };
        let root = workspace.root().to_string_lossy();
        match summon(&workspace).await {
            Ok(()) => Summoned::Serving(root.as_ref().into()),
            Err(error) => Summoned::Refused(format!("The Pillion server for {root} is not running: {error:#}")),
        }
    }
}

/// A person's start, which ends their earlier stop.
pub async fn start(workspace: &Workspace) -> Result<Link> {
    let place = Rendezvous::of(workspace.root());
    place.clear_stop();
    summon(workspace).await.context("cannot start a server")?;
    Link::open(&place).await
}
