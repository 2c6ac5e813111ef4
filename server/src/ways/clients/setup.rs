//! Setting a client up: the entry that it needs, merged into its file.

use super::catalog::{Base, Finding, hooks_file};
use super::entry::{self, Fields, read_file};
use super::programs::name_on_path;
use super::{Client, NAME, Programs, Scope, json, shell_line};
use crate::workspace::Workspace;
use crate::workspace::mode::Mode;
use crate::workspace::save::{self, Old};
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::json;
use std::path::{Path, PathBuf};

/// What the client is to run.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Relay,
    /// `pillion mcp`, with this `--mode`.
    Standalone(Option<Mode>),
}

pub struct Setup {
    pub client: Client,
    pub scope: Scope,
    pub route: Route,
    /// Whether to install Claude Code's after-edit hook too.
    pub hook: bool,
    pub programs: Programs,
    pub workspace: Workspace,
}

#[derive(Serialize)]
pub struct Done {
    pub message: String,
    pub path: String,
}

pub struct Change {
    pub path: PathBuf,
    before: String,
    pub after: String,
}

impl Setup {
    /// Our part of each file, alone. No file is read, so nothing else in one is shown.
    pub fn preview(&self) -> Result<Vec<Change>> {
        self.plan(|_| Ok(String::new()))
    }

    /// Writes nothing unless every file can be merged.
    pub fn apply(&self) -> Result<Done> {
        let changes = self.plan(read_file)?;
        let mut lines = Vec::new();
        for (Change { path, before, after }, what) in changes.iter().zip([self.client.title(), "The after-edit hook"]) {
            let shown = self.workspace.display(path);
            if before == after {
                lines.push(format!("{what} is already set up in {shown}."));
            } else {
                let path = self.real_place(path).with_context(|| format!("cannot write {shown}"))?;
                let old = match self.scope() {
                    _ if path.exists() => Old::Bytes(before.as_bytes()),
                    Scope::Project => Old::Missing,
                    Scope::Global => Old::MissingPrivate,
                };
                save::one(save::Change { path: &path, label: &shown, old, new: after.as_bytes() })?;
                lines.push(format!("{what} is now set up in {shown}."));
            }
        }
        let words = entry::words(&self.client.entry(&changes[0].after)?.unwrap_or_default());
        lines.extend(self.notes(entry::find_flag(&words, "--mode").map(|(_, mode)| mode)));
        Ok(Done { message: lines.join("\n"), path: changes[0].path.display().to_string() })
    }

    fn scope(&self) -> Scope {
        self.client.scope(self.scope)
    }

    fn plan(&self, read: impl Fn(&Path) -> Result<String>) -> Result<Vec<Change>> {
        ensure!(!self.hook || self.client == Client::ClaudeCode, "only claude-code has a hook to install");
        ensure!(
            self.scope() == Scope::Global || !matches!(self.route, Route::Standalone(Some(_))),
            "--mode needs --global: in a project's file it would grant that mode to everyone who checks the project out"
        );
        ensure!(
            self.client.spec().finding != Finding::AbsolutePath || self.workspace.root().to_str().is_some(),
            "{}'s config cannot name this workspace, because its path is not UTF-8",
            self.client.title()
        );
        let change = |path: PathBuf, merge: &dyn Fn(&str) -> Result<String>| {
            let texts = read(&path).and_then(|before| Ok((merge(&before)?, before)));
            let (after, before) =
                texts.with_context(|| format!("{} was left as it is", self.workspace.display(&path)))?;
            anyhow::Ok(Change { path, before, after })
        };
        let mut changes = vec![change(self.client.file(self.scope, &self.workspace)?, &|text| self.merge(text))?];
        if self.hook {
            let command = format!("{} hook", self.hook_program());
            changes.push(change(hooks_file(self.scope, &self.workspace)?, &|text| json::with_hook(text, &command))?);
        }
        Ok(changes)
    }

    fn merge(&self, text: &str) -> Result<String> {
        let old = self.client.entry(text)?.unwrap_or_default();
        ensure!(!entry::is_remote(&old), "its `{NAME}` entry is for HTTP; rename or remove that first");
        let (command, arguments) = (self.command(), self.arguments(&entry::words(&old)));
        let wanted = match self.client.spec().kind {
            Some(kind @ "local") => json!({"type": kind, "command": ([vec![command], arguments].concat())}),
            Some(kind) => json!({"type": kind, "command": command, "args": arguments}),
            None => json!({"command": command, "args": arguments}),
        };
        let defaults = self.client.defaults();
        let changed = wanted.as_object().into_iter().flatten().filter(|(key, value)| old.get(*key) != Some(value));
        let missing = defaults.as_object().into_iter().flatten().filter(|(key, _)| !old.contains_key(*key));
        let fields: Fields = changed.chain(missing).map(|(key, value)| (key.clone(), value.clone())).collect();
        self.client.with_fields(text, &fields)
    }

