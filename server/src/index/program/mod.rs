//! The workspace as the resolver needs it: for each file, the namespaces and classes that it can load.
//!
//! A namespace is read when it is first asked for, and kept for as long as its text and all that it asked for stay.

mod jdk;
mod roots;
mod settings;
mod sources;
mod viewpoint;

pub use sources::Files;
use viewpoint::Viewpoint;

use super::file::Origin;
use crate::workspace::Workspace;
use crate::workspace::project::{Projects, View};
use jdk::Jdk;
use parking_lot::{Mutex, RwLock};
use pillion_analysis::model::{Class, Known, Namespace, Platform};
use roots::{Jars, Roots};
use rustc_hash::{FxHashMap, FxHashSet};
use settings::Settings;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// What is kept from one [`Program`] to the next.
#[derive(Default)]
pub struct Memory {
    jdk: OnceLock<Option<Jdk>>,
    jars: Jars,
    /// By the folder of their project.
    surroundings: Mutex<FxHashMap<PathBuf, Arc<Surroundings>>>,
}

/// What one project's files have around them, and what has been read there.
struct Surroundings {
    projects: Arc<Projects>,
    repl: Arc<[PathBuf]>,
    roots: Roots,
    settings: Settings,
    summaries: Mutex<FxHashMap<(Origin, Platform), Versions>>,
    classes: RwLock<FxHashMap<String, Known<Arc<Class>>>>,
}

struct Summary {
    digest: u64,
    namespace: Option<Arc<Namespace>>,
    /// The other namespaces that it was worked out from.
    asked: Vec<Asked>,
}

type Asked = (String, Platform, Known<Arc<Namespace>>);
/// The last two versions of a file: an edit is judged by the file before it and after it.
type Versions = Vec<Arc<Summary>>;

/// The workspace at one moment, perhaps with some files as they are about to be. Its methods may block.
pub struct Program<'p> {
    pub workspace: &'p Workspace,
    pub files: &'p Files,
    memory: &'p Memory,
    repl: Arc<[PathBuf]>,
    /// Texts that stand in for what is on disk. Nothing for a file that is not there.
    drafts: BTreeMap<&'p Path, Option<&'p str>>,
    /// By a project's folder, and by a folder of code.
    surroundings: Mutex<FxHashMap<PathBuf, Arc<OnceLock<Arc<Surroundings>>>>>,
    outlooks: Mutex<FxHashMap<&'p Path, Arc<Outlook<'p>>>>,
}

/// What the files of one folder of code can load, which is the same for them all.
struct Outlook<'p> {
    view: View<'p>,
    surroundings: Arc<Surroundings>,
    /// Whether what is not found does not exist.
    is_complete: bool,
    namespaces: [RwLock<FxHashMap<String, Found>>; 3],
    /// The namespaces from which no require leads into a cycle.
    acyclic: Mutex<FxHashSet<(String, Platform)>>,
    aliases: Mutex<FxHashMap<String, Vec<String>>>,
}

#[derive(Clone)]
struct Found {
    namespace: Known<Arc<Namespace>>,
    is_library: bool,
}

impl<'p> Program<'p> {
    /// `repl` is the classpath of a running REPL, if there is one.
    pub fn new(workspace: &'p Workspace, files: &'p Files, memory: &'p Memory, repl: Arc<[PathBuf]>) -> Self {
        let (drafts, surroundings, outlooks) = Default::default();
        Self { workspace, files, memory, repl, drafts, surroundings, outlooks }
    }

    /// The same with other texts for some files.
    pub fn with<'d>(&self, drafts: Vec<(&'d Path, Option<&'d str>)>) -> Program<'d>
    where
        'p: 'd,
    {
        let surroundings = Mutex::new(self.surroundings.lock().clone());
        // Of two for one path, the first counts.
        let drafts = drafts.into_iter().rev().collect();
        Program { drafts, surroundings, ..Program::new(self.workspace, self.files, self.memory, self.repl.clone()) }
    }

    pub fn seen_from<'v>(&'v self, path: &'v Path) -> Viewpoint<'v, 'p> {
        Viewpoint::new(self, path, self.outlook(path))
    }

    fn draft(&self, path: &Path) -> Option<Option<&'p str>> {
        self.drafts.get(path).copied()
    }

    fn outlook(&self, path: &Path) -> Arc<Outlook<'p>> {
        let projects: &'p Projects = self.files.projects();
        let view = projects.view(path);
        if let Some(known) = self.outlooks.lock().get(view.folder()) {
            return known.clone();
        }
        let owner = projects.owner(path);
        let surroundings = self.surroundings_of(owner.map_or(self.workspace.root(), |owner| &owner.folder));
        let declared = owner.iter().flat_map(|owner| &owner.paths).filter(|it| it.item.folder == view.folder());
        let is_main = declared.map(|path| path.is_main).max();
        let is_complete = is_main.is_some_and(|is_main| surroundings.roots.classpath.completeness.holds_for(is_main));
        let (namespaces, acyclic, aliases) = Default::default();
        let outlook = Arc::new(Outlook { view, surroundings, is_complete, namespaces, acyclic, aliases });
        self.outlooks.lock().entry(view.folder()).or_insert(outlook).clone()
    }

    fn surroundings_of(&self, folder: &Path) -> Arc<Surroundings> {
        let cell = self.surroundings.lock().entry(folder.to_owned()).or_default().clone();
        cell.get_or_init(|| {
            let (projects, root) = (self.files.projects(), self.workspace.root());
            let kept = self.memory.surroundings.lock().get(folder).cloned().filter(|kept| {
                let has_same_projects = Arc::ptr_eq(&kept.projects, projects) || kept.projects.all().eq(projects.all());
                has_same_projects && kept.repl == self.repl && kept.roots.is_current() && kept.settings.is_current()
            });
            kept.unwrap_or_else(|| {
                let roots = Roots::of(projects, folder, &self.repl, &self.memory.jars);
                let (settings, (summaries, classes)) = (Settings::of(root, folder, &roots), Default::default());
                let (projects, repl) = (projects.clone(), self.repl.clone());
                let new = Arc::new(Surroundings { projects, repl, roots, settings, summaries, classes });
                self.memory.surroundings.lock().insert(folder.to_owned(), new.clone());
                new
            })
        })
        .clone()
    }
}
