//! `pillion hook`: what an agent's client runs around the agent's own tools. docs/hooks.md describes it.
//!
//! `event` and `answer` know each client's words, and the other files know no client. The hook keeps what it must
//! remember on disk, so that a server may come and go between two events.

mod answer;
mod edit;
mod event;
mod memory;
mod start;
mod stop;
mod survey;

use crate::threads::blocking;
use crate::ways::control::Link;
use crate::ways::control::protocol::Request;
use crate::workspace::project::walk;
use crate::workspace::{Decoded, Workspace};
use anyhow::{Context, Result};
use event::{Event, Moment};
use pillion_relay::rendezvous::Rendezvous;
use serde::de::DeserializeOwned;
use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

/// An event may hold the text of a file, before and after.
const EVENT_LIMIT: u64 = 64 << 20;

#[derive(clap::Args)]
#[command(after_help = "Reads the client's event on stdin. `pillion setup` installs it.")]
pub struct Args {
    /// Save a sure bracket repair, instead of only suggesting it
    #[arg(long)]
    write: bool,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let input = Decoded::read(io::stdin(), EVENT_LIMIT, 0).context("cannot read stdin")?;
        let event = Event::parse(&input)?;
        let (voice, name) = (event.voice, event.name.clone());
        let answer = match event.moment {
            Moment::Start => start::greet(&event).await?,
            Moment::Before => {
                // A failure here would have some clients refuse the agent's tool.
                if let Err(error) = blocking(move || edit::note(&event)).await {
                    log::warn!("this change will not be checked: {error:#}");
                }
                None
            }
            Moment::After | Moment::AfterFailure => edit::check(event, self.write).await?,
            Moment::Stop => stop::test(&event).await?,
        };
        answer.map_or(Ok(ExitCode::SUCCESS), |answer| answer.give(voice, &name))
    }
}

/// The workspace of an agent in `folder`, if it is a Clojure one. A global hook runs in every other project too.
fn workspace_at(folder: &Path) -> Option<Workspace> {
    /// As deep as `services/api/deps.edn`.
    const DEPTH: usize = 3;
    let workspace = Workspace::open(Some(folder)).ok()?.enclosing();
    let root = workspace.root();
    let holds_projects =
        || root.join(".git").exists() && !walk::list_to_depth(root, |_| false, Some(DEPTH)).build_files.is_empty();
    let is_clojure = || Rendezvous::of(root).is_held() || workspace.has_build_file() || holds_projects();
    (!workspace.holds_home() && is_clojure()).then_some(workspace)
}

/// What the server of the workspace at `root` answers, if one runs and answers in time.
async fn ask<T: DeserializeOwned>(root: &Path, request: &Request, patience: Duration) -> Result<T> {
    let answer = async { Link::open(&Rendezvous::of(root)).await?.wait_for(request).await };
    let answer = tokio::time::timeout(patience, answer).await.context("the server does not answer")?;
    Ok(serde_json::from_value(answer?)?)
}
