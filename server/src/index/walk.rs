//! Which files under a folder are the project's own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// A walk stops here, as it would in a home folder opened by mistake.
const MOST_ENTRIES: usize = 500_000;

/// The files that make a folder a project.
pub(super) const PROJECT_FILES: [&str; 4] = ["deps.edn", "project.clj", "bb.edn", "shadow-cljs.edn"];

#[derive(Default)]
pub struct Listing {
    pub files: Vec<PathBuf>,
    pub(super) folders: HashSet<PathBuf>,
    pub(super) projects: Vec<PathBuf>,
    /// Why a folder could not be listed.
    pub failures: Vec<ignore::Error>,
    /// Whether the walk stopped at its limit.
    pub is_cut: bool,
}

/// The files under `folder` that are `wanted`, sorted, by the rules of the index.
pub fn source_files(folder: &Path, wanted: fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut files = list(folder, wanted).files;
    files.sort();
    files
}

/// Leaves out what is hidden, ignored by git, a symlink, or a build's output. `root` is absolute.
pub fn list(root: &Path, wanted: fn(&Path) -> bool) -> Listing {
    // Outside a repository its own ignore files still count, but not those of the folders above.
    let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    let listing = walk(root, wanted, in_repository);
    // A repository that ignores all of it, as one of dotfiles in the home folder does, is not this project's.
    let is_disowned = in_repository && listing.files.is_empty() && listing.projects.is_empty();
    if is_disowned && !root.join(".git").exists() { walk(root, wanted, false) } else { listing }
}

fn walk(root: &Path, wanted: fn(&Path) -> bool, in_repository: bool) -> Listing {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.require_git(in_repository).parents(in_repository);
    walk.filter_entry(|entry| entry.depth() == 0 || !is_build_output(entry.path()));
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
        if PROJECT_FILES.iter().any(|name| entry.file_name() == *name) {
            listing.projects.push(entry.path().to_owned());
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
    listing
}

fn is_build_output(path: &Path) -> bool {
    let is_in_project = || PROJECT_FILES.iter().any(|name| path.with_file_name(name).exists());
    path.ends_with("node_modules") || (path.ends_with("target") && is_in_project())
}
