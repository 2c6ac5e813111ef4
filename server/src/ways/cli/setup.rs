//! `pillion setup`: adds Pillion to an MCP client's config.

use super::options::Place;
use crate::ways::clients::{Client, Programs, Route, Scope, Setup};
use crate::workspace::mode::Mode;
use anyhow::Result;
use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    client: Client,
    /// Use the client's config for all projects, not this project's
    #[arg(long)]
    global: bool,
    /// Print the entry and write nothing
    #[arg(long)]
    print: bool,
    /// Have the client run `pillion mcp`, which needs no server
    #[arg(long)]
    standalone: bool,
    /// The mode of a standalone entry; never in a project's file
    #[arg(long, requires = "standalone")]
    mode: Option<Mode>,
    /// For claude-code: also check each file that it edits, with `pillion hook`
    #[arg(long)]
    hook: bool,
    #[command(flatten)]
    place: Place,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let setup = Setup {
            client: self.client,
            scope: if self.global { Scope::Global } else { Scope::Project },
            route: if self.standalone { Route::Standalone(self.mode) } else { Route::Relay },
            hook: self.hook,
            programs: Programs::running(),
            workspace: self.place.workspace()?,
        };
        if !self.print {
            writeln!(stdout(), "{}", setup.apply()?.message)?;
            return Ok(ExitCode::SUCCESS);
        }
        for change in setup.preview()? {
            writeln!(stderr(), "For {}:", setup.workspace.display(&change.path))?;
            writeln!(stdout(), "{}", change.after.trim_end())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
