//! `pillion log`: what agents have done.

use super::options::Place;
use crate::tools::journal;
use crate::workspace::json_lines;
use anyhow::Result;
use std::fs::File;
use std::io::{Read, Seek, Write, stdout};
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
        let path = journal::path(&self.place.nearest()?)?;
        let mut file = File::open(&path).ok();
        let mut unread = std::fs::read(json_lines::previous(&path)).unwrap_or_default();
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
