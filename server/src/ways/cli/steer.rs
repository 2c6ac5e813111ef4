//! `pillion status`, `stop` and `mode`: seeing and steering the running server.

use super::options::Place;
use super::start::start;
use crate::ways::control::Link;
use crate::ways::control::protocol::Request;
use crate::workspace::Workspace;
use crate::workspace::choices::Choices;
use crate::workspace::mode;
use anyhow::Result;
use futures::future::join_all;
use pillion_relay::rendezvous::{Absent, Record, Rendezvous};
use std::io::{Write, stdout};
use std::process::ExitCode;
use std::time::Duration;
use tokio::time::timeout;

/// How long to wait for a server that is starting, ending or suspended.
const PATIENCE: Duration = Duration::from_secs(10);
const UNTIL_IDLE: &str = " This server ends when it is idle; add --keep to start the next one in this mode too.";

#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    place: Place,
    /// Print it as editors get it
    #[arg(long)]
    json: bool,
    /// List every server of this user, one a line
    #[arg(long, conflicts_with = "cwd")]
    all: bool,
}

impl Status {
    pub async fn run(self) -> Result<ExitCode> {
        if self.all {
            return self.list_all().await;
        }
        let status = Link::open(&self.place.served()?).await?.status(true).await?.status;
        if self.json {
            writeln!(stdout(), "{}", serde_json::to_string(&status)?)?;
            return Ok(ExitCode::SUCCESS);
        }
        let listed = |items: Vec<String>| if items.is_empty() { "none".to_owned() } else { items.join(", ") };
        let rows = [
            ("workspace", status.workspace),
            ("server", format!("process {}, port {}", status.pid, status.port)),
            ("mode", format!("{}{}", status.mode, if status.fixed { " (fixed)" } else { "" })),
            ("REPLs", listed(status.repls.iter().map(|repl| format!("{} at {}", repl.name, repl.address)).collect())),
            ("agents", listed(status.agents)),
            ("editors", status.editors.to_string()),
            ("relay", status.relay.text),
        ];
        let mut rows = rows.into_iter().chain(status.http.map(|url| ("HTTP", url)));
        rows.try_for_each(|(name, value)| writeln!(stdout(), "{name:<10} {value}"))?;
        Ok(ExitCode::SUCCESS)
    }

    /// A server that does not answer is named on stderr, and holds up the list for a moment only.
    async fn list_all(&self) -> Result<ExitCode> {
        let mut roots = Workspace::registered()?;
        roots.sort();
        let places = Vec::from_iter(roots.into_iter().map(Rendezvous::of).filter(|place| place.read().is_ok()));
        let ask = async |place| anyhow::Ok(Link::open(place).await?.status(false).await?.status);
        let replies = join_all(places.iter().map(|place| timeout(PATIENCE, ask(place)))).await;
        let mut all = Vec::new();
        for (place, reply) in places.iter().zip(replies) {
            match (reply, place.read()) {
                (Ok(Ok(status)), _) => all.push(status),
                (_, Ok(Record { pid, .. })) => {
                    log::warn!("the server of {} (process {pid}) does not answer", place.workspace().display())
                }
                (_, Err(_)) => {}
            }
        }
        if self.json {
            writeln!(stdout(), "{}", serde_json::to_string(&all)?)?;
        } else if places.is_empty() {
            writeln!(stdout(), "No server is running.")?;
        } else {
            let width = all.iter().map(|status| status.workspace.chars().count()).max().unwrap_or(0);
            for status in all {
                writeln!(stdout(), "{:<width$}  {} | process {}", status.workspace, status.text, status.pid)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Stop {
    #[command(flatten)]
    place: Place,
}

impl Stop {
    pub async fn run(self) -> Result<ExitCode> {
        let workspace = self.place.nearest()?;
        let (place, root) = (Rendezvous::of(workspace.root()), workspace.root().display());
        if !place.is_held() && workspace.could_be_project() {
            place.mark_stop()?;
        }
        let _ = timeout(PATIENCE, settled(&place)).await;
        let done = if place.is_held() || !place.is_stopped() {
            Link::open(&place).await?.stop().await?;
            format!("Stopped the server of {root}.")
        } else {
            format!("No server was running for {root}.")
        };
        writeln!(stdout(), "{done} Agents cannot start one until you do, as with `pillion start`.")?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Returns once no server is starting or ending there.
async fn settled(place: &Rendezvous) {
    while place.is_held() && matches!(place.read(), Err(Absent::NotRunning)) {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[derive(clap::Args)]
pub struct Mode {
    /// The mode to change to; it holds from the next call
    mode: Option<mode::Mode>,
    /// Also start in it from now on, when an editor or an agent's client starts the server
    #[arg(long, requires = "mode")]
    keep: bool,
    #[command(flatten)]
    place: Place,
}

impl Mode {
    pub async fn run(self) -> Result<ExitCode> {
        let place = self.place.served()?;
        if let Some(mode) = self.mode.filter(|_| self.keep) {
            if place.is_held() {
                Link::open(&place).await?.ask(&Request::Mode { mode }).await?;
            }
            Choices::keep(&self.place.nearest()?, mode)?;
            writeln!(stdout(), "The mode of {} is {mode}, and is kept.", place.workspace().display())?;
            return Ok(ExitCode::SUCCESS);
        }
        let text = match self.mode {
            Some(mode) => {
                let is_new = !place.is_held() && mode != mode::Mode::Restricted;
                let mut link = if is_new { start(&self.place.nearest()?).await? } else { Link::open(&place).await? };
                link.ask(&Request::Mode { mode }).await?;
                let until = if link.record.is_summoned { UNTIL_IDLE } else { "" };
                format!("The mode of {} is {mode}.{until}", place.workspace().display())
            }
            None => Link::open(&place).await?.status(false).await?.status.mode.to_string(),
        };
        writeln!(stdout(), "{text}")?;
        Ok(ExitCode::SUCCESS)
    }
}
