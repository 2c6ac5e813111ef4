//! The files that the editor has open: which have changed on disk, and what lint finds in them.
//!
//! Their stamps are looked at, ten times a second while a server runs. A watch would be quicker, but can miss a folder
//! that has just been made or replaced, and the person's next save would then undo an agent's edit.

use super::project::Project;
use super::server::Asker;
use crate::workspace::files::{changed, has_clojure_syntax};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Clone, Deserialize)]
pub struct OpenFile {
    /// As the editor has it.
    pub path: PathBuf,
    #[serde(skip)]
    pub real: PathBuf,
    #[serde(default)]
    pub unsaved: bool,
    /// Whether to show lint's findings in it.
    #[serde(default)]
    pub lint: bool,
}

/// With symlinks resolved as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    let resolve = |part: &Path| Some(dunce::canonicalize(part).ok()?.join(path.strip_prefix(part).ok()?));
    path.ancestors().find_map(resolve).map_or_else(|| path.to_owned(), |real| real.components().collect())
}

#[derive(Default)]
pub struct Files {
    pub open: Vec<OpenFile>,
    /// Of those that are followed and exist.
    stamps: HashMap<PathBuf, (u64, Option<SystemTime>)>,
    /// The findings that the editor shows, for each file that has any.
    shown: HashMap<PathBuf, Value>,
    /// The files of the latest request for findings.
    linted: Vec<PathBuf>,
    pub is_lint_due: bool,
}

impl Project {
    pub(super) fn report_unsaved(&mut self) {
        let paths = Vec::from_iter(self.files.open.iter().filter(|file| file.unsaved).map(|file| &file.path));
        if let Some(server) = &mut self.server {
            server.ask(Asker::Nobody, "unsaved", json!({"paths": paths}));
        }
    }

    fn followed(&self) -> impl Iterator<Item = &OpenFile> {
        let open = self.files.open.iter().filter(|_| self.server.is_some());
        open.filter(|file| file.real.starts_with(self.workspace.root()) && has_clojure_syntax(&file.real))
    }

    /// A file that was not followed until now counts as changed: it may have, since the editor read it.
    pub(super) fn follow_files(&mut self) {
        let stamp = |file: &OpenFile| file.path.metadata().ok().map(|it| (file.path.clone(), (it.len(), changed(&it))));
        let stamps = HashMap::from_iter(self.followed().filter(|file| !file.unsaved).filter_map(stamp));
        let is_news = |path: &&PathBuf| self.files.stamps.get(*path) != stamps.get(*path);
        let paths = Vec::from_iter(stamps.keys().filter(is_news));
        if !paths.is_empty() {
            self.tell("changed", json!({"paths": paths}));
            self.files.is_lint_due = true;
        }
        self.files.stamps = stamps;
        self.lint();
    }

    fn lint(&mut self) {
        if self.server.as_ref().is_some_and(|server| server.is_asked_by(&Asker::Lint)) {
            return;
        }
        let paths = Vec::from_iter(self.followed().filter(|file| file.lint).map(|file| file.path.clone()));
        if !std::mem::take(&mut self.files.is_lint_due) && paths == self.files.linted {
            return;
        }
        self.files.linted = paths;
        match self.server.as_mut().filter(|_| !self.files.linted.is_empty()) {
            Some(server) => server.ask(Asker::Lint, "diagnostics", json!({"paths": self.files.linted})),
            None => self.show_findings(&Value::Null),
        }
    }

    /// `lists` has one for each file that was asked about. The findings in any other file are taken away.
    pub(super) fn show_findings(&mut self, lists: &Value) {
        let lists = self.files.linted.iter().cloned().zip(lists.as_array().into_iter().flatten().cloned());
        let (now, none) = (HashMap::<_, _>::from_iter(lists.filter(|(_, list)| *list != json!([]))), json!([]));
        let gone = self.files.shown.keys().filter(|path| !now.contains_key(*path)).map(|path| (path, &none));
        for (path, findings) in now.iter().chain(gone) {
            self.tell("diagnostics", json!({"path": path, "findings": findings}));
        }
        self.files.shown = now;
    }
}
