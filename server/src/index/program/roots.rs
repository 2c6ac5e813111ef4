//! The jars and folders that one project's code can load from.

use super::super::classpath::Classpath;
use super::super::file::Stamp;
use super::super::jar::Jar;
use super::super::library::in_folder;
use crate::threads::in_parallel;
use crate::workspace::project::Projects;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// The jars that have been listed, which projects share.
pub type Jars = Mutex<FxHashMap<PathBuf, (Option<Stamp>, Arc<Jar>)>>;

pub struct Roots {
    pub classpath: Classpath,
    folders: Vec<PathBuf>,
    pub jars: Vec<Arc<Jar>>,
    /// Those that the jars' manifests add, which are read only when something is found nowhere else.
    companions: OnceLock<Vec<Jar>>,
    stamps: Vec<(PathBuf, Option<Stamp>)>,
}

pub enum Resource<'r> {
    File(PathBuf),
    InJar(&'r Jar),
}

impl Roots {
    /// Those of the project at `folder`. `repl` is the classpath that a running REPL has, which need not be its.
    pub fn of(projects: &Projects, folder: &Path, repl: &[PathBuf], listed: &Jars) -> Self {
        let mut classpath = Classpath::of_project(projects, folder, repl);
        let (folders, jars): (Vec<_>, Vec<_>) = classpath.roots.iter().cloned().partition(|root| root.is_dir());
        let jars = Vec::from_iter(jars.into_iter().filter(|root| root.extension().is_some_and(|it| it == "jar")));
        let stamps = classpath.evidence.iter().chain(&classpath.roots).map(|it| (it.clone(), Stamp::of(it)));
        let stamps = stamps.filter(|(path, _)| !folders.contains(path)).collect();
        let open = |path: &PathBuf| {
            let stamp = Stamp::of(path);
            let known = listed.lock().get(path).filter(|(was, _)| *was == stamp).map(|(_, jar)| jar.clone());
            let jar = known.or_else(|| Jar::open(path).ok().map(Arc::new))?;
            listed.lock().insert(jar.path.clone(), (stamp, jar.clone()));
            Some(jar)
        };
        let opened = Vec::from_iter(in_parallel(&jars, open).into_iter().flatten());
        if opened.len() < jars.len() {
            classpath.completeness = Default::default();
        }
        let folders = folders.iter().filter_map(|folder| dunce::canonicalize(folder).ok()).collect();
        Self { classpath, folders, jars: opened, companions: OnceLock::new(), stamps }
    }

    pub fn is_current(&self) -> bool {
        self.stamps.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
    }

    /// Whether a jar that another's manifest names has `resource`.
    pub fn has_in_companion(&self, resource: &str) -> bool {
        let open = || {
            let mut seen = FxHashSet::from_iter(self.jars.iter().map(|jar| jar.path.clone()));
            let (mut pending, mut jars) =
                (Vec::from_iter(self.jars.iter().flat_map(|jar| jar.companions())), Vec::new());
            while let Some(path) = pending.pop() {
                let path = dunce::canonicalize(path).ok().filter(|path| seen.insert(path.clone()));
                let jar = path.and_then(|path| Jar::open(&path).ok());
                pending.extend(jar.iter().flat_map(Jar::companions));
                jars.extend(jar);
            }
            jars
        };
        self.companions.get_or_init(open).iter().any(|jar| jar.has(resource))
    }

    /// A project's own folders come before its jars on any classpath.
    pub fn find(&self, resource: &str) -> Option<Resource<'_>> {
        let file = self.folders.iter().find_map(|folder| in_folder(folder, resource)).map(Resource::File);
        file.or_else(|| self.jars.iter().find(|jar| jar.has(resource)).map(|jar| Resource::InJar(jar)))
    }
}
