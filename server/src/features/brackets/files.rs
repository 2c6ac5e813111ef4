//! The files that `pillion balance` and the hook look at and rewrite.

use crate::workspace::files::read_text;
use crate::workspace::save::{self, Change, Old};
use anyhow::{Context, Result};
use pillion_repair::MAX_BYTES;
use std::fs::File;
use std::path::Path;

pub fn read(path: &Path) -> Result<String> {
    read_text(File::open(path)?, MAX_BYTES)
}

/// Saves a repair, keeping any symlink to the file.
pub fn save(path: &Path, label: &str, old: &str, new: &str) -> Result<()> {
    let path = dunce::canonicalize(path).with_context(|| format!("cannot write {label}"))?;
    save::one(Change { path: &path, label, old: Old::Text(old), new })
}
