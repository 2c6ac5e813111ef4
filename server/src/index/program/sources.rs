//! The workspace's source files, from the index where a server keeps one, and else from one walk.

use super::super::Snapshot;
use crate::workspace::Workspace;
use crate::workspace::files::{is_source, is_source_or_edn};
use crate::workspace::project::{Projects, walk};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub enum Files {
    Indexed(Arc<Snapshot>),
    Listed { all: Vec<PathBuf>, by_name: FxHashMap<OsString, Vec<usize>>, projects: Arc<Projects> },
}

impl Files {
    pub fn list(workspace: &Workspace) -> Self {
        let mut listing = walk::list(workspace.root(), is_source_or_edn);
        let folders = listing.build_files.iter().filter_map(|file| file.parent()).chain([workspace.root()]);
        let projects = Arc::new(Projects::read(workspace, folders.map(Path::to_owned)));
        listing.files.sort();
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (index, path) in listing.files.iter().enumerate() {
            by_name.entry(path.file_name().unwrap_or_default().to_owned()).or_default().push(index);
        }
        Self::Listed { all: listing.files, by_name, projects }
    }

    pub fn projects(&self) -> &Arc<Projects> {
        match self {
            Self::Indexed(snapshot) => &snapshot.projects,
            Self::Listed { projects, .. } => projects,
        }
    }

    /// Source and EDN files.
    pub fn all(&self) -> Vec<&Path> {
        match self {
            Self::Indexed(snapshot) => {
                let others = snapshot.edn_files.iter().chain(snapshot.unread.keys());
                snapshot.files().map(|file| &file.origin.path).chain(others).map(PathBuf::as_path).collect()
            }
            Self::Listed { all, .. } => all.iter().map(PathBuf::as_path).collect(),
        }
    }

    /// Those that are where `require` would look for `namespace`, by its `resource`.
    pub fn at(&self, namespace: &str, resource: &Path) -> Vec<&Path> {
        let mut files: Vec<&Path> = match self {
            Self::Indexed(snapshot) => snapshot.files_of(namespace).iter().map(|file| &*file.origin.path).collect(),
            Self::Listed { all, by_name, .. } => {
                let namesakes = resource.file_name().and_then(|name| by_name.get(name));
                namesakes.into_iter().flatten().map(|&index| &*all[index]).collect()
            }
        };
        files.retain(|path| path.ends_with(resource));
        files
    }

    /// All that may use `namespace`, and perhaps more.
    pub fn mentioning(&self, namespace: &str) -> Vec<&Path> {
        match self {
            Self::Indexed(snapshot) => snapshot.files_mentioning(namespace).iter().map(|it| &*it.origin.path).collect(),
            Self::Listed { all, .. } => all.iter().map(PathBuf::as_path).filter(|path| is_source(path)).collect(),
        }
    }

    /// False if the index shows that loading `required` cannot lead to `goal`. `cleared` are the names known not to.
    pub fn may_lead_to(&self, required: &str, goal: &str, cleared: &mut FxHashSet<String>) -> bool {
        let Self::Indexed(snapshot) = self else { return true };
        let mut pending = vec![required];
        while let Some(name) = pending.pop() {
            if name == goal {
                cleared.clear();
                return true;
            }
            if !cleared.contains(name) {
                cleared.insert(name.to_owned());
                pending.extend(
                    snapshot
                        .parts_of(name)
                        .flat_map(|part| &part.requires)
                        .filter(|it| it.loads)
                        .map(|it| it.namespace.as_str()),
                );
            }
        }
        false
    }

    /// What changes whenever the file does, if the index has it.
    pub fn digest(&self, path: &Path) -> Option<u64> {
        match self {
            Self::Indexed(snapshot) => snapshot.file(path).map(|file| file.digest),
            Self::Listed { .. } => None,
        }
    }
}
