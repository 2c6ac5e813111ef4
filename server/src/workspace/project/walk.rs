//! Which files under a folder are the project's own.

use super::checkout::is_checkout;
use super::{Tool, is_project};
use parking_lot::Mutex;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A walk stops here, as it would in a home folder opened by mistake.
const MOST_ENTRIES: usize = 500_000;

#[derive(Default)]
pub struct Listing {
    pub files: Vec<PathBuf>,
    pub folders: HashSet<PathBuf>,
    pub build_files: BTreeSet<PathBuf>,
    /// The worktrees and clones that were left out.
    pub checkouts: Vec<PathBuf>,
    /// Why a folder could not be listed.
    pub failures: Vec<ignore::Error>,
    /// Whether the walk stopped at its limit.
    pub is_cut: bool,
}

/// Leaves out what is hidden, ignored by git, a symlink, a build's output or another checkout. `root` is absolute.
pub fn list(root: &Path, wanted: fn(&Path) -> bool) -> Listing {
    list_to_depth(root, wanted, None)
}

pub fn list_to_depth(root: &Path, wanted: fn(&Path) -> bool, depth: Option<usize>) -> Listing {
    // Outside a repository its own ignore files still count, but not those of the folders above.
    let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    let listing = walk(root, wanted, depth, in_repository);
    // A repository that has none of it is not this project's: one of dotfiles in the home folder, or a bare one.
    let is_disowned = in_repository && listing.files.is_empty() && listing.build_files.is_empty();
    if is_disowned && !is_checkout(root) { walk(root, wanted, depth, false) } else { listing }
}

fn walk(root: &Path, wanted: fn(&Path) -> bool, depth: Option<usize>, in_repository: bool) -> Listing {
    // A folder that merely holds several clones is there for them.
    let is_one_checkout = in_repository || is_project(root);
    let checkouts = Arc::new(Mutex::new(Vec::new()));
    let passed = checkouts.clone();
    let mut walk = ignore::WalkBuilder::new(root);
    walk.require_git(in_repository).parents(in_repository).max_depth(depth).filter_entry(move |entry| {
        if entry.depth() == 0 || !entry.file_type().is_some_and(|kind| kind.is_dir()) {
            return true;
        }
        if is_one_checkout && is_checkout(entry.path()) {
            passed.lock().push(entry.path().to_owned());
            return false;
        }
        !is_build_output(entry.path())
    });
    let mut listing = Listing::default();
    for (seen, entry) in walk.build().enumerate() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(failure) => {
                listing.failures.extend(failure.is_io().then_some(failure));
                continue;
            }
        };
        let Some(kind) = entry.file_type() else { continue };
        if Tool::of(entry.path()).is_some() {
            listing.build_files.insert(entry.path().to_owned());
        }
        if seen >= MOST_ENTRIES {
            listing.is_cut = true;
            break;
        } else if kind.is_dir() {
            listing.folders.insert(entry.into_path());
        } else if kind.is_file() && wanted(entry.path()) {
            listing.files.push(entry.into_path());
        }
    }
    listing.checkouts = std::mem::take(&mut checkouts.lock());
    listing
}

fn is_build_output(folder: &Path) -> bool {
    folder.ends_with("node_modules") || (folder.ends_with("target") && folder.parent().is_some_and(is_project))
}
