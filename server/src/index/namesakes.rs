//! Which files a namespace's name means, where several projects of the workspace use that name.

use super::file::SourceFile;
use super::snapshot::Snapshot;
use crate::text::shorten;
use pillion_analysis::scope::Target;
use std::path::Path;
use std::sync::Arc;

type Files<'s> = Vec<&'s Arc<SourceFile>>;

/// The files that must agree on a namespace's names, because some code runs with any one of them.
#[derive(Default)]
pub struct Family<'s> {
    /// The namespace's own: one for each platform, say, or for each Polylith component that has this interface.
    pub files: Files<'s>,
    /// Those and all that may use their vars, in the order of their labels.
    pub users: Files<'s>,
    /// The files of other namespaces with this name.
    pub namesakes: Files<'s>,
    /// Those that mention the name, where no build file says that they mean this namespace or another.
    pub undecided: Files<'s>,
}

impl Family<'_> {
    /// Sentences on what was left out of the search for `var`, a var of this family.
    pub fn left_out(&self, snapshot: &Snapshot, var: Target) -> Vec<String> {
        let list = |files: Vec<&&Arc<SourceFile>>| {
            let labels = Vec::from_iter(files.iter().map(|file| file.label.as_str()));
            (!labels.is_empty()).then(|| shorten(&labels.join(", "), 400))
        };
        let Target { namespace, name, .. } = var;
        let rivals = self.namesakes.iter().filter(|file| file.definitions_of(namespace, name).next().is_some());
        // Every script is a namesake of `user`.
        let namesakes = if namespace == "user" { rivals.collect() } else { self.namesakes.iter().collect() };
        let users = self.undecided.iter().filter(|file| !snapshot.references_in_file(file, var).is_empty());
        let sentences = [
            list(namesakes).map(|files| format!("another project's namespace `{namespace}`, with its users: {files}")),
            list(users.collect()).map(|files| {
                format!("uses of `{namespace}/{name}` where no build file says that this project's is meant: {files}")
            }),
        ];
        sentences.into_iter().flatten().collect()
    }
}

impl Snapshot {
    /// The files with the `ns` form that code at `from` means by `namespace`.
    fn homes(&self, from: &Path, namespace: &str) -> Files<'_> {
        let files = self.files_of(namespace);
        // Any script is a home of `user`.
        let needs_ns = namespace != "user" && files.iter().any(|file| file.declares(namespace));
        let candidates = files.iter().filter(|file| !needs_ns || file.declares(namespace));
        self.projects.view(from).likeliest(candidates, |file| &file.origin.path)
    }

    /// Those of [`Self::files_of`] that code at `from` means. None if it cannot load any.
    pub fn files_meant(&self, from: &Path, namespace: &str) -> Files<'_> {
        let homes = self.homes(from, namespace);
        let continues = |file: &SourceFile| {
            !file.declares(namespace) && namespace != "user" && self.means(&file.origin.path, namespace, &homes)
        };
        self.files_of(namespace).iter().filter(|file| is_among(file, &homes) || continues(file)).collect()
    }

    /// The same for a namespace that the file at `path` is in itself, and so can load.
    pub fn files_beside(&self, path: &Path, namespace: &str) -> Files<'_> {
        match self.files_of(namespace) {
            [only] if only.origin.path == path => vec![only],
            _ => self.files_meant(path, namespace),
        }
    }

    /// Whether code at `from` may mean one of `files` by `namespace`. With none, it is a library's, and anyone's.
    pub fn means(&self, from: &Path, namespace: &str, files: &[&Arc<SourceFile>]) -> bool {
        files.is_empty() || self.homes(from, namespace).iter().any(|home| is_among(home, files))
    }

    /// Whether a program that runs in `folder` has another file for the namespace of `file`, and not this one.
    pub fn is_eclipsed(&self, file: &SourceFile, folder: &Path) -> bool {
        let Some(namespace) = file.outline.namespace().filter(|_| self.file(&file.origin.path).is_some()) else {
            return false;
        };
        let meant = self.files_meant(folder, &namespace.name);
        !meant.is_empty() && meant.iter().all(|other| other.origin != file.origin)
    }

    /// Of `files`, those that may mean `meant` by `namespace`.
    pub fn meaning<'s>(&self, files: &[&'s Arc<SourceFile>], namespace: &str, meant: &[&Arc<SourceFile>]) -> Files<'s> {
        let folders = by_folder(files).filter(|folder| self.means(&folder[0].origin.path, namespace, meant));
        folders.flatten().copied().collect()
    }

    /// The family of the file at `path`, which has a part of `namespace`.
    pub fn family(&self, path: &Path, namespace: &str) -> Family<'_> {
        let (all, mentioning) = (self.files_of(namespace), self.files_mentioning(namespace));
        if self.file(path).is_none() {
            return Family { users: mentioning, ..Family::default() };
        }
        let folders = Vec::from_iter(by_folder(&mentioning).map(|folder| {
            let from = &folder[0].origin.path;
            let (homes, view) = (self.homes(from, namespace), self.projects.view(from));
            let is_sure = homes.iter().all(|home| view.is_sure_of(&home.origin.path));
            (folder, homes, is_sure)
        }));
        let mut homes = self.homes(path, namespace);
        // Only a declared dependency ties two files together. A stray script that could mean either does not.
        loop {
            let tied =
                folders.iter().filter(|(_, meant, is_sure)| *is_sure && meant.iter().any(|it| is_among(it, &homes)));
            let is_twin = |file: &&Arc<SourceFile>| {
                homes.iter().any(|home| self.projects.share_interface(namespace, &home.origin.path, &file.origin.path))
            };
            let mut kin = tied.flat_map(|(_, meant, _)| meant.iter().copied()).chain(all.iter().filter(is_twin));
            let Some(new) = kin.find(|file| !is_among(file, &homes)) else { break };
            homes.push(new);
        }
        let mut family = Family::default();
        for (folder, meant, _) in folders {
            match meant.iter().filter(|file| is_among(file, &homes)).count() {
                0 if !meant.is_empty() => {}
                ours if ours == meant.len() && ours > 0 => family.users.extend(folder),
                _ => family.undecided.extend(folder),
            }
        }
        (family.files, family.namesakes) = all.iter().partition(|file| is_among(file, &family.users));
        family
    }
}

pub fn is_among(file: &Arc<SourceFile>, files: &[&Arc<SourceFile>]) -> bool {
    files.iter().any(|other| Arc::ptr_eq(file, other))
}

/// The files of one folder all see the same, so it is worked out once for each run of them.
fn by_folder<'a, 's>(files: &'a [&'s Arc<SourceFile>]) -> impl Iterator<Item = &'a [&'s Arc<SourceFile>]> {
    files
        .chunk_by(|one, other| one.label.rsplit_once('/').map(|it| it.0) == other.label.rsplit_once('/').map(|it| it.0))
}