    fn program(&self) -> PathBuf {
        if self.route == Route::Relay { self.programs.relay() } else { self.programs.pillion() }
    }

    /// A global file gets the whole path, because a client started from the desktop has a short PATH.
    fn command(&self) -> String {
        let program = self.program();
        let shareable = || {
            let from_home = || Some(format!("{}/{}", self.client.spec().home?, under_home(&program)?));
            name_on_path(&program).map(str::to_owned).or_else(from_home)
        };
        (self.scope() == Scope::Project).then(shareable).flatten().unwrap_or_else(|| program.display().to_string())
    }

    /// `old` is the entry's command line so far. Flags that the person has added to `pillion mcp` stay.
    fn arguments(&self, old: &[String]) -> Vec<String> {
        let workspace = match self.client.spec().finding {
            Finding::WorkingDirectory => None,
            // With no folder open the variable is an error, and the relay can ask for the client's roots.
            Finding::Variable if self.scope() == Scope::Global && self.route == Route::Relay => None,
            Finding::Variable => Some("${workspaceFolder}".to_owned()),
            Finding::AbsolutePath => Some(self.workspace.root().display().to_string()),
        };
        let Route::Standalone(mode) = self.route else { return Vec::from_iter(workspace) };
        let mut arguments = if entry::is_standalone(old) { old[1..].to_vec() } else { vec!["mcp".to_owned()] };
        for (flag, value) in [("--cwd", workspace), ("--mode", mode.map(|mode| mode.to_string()))] {
            if let Some(value) = value {
                let end = arguments.len();
                let place = entry::find_flag(&arguments, flag).map_or(end..end, |(place, _)| place);
                arguments.splice(place, [flag.to_owned(), value]);
            }
        }
        arguments
    }

    /// As a shell is to read it.
    fn hook_program(&self) -> String {
        let program = self.programs.pillion();
        match (self.scope, name_on_path(&program), under_home(&program)) {
            (Scope::Project, Some(name), _) => name.to_owned(),
            (Scope::Project, _, Some(rest)) => format!("\"$HOME\"/{}", shell_line([rest])),
            _ => shell_line([program.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")]),
        }
    }

    /// `mode` is the entry's `--mode`, which may be an earlier one.
    fn notes(&self, mode: Option<&str>) -> Vec<String> {
        let (title, program) = (self.client.title(), self.program());
        let mut notes = Vec::new();
        if self.scope() == Scope::Project && name_on_path(&program).is_none() {
            notes.push(format!(
                "{} is not on PATH, so the entry says where it is. To share the file, put it on PATH and set up again.",
                program.display()
            ));
        }
        if self.client.spec().finding == Finding::AbsolutePath {
            notes.push(format!("{title} has one entry for all projects; it now leads to this one."));
        }
        let trust = if self.client.spec().asks_trust { ", and have it trust this project" } else { "" };
        let rest = match (self.route, mode) {
            (Route::Relay, _) => "The Pillion server can start before or after it.".to_owned(),
            (_, None) => {
                "Without a `--mode`, which belongs in a --global entry, it can only look things up.".to_owned()
            }
            (_, Some(mode)) if self.scope() == Scope::Global => format!("Its mode is {mode}."),
            (_, Some(mode)) => format!("Its own `--mode {mode}` stays: a commit would grant that to everyone."),
        };
        notes.push(format!("Restart {title} once{trust}. {rest}"));
        notes
    }

    /// Where a save must go to keep any link to the file.
    fn real_place(&self, path: &Path) -> Result<PathBuf> {
        match self.scope() {
            Scope::Project => self.workspace.resolve(path),
            Scope::Global if path.is_symlink() => Ok(dunce::canonicalize(path)?),
            Scope::Global => Ok(std::path::absolute(path)?),
        }
    }
}

fn under_home(path: &Path) -> Option<String> {
    Some(path.strip_prefix(Base::Home("").folder().ok()?).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}
