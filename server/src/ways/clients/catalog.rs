//! What is known of each MCP client, as data.

use crate::workspace::Workspace;
use anyhow::{Context, Result};
use directories::BaseDirs;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    Cursor,
    Windsurf,
    ClaudeCode,
    Vscode,
    CopilotCli,
    Codex,
    Opencode,
    Gemini,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// A file in the workspace, fit to commit.
    Project,
    /// A file of the user's, for all projects.
    Global,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// With comments and trailing commas.
    Json,
    Toml,
}

/// How the program that a client starts learns its workspace.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Finding {
    /// It is started there.
    WorkingDirectory,
    /// The client fills in `${workspaceFolder}` among the arguments.
    Variable,
    /// It has to be spelled out for `pillion mcp`, which cannot ask.
    AbsolutePath,
}

/// The folder of a global file.
#[derive(Clone, Copy)]
pub(super) enum Base {
    /// This one under the home folder.
    Home(&'static str),
    /// The same, unless the environment variable names another.
    Movable(&'static str, &'static str),
    /// Where the system keeps applications' settings.
    Settings,
}

pub(super) struct Spec {
    pub title: &'static str,
    pub project: Option<&'static str>,
    pub global: (Base, &'static str),
    pub syntax: Syntax,
    /// The top-level key of the servers.
    pub section: &'static str,
    /// The entry's `type`. A `local` one has its command and arguments in one array.
    pub kind: Option<&'static str>,
    pub finding: Finding,
    /// What the client replaces with the home folder.
    pub home: Option<&'static str>,
    /// Whether the client passes over the entry until the person has trusted the project.
    pub asks_trust: bool,
}

impl Client {
    pub(super) fn spec(self) -> Spec {
        let usual = |title, project, global| Spec {
            title,
            project,
            global,
            syntax: Syntax::Json,
            section: "mcpServers",
            kind: None,
            finding: Finding::WorkingDirectory,
            home: None,
            asks_trust: false,
        };
        let from_environment = |reference| cfg!(unix).then_some(reference);
        match self {
            Self::Cursor => Spec {
                finding: Finding::Variable,
                home: Some("${userHome}"),
                ..usual("Cursor", Some(".cursor/mcp.json"), (Base::Home(".cursor"), "mcp.json"))
            },
            Self::Windsurf => Spec {
                finding: Finding::AbsolutePath,
                ..usual("Windsurf", None, (Base::Home(".codeium/windsurf"), "mcp_config.json"))
            },
            Self::ClaudeCode => Spec {
                kind: Some("stdio"),
                home: from_environment("${HOME}"),
                asks_trust: true,
                ..usual("Claude Code", Some(".mcp.json"), (Base::Movable("", CLAUDE_FOLDER), ".claude.json"))
            },
            Self::Vscode => Spec {
                section: "servers",
                kind: Some("stdio"),
                finding: Finding::Variable,
                home: Some("${userHome}"),
                ..usual("VS Code", Some(".vscode/mcp.json"), (Base::Settings, "Code/User/mcp.json"))
            },
            Self::CopilotCli => Spec {
                kind: Some("stdio"),
                home: from_environment("${HOME}"),
                asks_trust: true,
                ..usual(
                    "Copilot CLI",
                    Some(".mcp.json"),
                    (Base::Movable(".copilot", "COPILOT_HOME"), "mcp-config.json"),
                )
            },
            Self::Codex => Spec {
                syntax: Syntax::Toml,
                section: "mcp_servers",
                asks_trust: true,
                ..usual("Codex", Some(".codex/config.toml"), (Base::Movable(".codex", "CODEX_HOME"), "config.toml"))
            },
            Self::Opencode => Spec {
                section: "mcp",
                kind: Some("local"),
                home: from_environment("{env:HOME}"),
                ..usual(
                    "OpenCode",
                    Some("opencode.json"),
                    (Base::Movable(".config", "XDG_CONFIG_HOME"), "opencode/opencode.json"),
                )
            },
            Self::Gemini => Spec {
                home: from_environment("${HOME}"),
                asks_trust: true,
                ..usual("Gemini CLI", Some(".gemini/settings.json"), (Base::Home(".gemini"), "settings.json"))
            },
        }
    }

    /// Fields that the client needs in an entry, and that the person may go on to change.
    pub(super) fn defaults(self) -> Value {
        if self == Self::CopilotCli { json!({"tools": ["*"]}) } else { json!({}) }
    }

    pub fn title(self) -> &'static str {
        self.spec().title
    }

    /// The name on the command line.
    pub fn name(self) -> String {
        json!(self).as_str().unwrap_or_default().to_owned()
    }

    /// For an editor's list of choices.
    pub fn summary(self) -> Value {
        json!({"name": self, "title": self.title(), "project": self.spec().project.is_some(), "global": true})
    }

    /// The scope that is used when `wanted` is asked for.
    pub fn scope(self, wanted: Scope) -> Scope {
        if self.spec().project.is_some() { wanted } else { Scope::Global }
    }

    pub fn file(self, scope: Scope, workspace: &Workspace) -> Result<PathBuf> {
        let Spec { project, global: (base, global), .. } = self.spec();
        let file = match project.filter(|_| scope == Scope::Project) {
            Some(project) => workspace.root().join(project),
            None => base.folder()?.join(global),
        };
        let commented = file.with_extension("jsonc");
        Ok(if self == Self::Opencode && commented.exists() { commented } else { file })
    }
}

pub(super) const CLAUDE_FOLDER: &str = "CLAUDE_CONFIG_DIR";

impl Base {
    pub(super) fn folder(self) -> Result<PathBuf> {
        let folders = BaseDirs::new().context("cannot find the user's home folder; set HOME")?;
        Ok(match self {
            Self::Home(folder) => folders.home_dir().join(folder),
            Self::Movable(folder, variable) => {
                let moved = std::env::var_os(variable).filter(|folder| !folder.is_empty());
                moved.map_or_else(|| folders.home_dir().join(folder), PathBuf::from)
            }
            Self::Settings => folders.config_dir().to_owned(),
        })
    }
}
