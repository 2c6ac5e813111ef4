//! Saving a repair, for `pillion balance` and the hook.

use crate::workspace::Decoded;
use crate::workspace::save::{self, Change, Old};
use anyhow::{Context, Result};
use std::path::Path;

/// Any symlink to the file stays.
pub fn save(path: &Path, label: &str, old: &Decoded, repaired: &str) -> Result<()> {
    let path = dunce::canonicalize(path).with_context(|| format!("cannot write {label}"))?;
    save::one(Change { path: &path, label, old: Old::Bytes(old.bytes()), new: &old.encode(repaired, &[])? })
}
