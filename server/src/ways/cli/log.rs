//! `pillion log`: what agents have done.

use super::options::Place;
use crate::tools::journal::{Entry, Follower};
use anyhow::Result;
use std::io::{Write, stdout};
use std::process::ExitCode;
use std::time::Duration;

/// Reads the journal's file, so it needs no server, follows across restarts, and shows `pillion mcp` too.
#[derive(clap::Args)]
#[command(about = "Show what agents have done", long_about = None)]
pub struct Args {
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

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let mut journal = Follower::new(&self.place.nearest()?)?;
        let earlier = journal.read(self.last)?;
        if earlier.is_empty() && self.last > 0 && !self.follow {
            eprintln!("No agent has called a tool in this workspace.");
        }
        self.print(earlier)?;
        if !self.follow {
            return Ok(ExitCode::SUCCESS);
        }
        loop {
            tokio::time::sleep(Duration::from_millis(100)).await;
            self.print(journal.read(usize::MAX)?)?;
        }
    }

    fn print(&self, entries: Vec<(String, Entry)>) -> std::io::Result<()> {
        let mut texts = entries.into_iter().map(|(line, entry)| if self.json { line } else { entry.to_string() });
        texts.try_for_each(|text| writeln!(stdout(), "{text}"))
    }
}
