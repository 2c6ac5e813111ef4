//! The files that open editors hold with unsaved changes, for every process of this user to see.
//!
//! Each editor keeps a list in the state folder, and a lock beside it for as long as it lives. So a server that has only
//! just started, or one that no editor can join, keeps off those files too.

use super::folders;
use anyhow::Result;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// One editor's list.
pub struct List {
    lock: NamedTempFile,
}

impl List {
    /// `paths` must be canonical.
    pub fn publish(paths: &[&Path]) -> Result<Self> {
        let folder = folders::unsaved()?;
        folders::create_private(&folder)?;
        let list = Self { lock: tempfile::Builder::new().prefix("editor-").tempfile_in(&folder)? };
        list.lock.as_file().lock()?;
        let mut text = NamedTempFile::new_in(&folder)?;
        text.write_all(&serde_json::to_vec(&Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())))?)?;
        text.persist(list.lock.path().with_extension("json"))?;
        Ok(list)
    }
}

impl Drop for List {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.lock.path().with_extension("json"));
    }
}

/// Whether a living editor lists the canonical `path`.
pub fn is_listed(path: &Path) -> bool {
    loop {
        let entries = folders::unsaved().into_iter().flat_map(fs::read_dir).flatten().flatten();
        let lists = entries.map(|entry| entry.path()).filter(|file| file.extension().is_some_and(|it| it == "json"));
        // A list that has gone meanwhile may have been replaced by a newer one.
        if let Some(lists) = lists.map(|list| read(&list)).collect::<Option<Vec<_>>>() {
            return lists.iter().flatten().any(|listed| listed == path);
        }
    }
}

/// Nothing if the list has gone. That of an editor which was killed is removed.
fn read(list: &Path) -> Option<Vec<PathBuf>> {
    let lock = list.with_extension("");
    if File::open(&lock).is_ok_and(|lock| lock.try_lock_shared().is_ok()) {
        let _ = (fs::remove_file(list), fs::remove_file(lock));
        return Some(Vec::new());
    }
    match fs::read(list) {
        Err(_) if list.symlink_metadata().is_err() => None,
        read => Some(serde_json::from_slice(&read.unwrap_or_default()).unwrap_or_default()),
    }
}
