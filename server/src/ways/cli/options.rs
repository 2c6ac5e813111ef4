//! The flags that every command which runs tools shares.

use crate::features::guard::Guard;
use crate::repl::Source;
use crate::tools::{Gate, Services, Toolset};
use crate::ways::clients::Programs;
use crate::workspace::Workspace;
use crate::workspace::mode::{Mode, Modes, Steering};
use anyhow::Result;
use pillion_relay::rendezvous::Rendezvous;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Default, clap::Args)]
pub struct Place {
    /// The workspace [default: the project around the working directory]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
}

impl Place {
    pub fn workspace(&self) -> Result<Workspace> {
        Workspace::open(self.cwd.as_deref())
    }

    /// For a command that works from any folder of a project: `--cwd`, else the workspace around the working directory.
    pub fn nearest(&self) -> Result<Workspace> {
        let here = self.workspace()?;
        Ok(if self.cwd.is_some() { here } else { here.enclosing() })
    }

    /// For a command that starts the services: `--cwd`, else a working directory that has a build file, else the root
    /// of its project.
    pub fn project(&self) -> Result<Workspace> {
        let here = self.workspace()?;
        Ok(if self.cwd.is_some() || here.has_build_file() { here } else { here.project_root() })
    }

    /// Where the server of [`Self::nearest`] is found, if one runs.
    pub fn served(&self) -> Result<Rendezvous> {
        Ok(Rendezvous::of(self.nearest()?.root()))
    }
}

#[derive(Clone, Default, clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub place: Place,
    /// What agents may do [default: inspect]
    #[arg(long, value_enum)]
    pub mode: Option<Mode>,
    /// The policy file of the guarded modes
    #[arg(long, value_name = "POLICY.edn")]
    pub config: Option<PathBuf>,
    /// Toolsets to add, separated by commas
    #[arg(long, value_enum, value_delimiter = ',')]
    pub toolsets: Vec<Toolset>,
    /// Start an nREPL with this command, and end it on exit
    #[arg(long, value_name = "CMD", conflicts_with = "port")]
    pub launch: Option<String>,
    /// Take the nREPL's port from this file, relative to the workspace
    #[arg(long, value_name = "FILE", conflicts_with = "port")]
    pub port_file: Option<PathBuf>,
    /// The nREPL's host [default: localhost]
    #[arg(long, requires = "port")]
    pub host: Option<String>,
    /// The nREPL's port
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
}

impl Options {
    /// Starts the services. End with `gate.shut_down().await`.
    pub fn open(&self, steering: Steering) -> Result<Arc<Gate>> {
        let (workspace, mode) = (self.place.project()?, self.mode.unwrap_or_default());
        let guard = Guard::load(&workspace, mode, self.config.as_deref())?;
        let mut toolsets = [&[Toolset::Clojure], &self.toolsets[..]].concat();
        toolsets.sort();
        toolsets.dedup();
        let source = self.repl_source(&workspace);
        let modes = Modes::new(mode, steering, Programs::running().command_for(&workspace));
        let services = Services::start(workspace, source, &modes);
        let recovered = services.edits.recover();
        let gate = Gate::new(services, modes, toolsets, guard);
        recovered.iter().for_each(|words| gate.journal.record_recovery(mode, words));
        Ok(gate)
    }

    fn repl_source(&self, workspace: &Workspace) -> Source {
        let port_file = self.port_file.as_ref().map(|file| workspace.root().join(file));
        match (self.launch.clone(), port_file, self.port) {
            (Some(command), port_file, _) => Source::Launch { command, port_file },
            (_, Some(file), _) => Source::PortFile(file),
            (_, _, Some(port)) => Source::Address(self.host.clone().unwrap_or("localhost".to_owned()), port),
            _ => Source::Search,
        }
    }

    /// The flags that were given, other than `--cwd`, to hand on to another `pillion`.
    pub fn flags(&self) -> Vec<OsString> {
        let toolsets = Vec::from_iter(self.toolsets.iter().map(Toolset::to_string)).join(",");
        let given: [(&str, Option<OsString>); 7] = [
            ("--mode", self.mode.map(|mode| mode.to_string().into())),
            ("--config", self.config.clone().map(|file| std::path::absolute(&file).unwrap_or(file).into())),
            ("--toolsets", (!toolsets.is_empty()).then(|| toolsets.into())),
            ("--launch", self.launch.clone().map(Into::into)),
            ("--port-file", self.port_file.clone().map(Into::into)),
            ("--host", self.host.clone().map(Into::into)),
            ("--port", self.port.map(|port| port.to_string().into())),
        ];
        given.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten().collect()
    }
}

/// The name that the person gave this process's agent.
pub fn agent_name() -> Option<String> {
    std::env::var(pillion_relay::AGENT_VARIABLE).ok().filter(|name| !name.trim().is_empty())
}
