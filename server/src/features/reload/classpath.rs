//! Which of the workspace's files a REPL has for a namespace, and which must stay out of it.

use super::plan::{declares, main_namespace};
use crate::index::{Snapshot, SourceFile};
use crate::repl::{Files, Repl};
use crate::workspace::project::{Project, other_checkout};
use pillion_analysis::munge;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub struct Classpath<'a> {
    pub snapshot: &'a Snapshot,
    pub repl: &'a Repl,
    folders: Vec<PathBuf>,
    /// The folders of the projects that are another implementation of something on the classpath.
    rivals: OnceLock<HashSet<&'a Path>>,
}

/// The name of `path` on a classpath, if it is where `require` would look for `ns`.
fn resource(ns: &str, path: &Path) -> Option<PathBuf> {
    let resource = PathBuf::from(munge::stem_of(ns)).with_extension(path.extension()?);
    path.ends_with(&resource).then_some(resource)
}

fn is_main(project: &Project, path: &Path) -> bool {
    project.paths.iter().any(|declared| declared.is_main && path.starts_with(&declared.item.folder))
}

impl<'a> Classpath<'a> {
    pub fn of(snapshot: &'a Snapshot, repl: &'a Repl) -> Self {
        Self { snapshot, repl, folders: repl.site.classpath(), rivals: OnceLock::new() }
    }

