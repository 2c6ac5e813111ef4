//! Which clients this person has, and which of them have Pillion by way of a plugin.

use super::catalog::Base;
use super::entry::read_file;
use super::{Client, Scope, json};
use crate::workspace::Workspace;

impl Client {
    /// Whether its program is on PATH, or its own folder is there, as it is once it has run.
    pub fn is_installed(self) -> bool {
        let (programs, base, folder): (&[&str], _, _) = match self {
            Self::Cursor => (&["cursor", "cursor-agent"], self.spec().global.0, ""),
            Self::Windsurf => (&["windsurf"], self.spec().global.0, ""),
            Self::ClaudeCode => (&["claude"], Base::Movable(".claude", super::catalog::CLAUDE_FOLDER), ""),
            Self::Vscode => (&["code"], Base::Settings, "Code/User"),
            // The folder alone may be there for VS Code's hooks.
            Self::CopilotCli => (&["copilot"], self.spec().global.0, "config.json"),
            Self::Codex => (&["codex"], self.spec().global.0, ""),
            Self::Opencode => (&["opencode"], self.spec().global.0, "opencode"),
            Self::Gemini => (&["gemini"], self.spec().global.0, ""),
        };
        programs.iter().any(|name| which::which(name).is_ok()) || base.folder().is_ok_and(|it| it.join(folder).exists())
    }

    /// Whether our plugin or extension gives it the tools, which an entry would list a second time.
    pub fn has_plugin(self, workspace: &Workspace) -> bool {
        let has_extension = |folder| {
            let extensions = Base::Home(folder).folder().into_iter().flat_map(|it| it.join("extensions").read_dir());
            extensions.flatten().flatten().any(|entry| entry.file_name().to_string_lossy().contains(".pillion-"))
        };
        match self {
            Self::ClaudeCode => {
                let settings = self.hooks_file(Scope::Global, workspace).and_then(|file| read_file(&file));
                let plugins = settings.and_then(|text| json::section(&text, "enabledPlugins")).unwrap_or_default();
                plugins.iter().any(|(name, is_on)| name.starts_with("pillion@") && *is_on == true)
            }
            Self::Vscode => has_extension(".vscode"),
            Self::Cursor => has_extension(".cursor"),
            _ => false,
        }
    }
}
