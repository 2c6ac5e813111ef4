//! Which checkout a path is in. A git worktree or a clone inside a project is another copy, or another program.
//!
//! A submodule is part of the checkout that pins it.

use super::{Projects, is_project};
use crate::workspace::Workspace;
use pillion_relay::rendezvous::is_worktree;
use std::path::Path;

/// Whether `folder` is the top of a clone or of a linked worktree.
pub(super) fn is_checkout(folder: &Path) -> bool {
    folder.join(".git").metadata().is_ok_and(|git| git.is_dir() || is_worktree(folder))
}

/// The checkout that `path` is in, if that is not the one of the project at `folder`, nor one that it depends on.
pub fn other_checkout<'p>(workspace: &Workspace, folder: &Path, path: &'p Path) -> Option<&'p Path> {
    let mut apart = path.ancestors().take_while(|above| !folder.starts_with(above));
    let checkout = apart.find(|above| is_checkout(above))?;
    // A folder that merely holds several clones is none of them.
    if !is_project(folder) && !folder.join(".git").exists() {
        return None;
    }
    let projects = Projects::read(workspace, [folder.to_owned()]);
    let is_needed = projects.paths().any(|needed| needed.starts_with(checkout) && path.starts_with(needed));
    (!is_needed).then_some(checkout)
}