    /// The file with the `ns` form that this REPL would load, then those that continue it with `in-ns`.
    pub fn files_for(&self, ns: &str) -> Vec<&'a Arc<SourceFile>> {
        let rank = |file: &SourceFile| self.repl.dialect.extensions().iter().position(|it| *it == file.extension());
        let fitting = self.snapshot.files_of(ns).iter();
        let fitting = fitting.filter(|file| rank(file).is_some() && main_namespace(&file.outline) == ns);
        let main = fitting.clone().filter(|file| declares(&file.outline)).min_by_key(|file| {
            let (path, folder) = (&file.origin.path, &self.repl.folder);
            // Each extension is looked for along the whole classpath before the next.
            let found = self.position(ns, path).map(|position| (rank(file), position));
            let is_apart = found.is_none() && self.apart(path).is_some();
            (found.is_none(), found, is_apart, !path.starts_with(folder), rank(file))
        });
        let Some(main) = main else { return Vec::new() };
        let has_parts = main.outline.namespace().is_some_and(|namespace| !namespace.loads.is_empty());
        let owner = |file: &SourceFile| self.snapshot.projects.owner(&file.origin.path).map(|owner| &owner.folder);
        let parts = fitting.filter(|file| has_parts && !declares(&file.outline) && owner(file) == owner(main));
        std::iter::once(main).chain(parts).collect()
    }

    fn position(&self, ns: &str, path: &Path) -> Option<usize> {
        let resource = resource(ns, path)?;
        self.folders.iter().position(|folder| path.strip_prefix(folder) == Ok(&resource))
    }

    /// The name that the REPL's own `load` would know the file by.
    pub fn resource(&self, path: &Path, ns: &str) -> Option<String> {
        let name = resource(ns, path).or_else(|| self.inside(path).map(Path::to_owned))?;
        Some(name.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// The way to `path` from a folder of the classpath.
    fn inside<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        self.folders.iter().filter_map(|folder| path.strip_prefix(folder).ok()).min_by_key(|way| way.iter().count())
    }

    /// Notes the folder that the REPL has `found` `ns` in, and says whether that is news.
    pub fn learn(&self, ns: &str, found: &Path) -> bool {
        let depth = resource(ns, found).filter(|_| self.snapshot.file(found).is_some()).map(|it| it.iter().count());
        depth.and_then(|depth| found.ancestors().nth(depth)).is_some_and(|folder| self.repl.site.learn(folder))
    }

    /// The file that `require` takes for `ns` in place of `path`. `found` is the one that the REPL itself names.
    fn shadow(&self, path: &Path, ns: &str, found: Option<&Path>) -> Option<PathBuf> {
        resource(ns, path)?;
        let first = || {
            let on_classpath = self.snapshot.files_of(ns).iter().map(|file| file.origin.path.as_path());
            let ranked = on_classpath.filter_map(|other| {
                let rank = self.repl.dialect.extensions().iter().position(|it| other.extension() == Some(it.as_ref()));
                Some((rank?, self.position(ns, other)?, other))
            });
            Some(ranked.min()?.2)
        };
        let other = found.or_else(first).filter(|other| *other != path)?;
        // A jar or a build's output may hold the project's own code.
        let is_copy = self.snapshot.file(other).is_none() && self.is_own(path);
        (!is_copy).then(|| other.to_owned())
    }

    fn is_own(&self, path: &Path) -> bool {
        self.inside(path).is_some()
            || self.snapshot.projects.owner(&self.repl.folder).is_some_and(|it| is_main(it, path))
    }

    /// The other files that declare the namespace of `path`, and give way to it.
    pub fn shadowed_by(&self, path: &Path, ns: &str) -> impl Iterator<Item = &'a Arc<SourceFile>> {
        self.snapshot.files_of(ns).iter().filter(move |file| {
            let loads = self.repl.dialect.extensions().contains(&file.extension());
            loads && file.origin.path != path && self.shadow(&file.origin.path, ns, None).is_some_and(|it| it == path)
        })
    }

    fn rivals(&self) -> &HashSet<&'a Path> {
        self.rivals.get_or_init(|| {
            let rival = |file: &Arc<SourceFile>| {
                let (path, projects) = (&file.origin.path, &self.snapshot.projects);
                let other = self.shadow(path, main_namespace(&file.outline), None)?;
                let owner = projects.owner(path).filter(|owner| is_main(owner, path))?;
                (!other.starts_with(&owner.folder)).then_some(owner.folder.as_path())
            };
            let loadable = |file: &&Arc<SourceFile>| self.repl.dialect.extensions().contains(&file.extension());
            self.snapshot.files().filter(loadable).filter_map(rival).collect()
        })
    }

    /// The project of `path`, if that is none that this REPL runs or could take in.
    fn apart(&self, path: &Path) -> Option<&'a Path> {
        let projects = &self.snapshot.projects;
        let owner = projects.owner(path)?.folder.as_path();
        let is_owners = |folder: &PathBuf| projects.owner(folder).is_some_and(|other| other.folder == owner);
        if self.repl.folder.starts_with(owner) || self.inside(path).is_some() || self.folders.iter().any(is_owners) {
            return None;
        }
        (!projects.view(&self.repl.folder).has(path) || self.rivals().contains(owner)).then_some(owner)
    }

    /// Why the file must not be loaded into this REPL. `found` is the file that the REPL names for `ns`.
    pub fn obstacle(&self, path: &Path, ns: &str, found: Option<&Path>) -> Option<String> {
        let (workspace, name) = (&self.repl.workspace, &self.repl.name);
        if found == Some(path) {
            return None;
        }
        let checkout = other_checkout(workspace, &self.repl.folder, path);
        let is_needed = |checkout: &&Path| self.folders.iter().any(|folder| folder.starts_with(checkout));
        if let Some(checkout) = checkout.filter(|checkout| !is_needed(checkout)) {
            return Some(format!("it is in {}, another checkout than `{name}` runs", workspace.display(checkout)));
        }
        if let Some(other) = self.shadow(path, ns, found) {
            return Some(format!("the classpath of `{name}` has {ns} from {}", workspace.display(&other)));
        }
        let project = workspace.display(self.apart(path)?);
        Some(format!("its project, {project}, is not on the classpath of `{name}`"))
    }

    pub fn admits(&self, file: &SourceFile) -> bool {
        self.obstacle(&file.origin.path, main_namespace(&file.outline), None).is_none()
    }

    /// Whether a file that the REPL has lies among the workspace's sources, where it no longer exists.
    pub fn is_gone(&self, path: &Path) -> bool {
        let has_sources = |folder: &PathBuf| self.snapshot.files().any(|file| file.origin.path.starts_with(folder));
        !path.exists() && self.folders.iter().any(|folder| path.starts_with(folder) && has_sources(folder))
    }

    /// Where the REPL has its own text of the file, if that may not be the workspace's. `found` is there too.
    pub fn copy_of(&self, path: &Path, ns: &str, found: Option<&Path>) -> Option<String> {
        let site = &self.repl.site;
        match found.filter(|_| resource(ns, path).is_some()) {
            Some(found) if site.files == Files::Same && site.here(found) == path => None,
            Some(found) => Some(found.to_string_lossy().into_owned()),
            None => (site.files != Files::Same).then(|| site.there(path)),
        }
    }
}
