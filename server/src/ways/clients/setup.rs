//! Setting a client up: the entry that it needs, merged into its file.

use super::catalog::{Base, Finding};
use super::entry::{self, Fields, read_file};
use super::programs::name_on_path;
use super::{Client, NAME, Programs, Scope, shell_line};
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

/// What to set up.
#[derive(Clone, Copy)]
pub struct Parts {
    /// The entry that gives the client our tools.
    pub entry: bool,
    pub hooks: bool,
}

pub struct Setup {
    pub client: Client,
    pub scope: Scope,
    pub route: Route,
    pub parts: Parts,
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
    /// The subject and verb of a sentence about it.
    what: String,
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
        for Change { path, what, before, after } in &changes {
            let shown = self.workspace.display(path);
            if before == after {
                lines.push(format!("{what} already set up in {shown}."));
            } else {
                let path = self.real_place(path).with_context(|| format!("cannot write {shown}"))?;
                let old = match self.scope() {
                    _ if path.exists() => Old::Bytes(before.as_bytes()),
                    Scope::Project => Old::Missing,
                    Scope::Global => Old::MissingPrivate,
                };
                save::one(save::Change { path: &path, label: &shown, old, new: after.as_bytes() })?;
                lines.push(format!("{what} now set up in {shown}."));
            }
        }
        if let Some(change) = changes.first().filter(|_| self.parts.entry) {
            let words = entry::words(&self.client.entry(&change.after)?.unwrap_or_default());
            lines.extend(self.notes(entry::find_flag(&words, "--mode").map(|(_, mode)| mode)));
        }
        if self.parts.hooks && self.client == Client::Codex {
            lines.push("Codex runs the hooks once you have approved them, with its `/hooks` command.".to_owned());
        }
        Ok(Done { message: lines.join("\n"), path: changes.first().map_or_default(|it| it.path.display().to_string()) })
    }

    fn scope(&self) -> Scope {
        self.client.scope(self.scope)
    }

    /// Whether the entry has this workspace's path in it.
    fn names_workspace(&self) -> bool {
        self.client.spec().finding == Finding::AbsolutePath && self.route != Route::Relay
    }

    fn plan(&self, read: impl Fn(&Path) -> Result<String>) -> Result<Vec<Change>> {
        ensure!(
            self.scope() == Scope::Global || !matches!(self.route, Route::Standalone(Some(_))),
            "--mode needs --global: in a project's file it would grant that mode to everyone who checks the project out"
        );
        ensure!(
            !self.names_workspace() || self.workspace.root().to_str().is_some(),
            "{}'s config cannot name this workspace, because its path is not UTF-8",
            self.client.title()
        );
        let change = |path: PathBuf, what: String, merge: &dyn Fn(&str) -> Result<String>| {
            let texts = read(&path).and_then(|before| Ok((merge(&before)?, before)));
            let (after, before) =
                texts.with_context(|| format!("{} was left as it is", self.workspace.display(&path)))?;
            anyhow::Ok(Change { path, what, before, after })
        };
        let (client, title) = (self.client, self.client.title());
        let file = self.parts.entry.then(|| client.file(self.scope, &self.workspace)).transpose()?;
        let hooks = self.parts.hooks.then(|| client.hooks_file(self.scope, &self.workspace)).transpose()?;
        match (file, hooks) {
            (Some(file), Some(hooks)) if file == hooks => {
                let merge = |text: &str| self.merge_hooks(&self.merge(text)?);
                Ok(vec![change(file, format!("{title} and its hooks are"), &merge)?])
            }
            (file, hooks) => {
                let entry = file.map(|file| change(file, format!("{title} is"), &|text| self.merge(text)));
                let hooks = hooks.map(|it| change(it, format!("{title}'s hooks are"), &|text| self.merge_hooks(text)));
                entry.into_iter().chain(hooks).collect()
            }
        }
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
            // One entry serves every project: the relay asks the client for its roots, or else the agent.
            _ if self.scope() == Scope::Global && self.route == Route::Relay => None,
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

    fn merge_hooks(&self, text: &str) -> Result<String> {
        let program = self.programs.pillion();
        let whole = program.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        match (self.scope(), name_on_path(&program), under_home(&program)) {
            (Scope::Project, Some(name), _) => self.client.with_hooks(text, name, name),
            (Scope::Project, _, Some(rest)) => {
                self.client.with_hooks(text, &whole, &format!("\"$HOME\"/{}", shell_line([rest])))
            }
            _ => self.client.with_hooks(text, &whole, &shell_line([&whole])),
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
        if self.names_workspace() {
            notes.push(format!("{title} has one entry for all projects; it now leads to this one."));
        }
        let trust = if self.client.spec().asks_trust { ", and have it trust this project" } else { "" };
        let rest = match (self.route, mode) {
            (Route::Relay, _) => "Its agent's first call starts the Pillion server.".to_owned(),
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
