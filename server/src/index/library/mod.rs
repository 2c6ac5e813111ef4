//! Reads a library's namespace from the classpath when it is first asked for.

mod shelf;

pub use shelf::{Listed, Shelf};

use super::classpath::Classpath;
use super::file::{Origin, SourceFile, Stamp};
use super::jar::Jar;
use crate::threads::in_parallel;
use crate::workspace::Workspace;
use crate::workspace::files::{EXTENSIONS, is_source};
use crate::workspace::project::Projects;
use pillion_analysis::munge;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// So many paths of the evidence are checked at each look-up, and the rest now and then.
const ALWAYS_CHECKED: usize = 16;
const FULL_CHECK_EVERY: Duration = Duration::from_secs(1);
/// The most files that one namespace is followed into by `load`.
const MOST_PARTS: usize = 64;

pub(super) struct Libraries {
    workspace: Workspace,
    /// What a REPL last said its classpath is. It is kept when the REPL goes.
    pub repl_roots: Vec<PathBuf>,
    catalogue: Option<Catalogue>,
    /// Each with the stamp that proves it current, if there is one.
    files: HashMap<Origin, (Option<Stamp>, Arc<SourceFile>)>,
}

/// What is on the classpath, and what that was worked out from.
struct Catalogue {
    roots: Vec<PathBuf>,
    /// The indices of the roots that are folders.
    folders: Vec<usize>,
    /// For each source file in a jar, the index of the first jar that has it.
    entries: BTreeMap<String, usize>,
    repl_roots: Vec<PathBuf>,
    projects: Arc<Projects>,
    evidence: Vec<(PathBuf, Option<Stamp>)>,
    checked: Instant,
    shelves: Option<Arc<[Shelf]>>,
}

impl Catalogue {
    fn new(repl_roots: &[PathBuf], projects: &Arc<Projects>) -> Self {
        let Classpath { roots, mut evidence, .. } = Classpath::of(projects);
        let mut seen = HashSet::new();
        let real = repl_roots.iter().chain(&roots).filter_map(|root| dunce::canonicalize(root).ok());
        let roots = Vec::from_iter(real.filter(|root| seen.insert(root.clone())));
        let (folders, jars): (Vec<_>, Vec<_>) = (0..roots.len()).partition(|&index| roots[index].is_dir());
        evidence.extend(jars.iter().map(|&index| roots[index].clone()));
        let evidence = Vec::from_iter(evidence.into_iter().map(|path| (path.clone(), Stamp::of(&path))));

        let listed = in_parallel(&jars, |&index| (index, sources_in(&roots[index]).unwrap_or_default()));
        let mut entries = BTreeMap::new();
        for (index, names) in listed.into_iter().rev() {
            entries.extend(names.into_iter().map(|name| (name, index)));
        }
        let (repl_roots, projects) = (repl_roots.to_vec(), projects.clone());
        Self { roots, folders, entries, repl_roots, projects, evidence, checked: Instant::now(), shelves: None }
    }

    fn is_current(&mut self, repl_roots: &[PathBuf], projects: &Arc<Projects>) -> bool {
        // Projects are read again more often than they change, and listing the jars again takes far longer.
        if !Arc::ptr_eq(&self.projects, projects) && !self.projects.all().eq(projects.all()) {
            return false;
        }
        self.projects = projects.clone();
        let mut count = ALWAYS_CHECKED;
        if self.checked.elapsed() > FULL_CHECK_EVERY {
            (count, self.checked) = (usize::MAX, Instant::now());
        }
        self.repl_roots == repl_roots && self.evidence.iter().take(count).all(|(path, stamp)| Stamp::of(path) == *stamp)
    }

    /// The first place on the classpath that has `resource`.
    fn find(&self, resource: &str) -> Option<Origin> {
        let jar = self.entries.get(resource).copied();
        let mut earlier_folders = self.folders.iter().take_while(|&&index| jar.is_none_or(|jar| index < jar));
        let file = earlier_folders.find_map(|&index| in_folder(&self.roots[index], resource));
        let in_folder = file.filter(|path| is_source(path)).map(Origin::file);
        in_folder.or_else(|| Some(Origin { path: self.roots[jar?].clone(), jar_entry: Some(resource.into()) }))
    }
}

/// The real place of `resource` in the folder `root`. A symlink may not lead out of that.
pub(super) fn in_folder(root: &Path, resource: &str) -> Option<PathBuf> {
    let path = Some(root.join(resource)).filter(|path| path.is_file())?;
    dunce::canonicalize(path).ok().filter(|real| real.starts_with(root))
}

