//! The files that `pillion balance` and the hook look at and rewrite.

use anyhow::{Context, Result, ensure};
use pillion_syntax::repair::MAX_BYTES;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

pub fn is_source(path: &Path) -> bool {
    let extension = path.extension().and_then(|extension| extension.to_str());
    matches!(extension, Some("clj" | "cljs" | "cljc" | "cljd" | "bb" | "lpy" | "edn"))
}

pub fn read(path: &Path) -> Result<String> {
    read_text(File::open(path)?)
}

/// Stops reading at the limit, so endless input gets a quick refusal.
pub fn read_text(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_BYTES, "it is over the limit of {} MB", MAX_BYTES >> 20);
    String::from_utf8(bytes).context("it is not UTF-8")
}

/// Replaces a file's text in one step, keeping its permissions and any symlink to it.
pub fn save(path: &Path, old: &str, new: &str) -> Result<()> {
    let path = dunce::canonicalize(path)?;
    let permissions = path.metadata()?.permissions();
    ensure!(!permissions.readonly(), "it is read-only");
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(new.as_bytes())?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    ensure!(read(&path)? == old, "it was changed by someone else meanwhile");
    file.persist(&path)?;
    Ok(())
}
