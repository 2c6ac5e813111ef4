//! Where our two programs are, and how to write a command for a shell.

use crate::workspace::Workspace;
use crate::workspace::shell::PersonsCommand;
use serde::{Deserialize, Serialize};
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The folder that holds `pillion` and `relay`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Programs(PathBuf);

impl Programs {
    /// By the path that this process was started by, links unresolved: that is the one that survives an upgrade.
    pub fn running() -> Self {
        static RUNNING: LazyLock<Programs> = LazyLock::new(|| {
            let beside = |program: PathBuf| Some(Programs(program.parent()?.to_owned()));
            let started = std::env::args_os().next().and_then(|name| which::which(name).ok());
            let started = started.and_then(beside).filter(|programs| programs.relay().is_file());
            started.or_else(|| beside(std::env::current_exe().ok()?)).unwrap_or(Programs(PathBuf::new()))
        });
        RUNNING.clone()
    }

    pub fn relay(&self) -> PathBuf {
        self.0.join(format!("relay{EXE_SUFFIX}"))
    }

    pub fn pillion(&self) -> PathBuf {
        self.0.join(format!("pillion{EXE_SUFFIX}"))
    }

    pub fn command_for(&self, workspace: &Workspace) -> PersonsCommand {
        let program = self.pillion();
        let program = name_on_path(&program).map_or(program.to_string_lossy(), Into::into);
        PersonsCommand { program: shell_line([program]), folder: shell_line([workspace.root().to_string_lossy()]) }
    }
}

/// The bare name of `program`, if PATH leads to this very file.
pub(super) fn name_on_path(program: &Path) -> Option<&str> {
    let name = program.file_stem()?.to_str()?;
    (which::which(name).ok()?.canonicalize().ok()? == program.canonicalize().ok()?).then_some(name)
}

/// The words as one command line, quoted for this system's shell.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| match cfg!(windows) {
        true if word.contains(|c: char| !c.is_alphanumeric() && !r"\/:._-".contains(c)) => format!("\"{word}\""),
        true => word.to_owned(),
        // Only a NUL cannot be quoted, and no path holds one.
        false => shlex::try_quote(word).unwrap_or_default().into_owned(),
    };
    Vec::from_iter(words.into_iter().map(|word| quote(word.as_ref()))).join(" ")
}