fn sources_in(jar: &Path) -> Option<Vec<String>> {
    let names = Jar::open(jar).ok()?.sources.into_iter().filter(|name| is_source(Path::new(name)) && is_resource(name));
    let is_settings = |name: &str| ["META-INF", "project.", "data_readers."].iter().any(|it| name.starts_with(it));
    Some(names.filter(|name| !is_settings(name)).collect())
}

/// Whether `path` stays inside whatever root it is joined to.
pub(super) fn is_resource(path: &str) -> bool {
    path.split('/').all(|part| !part.is_empty() && !part.starts_with('.') && !part.contains(['\\', ':']))
}

impl Libraries {
    pub fn new(workspace: Workspace) -> Self {
        Self { workspace, repl_roots: Vec::new(), catalogue: None, files: HashMap::new() }
    }

    /// Works out the classpath again if what it came from has changed.
    pub fn refresh(&mut self, projects: &Arc<Projects>) {
        if !self.catalogue.as_mut().is_some_and(|catalogue| catalogue.is_current(&self.repl_roots, projects)) {
            self.catalogue = Some(Catalogue::new(&self.repl_roots, projects));
        }
    }

    /// The namespaces in jars, going by the names of their files. One may come twice.
    pub fn namespaces(&self) -> impl Iterator<Item = String> {
        let entries = self.catalogue.iter().flat_map(|catalogue| catalogue.entries.keys());
        entries.filter_map(|entry| Some(munge::namespace_of(entry.rsplit_once('.')?.0)))
    }

    pub fn shelves(&mut self) -> Arc<[Shelf]> {
        let Some(Catalogue { roots, folders, entries, shelves, .. }) = &mut self.catalogue else {
            return Arc::default();
        };
        let make = || {
            let mut by_jar = BTreeMap::<usize, Vec<String>>::new();
            entries.iter().for_each(|(name, index)| by_jar.entry(*index).or_default().push(name.clone()));
            let outside =
                folders.iter().map(|index| &roots[*index]).filter(|it| !it.starts_with(self.workspace.root()));
            let jars = by_jar.into_iter().map(|(index, names)| Shelf::of_jar(&roots[index], names));
            outside.map(|folder| Shelf::of_folder(folder)).chain(jars).collect()
        };
        shelves.get_or_insert_with(make).clone()
    }

    /// The files of `namespace` for every platform, each followed by those that it loads.
    pub fn files_of(&mut self, namespace: &str) -> Vec<Arc<SourceFile>> {
        let stem = munge::stem_of(namespace);
        let folder = stem.rsplit_once('/').map_or(String::new(), |(folder, _)| format!("{folder}/"));
        let mut pending = Vec::from_iter(EXTENSIONS.iter().rev().map(|ending| format!("{stem}.{ending}")));
        let (mut files, mut seen) = (Vec::new(), HashSet::new());
        while let Some(resource) = pending.pop().filter(|_| files.len() < MOST_PARTS) {
            let file =
                (is_resource(&resource) && seen.insert(resource.clone())).then(|| self.read(&resource)).flatten();
            let Some(file) = file.filter(|file| file.namespaces().any(|name| name == namespace)) else { continue };
            for path in file.outline.namespaces.iter().flat_map(|part| &part.loads).rev() {
                let stem = path.strip_prefix('/').map_or_else(|| format!("{folder}{path}"), String::from);
                pending.push(format!("{stem}.{}", file.extension()));
            }
            files.push(file);
        }
        files
    }

    fn read(&mut self, resource: &str) -> Option<Arc<SourceFile>> {
        let origin = self.catalogue.as_ref()?.find(resource)?;
        let stamp = Stamp::of(&origin.path).filter(|stamp| origin.jar_entry.is_some() || stamp.is_settled());
        let known = self.files.get(&origin);
        if let Some((_, file)) = known.filter(|(was, _)| was.is_some() && *was == stamp) {
            return Some(file.clone());
        }
        let text = origin.read().ok()?;
        let file = match known.filter(|(_, file)| file.has_content(&text)) {
            Some((_, file)) => file.clone(),
            None => {
                let label = match &origin.jar_entry {
                    Some(entry) => format!("{}:{entry}", origin.path.file_name()?.to_string_lossy()),
                    None => self.workspace.display(&origin.path),
                };
                Arc::new(SourceFile::parse(origin.clone(), label, &text).ok()?)
            }
        };
        self.files.insert(origin, (stamp, file.clone()));
        Some(file)
    }
}
