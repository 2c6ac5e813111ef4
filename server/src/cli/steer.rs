//! `pillion status`, `stop`, `mode` and `log`: seeing and steering the running server.

use super::options::Place;
use crate::access::{self, journal};
use crate::control::Link;
use crate::control::protocol::Request;
use crate::workspace::Workspace;
use anyhow::Result;
use pillion_relay::rendezvous::Rendezvous;
use std::fs::File;
use std::io::{Read, Seek, Write, stdout};
use std::process::ExitCode;
use std::time::Duration;

/// The workspace that a command means: `--cwd`, else the nearest served one from the working directory upward.
pub(super) fn served(place: &Place) -> Result<Rendezvous> {
    let workspace = place.workspace()?;
    let above = place.cwd.is_none().then(|| Rendezvous::above(workspace.root())).flatten();
    Ok(above.unwrap_or_else(|| Rendezvous::of(workspace.root())))
}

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
        let status = Link::open(&served(&self.place)?).await?.status(true).await?.status;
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
        let place = served(&self.place)?;
        Link::open(&place).await?.stop().await?;
        writeln!(stdout(), "Stopped the server of {}.", place.workspace().display())?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Mode {
    /// The mode to change to; it holds from the next call
    mode: Option<access::Mode>,
    #[command(flatten)]
    place: Place,
}

impl Mode {
    pub async fn run(self) -> Result<ExitCode> {
        let place = served(&self.place)?;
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

/// Reads the journal's file, so it needs no server, follows across restarts, and shows `pillion mcp` too.
#[derive(clap::Args)]
#[command(about = "Show what agents have done", long_about = None)]
pub struct Log {
    /// Go on printing calls as they end
    #[arg(short, long)]
    follow: bool,
    /// How many earlier calls to print
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    last: usize,
    /// Print the journal's own lines, with nothing shortened
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    place: Place,
}

impl Log {
    pub async fn run(self) -> Result<ExitCode> {
        let path = journal::path(&Workspace::open(Some(served(&self.place)?.workspace()))?)?;
        let mut file = File::open(&path).ok();
        let mut unread = std::fs::read(journal::previous(&path)).unwrap_or_default();
        file.as_mut().map(|file| file.read_to_end(&mut unread)).transpose()?;
        if unread.is_empty() && !self.follow {
            eprintln!("No agent has called a tool in this workspace.");
        }
        self.print(&mut unread, self.last)?;
        if !self.follow {
            return Ok(ExitCode::SUCCESS);
        }
        loop {
            tokio::time::sleep(Duration::from_millis(100)).await;
            let position = file.as_mut().map(File::stream_position).transpose()?;
            let is_replaced = !path.metadata().is_ok_and(|now| position.is_some_and(|read| read <= now.len()));
            file.as_mut().map(|file| file.read_to_end(&mut unread)).transpose()?;
            if is_replaced {
                file = File::open(&path).ok();
            }
            self.print(&mut unread, usize::MAX)?;
        }
    }

    /// Prints the `last` entries among the whole lines of `unread`, and removes all of those lines.
    fn print(&self, unread: &mut Vec<u8>, last: usize) -> Result<()> {
        let whole = memchr::memrchr(b'\n', unread).map_or(0, |end| end + 1);
        let lines = unread[..whole].rsplit(|&byte| byte == b'\n');
        let entries = lines.filter_map(|line| Some((line, serde_json::from_slice::<journal::Entry>(line).ok()?)));
        for (line, entry) in entries.take(last).collect::<Vec<_>>().into_iter().rev() {
            let text = if self.json { String::from_utf8_lossy(line).into_owned() } else { entry.to_string() };
            writeln!(stdout(), "{text}")?;
        }
        unread.drain(..whole);
        Ok(())
    }
}
