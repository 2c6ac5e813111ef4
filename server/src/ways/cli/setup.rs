//! `pillion setup`: adds Pillion to an MCP client's config, or to that of each client that is installed.

use super::options::Place;
use crate::ways::clients::{Client, Configured, Parts, Programs, Route, Scope, Setup, is_standalone};
use crate::workspace::Workspace;
use crate::workspace::mode::Mode;
use anyhow::{Result, ensure};
use clap::ValueEnum;
use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// Default: each one that is installed, for all projects and with hooks
    client: Option<Client>,
    /// Use the client's config for all projects, not this project's
    #[arg(long)]
    global: bool,
    /// Print the entry and write nothing
    #[arg(long)]
    print: bool,
    /// Have the client run `pillion mcp`, which needs no server
    #[arg(long, requires = "client")]
    standalone: bool,
    /// The mode of a standalone entry; never in a project's file
    #[arg(long, requires = "standalone")]
    mode: Option<Mode>,
    /// Also have the client run `pillion hook`, which checks and tests its agent's own edits
    #[arg(long)]
    hook: bool,
    /// With no client: leave the hooks out
    #[arg(long, conflicts_with_all = ["client", "hook"])]
    no_hook: bool,
    #[command(flatten)]
    place: Place,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let workspace = self.place.workspace()?;
        let Some(client) = self.client else { return self.set_up_all(&workspace) };
        let setup = Setup {
            client,
            scope: if self.global { Scope::Global } else { Scope::Project },
            route: if self.standalone { Route::Standalone(self.mode) } else { Route::Relay },
            parts: Parts { entry: true, hooks: self.hook },
            programs: Programs::running(),
            workspace,
        };
        self.carry_out(&setup).map(|()| ExitCode::SUCCESS)
    }

    /// One client's broken file does not keep the others from being set up.
    fn set_up_all(&self, workspace: &Workspace) -> Result<ExitCode> {
        let (installed, others): (Vec<Client>, Vec<_>) =
            Client::value_variants().iter().partition(|it| it.is_installed());
        let others = Vec::from_iter(others.into_iter().map(Client::name)).join(", ");
        ensure!(!installed.is_empty(), "no MCP client was found. Name one, as in `pillion setup CLIENT`: {others}");
        let mut code = ExitCode::SUCCESS;
        for client in installed {
            let has_plugin = client.has_plugin(workspace);
            if has_plugin {
                writeln!(stderr(), "{} has its tools from Pillion's plugin, and needs no entry.", client.title())?;
            }
            // The person chose that, and it may have a mode.
            let runs_standalone = matches!(
                client.file(Scope::Global, workspace).and_then(|file| client.configured(&file, workspace)),
                Ok(Some(Configured::Command(words))) if is_standalone(&words)
            );
            let has_hooks = has_plugin && client == Client::ClaudeCode;
            let setup = Setup {
                client,
                scope: Scope::Global,
                route: Route::Relay,
                parts: Parts { entry: !has_plugin && !runs_standalone, hooks: !self.no_hook && !has_hooks },
                programs: Programs::running(),
                workspace: workspace.clone(),
            };
            if runs_standalone {
                writeln!(stderr(), "{} runs `pillion mcp`, and its entry stays as it is.", client.title())?;
            }
            if let Err(error) = self.carry_out(&setup) {
                log::error!("{} is not set up: {error:#}", client.title());
                code = ExitCode::FAILURE;
            }
        }
        if !others.is_empty() {
            writeln!(
                stderr(),
                "Not found: {others}. `pillion setup CLIENT --global --hook` sets one up all the same."
            )?;
        }
        Ok(code)
    }

    fn carry_out(&self, setup: &Setup) -> Result<()> {
        if !self.print {
            return setup.apply()?.message.lines().try_for_each(|line| Ok(writeln!(stdout(), "{line}")?));
        }
        for change in setup.preview()? {
            writeln!(stderr(), "For {}:", setup.workspace.display(&change.path))?;
            writeln!(stdout(), "{}", change.after.trim_end())?;
        }
        Ok(())
    }
}
