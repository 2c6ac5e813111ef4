//! The folder being served: which paths lie inside it, and where its state is kept.

pub mod agents;
pub mod choices;
mod decoded;
pub mod files;
pub mod folders;
pub mod json_lines;
pub mod mode;
pub mod project;
mod root;
pub mod save;
pub mod shell;
pub mod terminal;
pub mod tree;
pub mod unsaved;

pub use decoded::Decoded;

use anyhow::{Context, Result, bail, ensure};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// The largest file that a tool reads, in bytes.
pub const FILE_LIMIT: u64 = 16 * 1024 * 1024;

#[derive(Clone)]
pub struct Workspace {
    root: Arc<Path>,
}

impl Workspace {
    /// Opens `folder`, or the working directory.
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let folder = folder.unwrap_or(Path::new("."));
        let root =
            dunce::canonicalize(folder).with_context(|| format!("cannot open the workspace {}", folder.display()))?;
        ensure!(root.is_dir(), "the workspace {} is not a folder", folder.display());
        Ok(Self { root: root.into() })
    }

    /// Absolute, with symlinks resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The real place of a caller's `path`, which need not exist yet but must lie inside the workspace.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = path.as_ref();
        let joined = self.root.join(path);
        let existing = joined.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(&joined);
        let Ok(mut real) = dunce::canonicalize(existing) else {
            bail!("{} goes through a symlink that leads nowhere", path.display());
        };
        for part in joined.strip_prefix(existing)?.components() {
            ensure!(
                matches!(part, Component::Normal(_)),
                "{} goes through a folder that does not exist",
                path.display()
            );
            real.push(part);
        }
        ensure!(real.starts_with(&self.root), "{} is outside the workspace {}", path.display(), self.root.display());
        Ok(real)
    }

    /// `path` as answers show it: from the root with forward slashes, or whole when it lies elsewhere.
    pub fn display(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            Ok(inside) => inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            Err(_) => path.display().to_string(),
        }
    }

    /// The text of a Clojure or EDN file inside the workspace.
    pub fn read(&self, path: &Path) -> Result<String> {
        self.read_as(path, files::Sort::Clojure).map(Decoded::into_text)
    }

    /// A file that lies inside the workspace and is of this `sort`, once every symlink is followed.
    pub fn read_as(&self, path: &Path, sort: files::Sort) -> Result<Decoded> {
        let real = self.resolve(path)?;
        files::read(&real, sort).with_context(|| format!("cannot read {}", self.display(&real)))
    }
}
