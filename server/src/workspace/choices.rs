//! What the person chose for one workspace: the mode to start in, and which of its own settings may count.
//!
//! It is one small file in the user's state folder, where no repository reaches. The editors and the shell share it.

use super::mode::{Mode, Modes};
use super::{Workspace, folders};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::Path;

const FILE: &str = "choices.json";

/// A mode, with the one that turning evaluation off leads back to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub base: Mode,
    pub evaluation: bool,
}

impl Kept {
    pub fn of(modes: &Modes) -> Self {
        Self { base: modes.base(), evaluation: modes.get() == Mode::Dev }
    }

    pub fn mode(self) -> Mode {
        if self.evaluation { Mode::Dev } else { self.base }
    }

    /// After the person has chosen `mode`.
    pub fn with(self, mode: Mode) -> Self {
        if mode == Mode::Dev { Self { evaluation: true, ..self } } else { Self { base: mode, evaluation: false } }
    }

    /// The most that both allow.
    pub fn within(self, other: Self) -> Self {
        let base = match (self.evaluation, other.evaluation) {
            (true, false) => other.base,
            (false, true) => self.base,
            _ if self.base == other.base => self.base,
            _ => Mode::Inspect,
        };
        Self { base, evaluation: self.evaluation && other.evaluation }
    }

    /// Puts a server that has just started in this mode.
    pub fn apply(self, modes: &Modes) -> Result<()> {
        modes.set(self.base)?;
        modes.set_evaluation(self.evaluation)
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    pub kept: Option<Kept>,
    /// Whether each value that the project's own files ask for was allowed.
    pub answers: BTreeMap<String, bool>,
    /// Each editor's evaluation setting as last seen, so that a change made while the project was closed is noticed.
    pub editors: BTreeMap<String, Seen>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    /// The person's own setting.
    pub own: Grant,
    /// The project's, if it has one that may count.
    pub project: Option<bool>,
}

/// The projects in which an editor's setting allows evaluation.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grant {
    #[default]
    Off,
    /// Those where the person has turned it on.
    Chosen,
    All,
}

impl Choices {
    /// Read each time, since another process may have changed them.
    pub fn of(workspace: &Workspace) -> Result<Self> {
        Self::read(&workspace.state_path()?.join(FILE))
    }

    /// The mode for a server that nobody gave one. A file that does not read grants nothing.
    pub fn kept(workspace: &Workspace) -> Kept {
        let choices = Self::of(workspace).inspect_err(|error| log::warn!("{error:#}"));
        choices.unwrap_or_default().kept.unwrap_or_default()
    }

    /// Has the workspace start in `mode` from now on.
    pub fn keep(workspace: &Workspace, mode: Mode) -> Result<()> {
        anyhow::ensure!(mode != Mode::Restricted, "`restricted` cannot be kept: it is given at start, with its policy");
        Self::change(workspace, |choices| choices.kept = Some(choices.kept.unwrap_or_default().with(mode)))
    }

    /// Also mends a file that does not read. The editors stay known, so that none brings its old memory back.
    pub fn forget(workspace: &Workspace, editor: String) -> Result<()> {
        let known = Self::of(workspace).or_else(|_| {
            std::fs::remove_file(workspace.state_path()?.join(FILE))?;
            anyhow::Ok(Self::default())
        })?;
        let editors = known.editors.into_keys().chain([editor]).map(|editor| (editor, Seen::default())).collect();
        Self::change(workspace, |choices| *choices = Self { editors, ..Self::default() })
    }

    /// Makes one change, in turn with other processes.
    pub fn change<T>(workspace: &Workspace, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let folder = workspace.state_folder()?;
        let file = folder.join(FILE);
        let turn = folders::private_file().append(true).open(file.with_extension("lock"))?;
        turn.lock()?;
        let before = Self::read(&file)?;
        let mut choices = before.clone();
        let outcome = change(&mut choices);
        if choices != before {
            workspace.register()?;
            choices.write(&folder, &file).with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(outcome)
    }

    fn read(file: &Path) -> Result<Self> {
        let read = match std::fs::read(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        read.with_context(|| format!("cannot read {}; delete it to start afresh", file.display()))
    }

    fn write(&self, folder: &Path, file: &Path) -> Result<()> {
        let mut fresh = tempfile::NamedTempFile::new_in(folder)?;
        fresh.write_all(&serde_json::to_vec_pretty(self)?)?;
        fresh.persist(file)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::mode::Needs;

    #[test]
    fn what_lies_within_two_modes_allows_no_more_than_either() {
        let bases = [Mode::Inspect, Mode::Edit, Mode::Readonly].into_iter();
        let all = Vec::from_iter(bases.flat_map(|base| [false, true].map(|evaluation| Kept { base, evaluation })));
        for (a, b) in all.iter().flat_map(|&a| all.iter().map(move |&b| (a, b))) {
            for needs in [Needs::Write, Needs::Evaluate, Needs::Dev] {
                let both = a.mode().allows(needs) && b.mode().allows(needs);
                assert_eq!(a.within(b).mode().allows(needs), both, "{a:?} {b:?} {needs:?}");
            }
        }
    }
}
