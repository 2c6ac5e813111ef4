//! The files that editors hold with unsaved changes.

use crate::workspace::unsaved::is_listed;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Unsaved(Mutex<HashMap<u64, Vec<PathBuf>>>);

impl Unsaved {
    /// Replaces what `editor` reported before. An editor that leaves reports nothing.
    pub fn set(&self, editor: u64, paths: Vec<PathBuf>) {
        let mut editors = self.0.lock();
        if paths.is_empty() {
            editors.remove(&editor);
        } else {
            editors.insert(editor, paths.into_iter().map(|path| dunce::canonicalize(&path).unwrap_or(path)).collect());
        }
    }

    /// `path` must be canonical.
    pub fn contains(&self, path: &Path) -> bool {
        self.0.lock().values().flatten().any(|unsaved| unsaved == path) || is_listed(path)
    }
}
