//! From any folder of a project to its workspace. The relay, the editors, the hooks and the shell all go by this.

use super::Workspace;
use super::files::has_clojure_syntax;
use super::project::{Project, Tool, walk};
use pillion_relay::rendezvous::Rendezvous;

/// How many folders down to look for a sign of Clojure.
const DEPTH: usize = 4;

impl Workspace {
    /// The workspace that somebody in this folder means. It is the first of:
    ///
    /// 1. the nearest folder upward whose server a person started;
    /// 2. the nearest where Pillion has run, from the nearest build file up to the top of the git repository;
    /// 3. [`Self::project_root`].
    pub fn enclosing(&self) -> Self {
        let checkout = self.checkout();
        let project = self.nearest_project();
        let limit = checkout.as_ref().or(project.as_ref());
        if let Some(served) = Rendezvous::above(self.root()) {
            // An agent's call in a folder of projects must not make that the workspace of each.
            let is_inside = limit.is_none_or(|limit| served.workspace().starts_with(limit.root()));
            if is_inside || !served.is_summoned() {
                return Self { root: served.workspace().into() };
            }
        }
        let root = self.project_root();
        let mut above = project.as_ref().unwrap_or(self).up_to(checkout.as_ref().unwrap_or(&root));
        above.find(Self::has_been_used).unwrap_or(root)
    }

    /// By files alone: the nearest folder with a build file, else the top of the git repository, else this folder.
    /// A Polylith brick's is its workspace.
    pub fn project_root(&self) -> Self {
        let Some(project) = self.nearest_project() else { return self.checkout().unwrap_or(self.clone()) };
        let polylith = project.root().ancestors().nth(2).map(|folder| Self { root: folder.into() });
        polylith.filter(|above| above.tools().contains(&Tool::Polylith)).unwrap_or(project)
    }

    /// Whether this is the home folder or above it, which a client that knows no project starts in.
    pub fn holds_home(&self) -> bool {
        let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        self.root().parent().is_none() || home.is_some_and(|home| home.starts_with(self.root()))
    }

    /// Whether somebody may be writing Clojure here, or about to. The folder of a client's own program is not that.
    pub fn could_be_project(&self) -> bool {
        let is_empty = || self.root().read_dir().is_ok_and(|mut entries| entries.next().is_none());
        let has_clojure = || !walk::list_to_depth(self.root(), has_clojure_syntax, Some(DEPTH)).files.is_empty();
        let is_marked = self.has_build_file() || self.root().join(".git").exists() || self.has_been_used();
        !self.holds_home() && (is_marked || is_empty() || has_clojure())
    }

    pub fn has_build_file(&self) -> bool {
        !self.tools().is_empty()
    }

    fn has_been_used(&self) -> bool {
        self.has_state() || Rendezvous::of(self.root()).folder().is_dir()
    }

    /// This folder, then those above it, short of the home folder: its dotfiles and bb.edn are no project's.
    fn upward(&self) -> impl Iterator<Item = Self> {
        let above = self.root().ancestors().skip(1).map(|folder| Self { root: folder.into() });
        std::iter::once(self.clone()).chain(above.take_while(|above| !above.holds_home()))
    }

    fn up_to<'a>(&'a self, top: &Self) -> impl Iterator<Item = Self> + use<'a> {
        let top = top.clone();
        self.upward().take_while(move |above| above.root().starts_with(top.root()))
    }

    fn checkout(&self) -> Option<Self> {
        self.upward().find(|above| above.root().join(".git").exists())
    }

    fn nearest_project(&self) -> Option<Self> {
        let checkout = self.checkout();
        let is_inside = |above: &Self| checkout.as_ref().is_none_or(|top| above.root().starts_with(top.root()));
        self.upward().take_while(is_inside).find(Self::has_build_file)
    }

    /// The files are read, since `src/app/project.clj` is no build file.
    fn tools(&self) -> Vec<Tool> {
        Project::read(self, self.root()).tools
    }
}
