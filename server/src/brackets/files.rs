//! The files that `pillion balance` and the hook look at and rewrite.

use anyhow::{Result, ensure};
use std::io::Write;
use std::path::Path;

pub fn is_source(path: &Path) -> bool {
    let extension = path.extension().and_then(|extension| extension.to_str());
    matches!(extension, Some("clj" | "cljs" | "cljc" | "cljd" | "bb" | "lpy" | "edn"))
}

/// Replaces a file's text in one step, keeping its permissions and any symlink to it.
pub fn save(path: &Path, text: &str) -> Result<()> {
    let path = dunce::canonicalize(path)?;
    let permissions = path.metadata()?.permissions();
    ensure!(!permissions.readonly(), "it is read-only");
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(permissions)?;
    file.persist(&path)?;
    Ok(())
}
