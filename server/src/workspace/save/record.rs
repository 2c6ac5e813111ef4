//! What a batch has set out to do, and how far it has come, for the process that finds it killed.
//!
//! A record is a file in the user's state folder, where no repository can plant one. Its first line lists the swaps, and
//! each later phase adds an empty line. It is locked for as long as its batch runs.

use super::swap::Swap;
use crate::workspace::folders;
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Phase {
    /// The spares are being written, and no file has changed.
    #[default]
    Staging,
    Placing,
    /// Every file is in place, and the batch will not be undone.
    Placed,
}

/// Dropping it ends the batch.
#[derive(Default)]
pub struct Record {
    pub phase: Phase,
    /// None where the state folder cannot be written, which is no reason to refuse a save.
    file: Option<(PathBuf, File)>,
}

impl Record {
    pub fn begin(swaps: &[Swap]) -> Self {
        let mut record = Self::default();
        if record.write(swaps).is_err() {
            return Self::default();
        }
        record
    }

    fn write(&mut self, swaps: &[Swap]) -> Result<()> {
        let folder = folders::saves()?;
        folders::create_private(&folder)?;
        let (file, path) = tempfile::Builder::new().prefix("batch-").tempfile_in(folder)?.keep()?;
        let (_, file) = self.file.insert((path, file));
        file.lock()?;
        Ok(file.write_all((serde_json::to_string(swaps)? + "\n").as_bytes())?)
    }

    /// `phase` is the next one.
    pub fn enter(&mut self, phase: Phase, is_synced: bool) -> Result<()> {
        if let Some((path, file)) = &mut self.file {
            let written = file.write_all(b"\n").and_then(|()| if is_synced { file.sync_data() } else { Ok(()) });
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        self.phase = phase;
        Ok(())
    }

    /// The batches whose process is gone, and whose files all lie under `root`.
    pub fn abandoned(root: &Path) -> impl Iterator<Item = (Self, Vec<Swap>)> {
        let entries = folders::saves().into_iter().flat_map(fs::read_dir).flatten().flatten();
        entries.filter_map(|entry| Self::take_over(entry.path(), root))
    }

    fn take_over(path: PathBuf, root: &Path) -> Option<(Self, Vec<Swap>)> {
        // Before the lock, which another workspace's next start must find free.
        let swaps: Vec<Swap> = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        if !swaps.iter().all(|swap| swap.path.starts_with(root)) {
            return None;
        }
        let mut file = File::options().read(true).append(true).open(&path).ok()?;
        // A batch that has just ended deleted its record before it let go of the lock.
        file.try_lock().ok().filter(|()| path.exists())?;
        let mut text = String::new();
        file.read_to_string(&mut text).ok()?;
        let phase = match text.lines().count() {
            ..=1 => Phase::Staging,
            2 => Phase::Placing,
            _ => Phase::Placed,
        };
        Some((Self { phase, file: Some((path, file)) }, swaps))
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        if let Some((path, _)) = &self.file {
            let _ = fs::remove_file(path);
        }
    }
}
