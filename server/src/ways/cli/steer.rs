//! `pillion status`, `stop` and `mode`: seeing and steering the running server.

use super::options::Place;
use crate::ways::control::Link;
use crate::ways::control::protocol::Request;
use crate::workspace::choices::Choices;
use crate::workspace::mode;
use anyhow::Result;
use std::io::{Write, stdout};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    place: Place,
    /// Print it as editors get it
    #[arg(long)]
    json: bool,
}

impl Status {
    pub async fn run(self) -> Result<ExitCode> {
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
}

#[derive(clap::Args)]
pub struct Stop {
    #[command(flatten)]
    place: Place,
}

impl Stop {
    pub async fn run(self) -> Result<ExitCode> {
        let place = self.place.served()?;
        Link::open(&place).await?.stop().await?;
        writeln!(stdout(), "Stopped the server of {}.", place.workspace().display())?;
        Ok(ExitCode::SUCCESS)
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
        let mut link = Link::open(&place).await?;
        let text = match self.mode {
            Some(mode) => {
                link.ask(&Request::Mode { mode }).await?;
                format!("The mode of {} is {mode}.", place.workspace().display())
            }
            None => link.status(false).await?.status.mode.to_string(),
        };
        writeln!(stdout(), "{text}")?;
        Ok(ExitCode::SUCCESS)
    }
}
