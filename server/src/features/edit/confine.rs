//! Which files a batch may write.

use super::{Batch, Op, Reach};
use crate::workspace::Workspace;
use crate::workspace::files::has_clojure_syntax;
use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};

/// What is in these runs as code or steers Pillion, whatever the mode.
const PROTECTED: [&str; 4] = [".git", ".calva", ".clj-kondo", ".pillion.edn"];

/// The real place of `path`, if `op` may write there.
pub fn resolve(workspace: &Workspace, batch: &Batch, path: &Path, op: Op) -> Result<PathBuf> {
    let (given, real) = (workspace.root().join(path), workspace.resolve(path)?);
    let shown = workspace.display(&given);
    // A symlink counts under both of its names.
    for name in [&given, &real] {
        let parts = name.strip_prefix(workspace.root()).unwrap_or(Path::new(""));
        // macOS folds all of Unicode's cases, and so takes the Kelvin sign for a k.
        let is_named = |known: &&&str| parts.iter().any(|part| part.to_string_lossy().to_lowercase() == **known);
        if let Some(part) = PROTECTED.iter().find(is_named) {
            bail!("{shown} is protected: only the person changes {part}");
        }
        let is_new_sql = batch.reach == Reach::ClojureAndNewSql && op == Op::Create && is_sql(name);
        ensure!(has_clojure_syntax(name) || is_new_sql, "{} is not a Clojure or EDN file", workspace.display(name));
    }
    let linked = PROTECTED.iter().filter_map(|name| dunce::canonicalize(workspace.root().join(name)).ok());
    ensure!(
        !linked.chain(batch.protected.iter().cloned()).any(|protected| real.starts_with(protected)),
        "{shown} is protected: only the person changes it"
    );

    let exists = real.symlink_metadata().is_ok();
    if !exists && let Some(twin) = with_underscores(&real).filter(|twin| op == Op::Create || twin.exists()) {
        bail!("{shown} has dashes where the disk has underscores. Use {}", workspace.display(&twin));
    }
    match op {
        Op::Create => ensure!(!exists, "{shown} exists already, and `create` does not overwrite"),
        _ => ensure!(exists, "{shown} does not exist; `create` makes a file"),
    }
    Ok(real)
}

pub fn is_sql(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "sql")
}

/// `path` with underscores from its first missing part on, if that part exists when it is spelt so.
fn with_underscores(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|part| part.exists())?;
    let mut twin = existing.to_owned();
    for (depth, part) in path.strip_prefix(existing).ok()?.iter().enumerate() {
        twin.push(part.to_str()?.replace('-', "_"));
        if depth == 0 && !twin.exists() {
            return None;
        }
    }
    Some(twin)
}
