//! Logs of one JSON line a record, which several processes may append to.

use super::folders;
use anyhow::{Context, Result};
use serde::Serialize;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Appends JSON lines to an owner-only file that other processes may append to as well.
pub struct Writer {
    path: PathBuf,
    rotate_at: Option<u64>,
    file: Option<File>,
}

impl Writer {
    pub fn new(path: PathBuf, rotate_at: Option<u64>) -> Self {
        Self { path, rotate_at, file: None }
    }

    pub fn append(&mut self, record: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        self.write(&line).with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn write(&mut self, line: &[u8]) -> io::Result<()> {
        let mut file = match self.file.take() {
            Some(file) if !self.is_spent(&file)? => file,
            _ => self.open()?,
        };
        file.write_all(line)?;
        self.file = Some(file);
        Ok(())
    }

    /// Whether `file` is full, or was deleted, so that lines written to it would be lost.
    fn is_spent(&self, file: &File) -> io::Result<bool> {
        let metadata = file.metadata()?;
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::nlink(&metadata) == 0 {
            return Ok(true);
        }
        Ok(self.rotate_at.is_some_and(|limit| metadata.len() >= limit))
    }

    fn open(&self) -> io::Result<File> {
        let open = || folders::private_file().read(true).append(true).open(&self.path);
        let file = open()?;
        if !self.is_spent(&file)? {
            return Ok(file);
        }
        // Of two processes that find it full, the second must not rotate the fresh one away.
        file.lock()?;
        if self.is_spent(&open()?)? {
            std::fs::rename(&self.path, previous(&self.path))?;
        }
        open()
    }
}

/// The file that the journal at `path` is rotated to.
pub fn previous(path: &Path) -> PathBuf {
    path.with_extension("1.jsonl")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_writers_share_one_rotation() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal.jsonl");
        let mut writers = [Writer::new(path.clone(), Some(8)), Writer::new(path.clone(), Some(8))];
        for number in 0..6 {
            writers[number % 2].append(&number).unwrap();
        }
        assert_eq!(std::fs::read_to_string(previous(&path)).unwrap(), "0\n1\n2\n3\n");
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "4\n5\n");
    }
}
