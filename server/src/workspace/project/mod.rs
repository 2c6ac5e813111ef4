//! A project: a folder with build files, and what those say of its paths and dependencies. They are read, never run.
//!
//! [`Projects`] holds several, and says which files each can load. Nothing here knows what is in a source file.

mod build;
mod checkout;
mod graph;
pub mod walk;

pub use build::Tool;
pub use checkout::other_checkout;
pub use graph::{Projects, View};

use std::path::{Component, Path, PathBuf};

#[derive(Default, PartialEq)]
pub struct Project {
    /// Absolute, with symlinks resolved, as all paths here are.
    pub folder: PathBuf,
    /// None for a Polylith brick or a `:local/root` that has no build file.
    pub tools: Vec<Tool>,
    /// Its `defproject` name, by which others depend on it.
    pub name: Option<Artifact>,
    pub paths: Vec<Declared<CodePath>>,
    pub libraries: Vec<Declared<Library>>,
    /// The folders of the projects that it has by `:local/root` or as Leiningen checkouts.
    pub local: Vec<Declared<PathBuf>>,
    /// Where the Clojure CLI has checked out its libraries from git.
    pub git: Vec<PathBuf>,
    /// A line for each alias, profile, task or build.
    pub aliases: Vec<String>,
    /// The aliases of deps.edn that give a REPL the tests and what they need, each with its colon.
    pub test_aliases: Vec<String>,
    /// What is wrong with its build files.
    pub faults: Vec<String>,
    /// Whether a path or dependency is computed, or in a file that does not read, so that it may have more than these.
    pub is_partly_known: bool,
    /// In a Polylith workspace, the segment that makes a namespace part of an interface.
    interface_segment: Option<String>,
}

/// Something that a build file gives a project.
#[derive(PartialEq)]
pub struct Declared<T> {
    pub item: T,
    pub tool: Tool,
    /// Whether it is always there, and so for the projects that depend on this one too; else it takes an alias,
    /// a profile or a task.
    pub is_main: bool,
}

#[derive(PartialEq)]
pub struct CodePath {
    pub folder: PathBuf,
    /// As the build file has it.
    pub written: String,
    pub holds: Holds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Sources,
    Tests,
    Resources,
}

impl Holds {
    /// What a relative path holds, going by the words in it: `src/test`, `test-sci`, `dev-resources`.
    fn by_name(path: &str) -> Self {
        let has = |words: &[&str]| path.split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word));
        if has(&["resources"]) {
            Holds::Resources
        } else if has(&["test", "tests"]) {
            Holds::Tests
        } else {
            Holds::Sources
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Artifact {
    pub group: String,
    pub name: String,
}

#[derive(PartialEq)]
pub struct Library {
    pub artifact: Artifact,
    /// As the build file names it: `hiccup`, `metosin/malli`.
    pub written: String,
    /// Nothing for one from git or a folder. Empty where Maven's version is computed or managed elsewhere.
    pub version: Option<String>,
}

impl Project {
    pub fn has_library(&self, written: &str) -> bool {
        self.libraries.iter().any(|library| library.item.written == written)
    }

    /// Whether what `tool` declares is the application's. Beside another tool's file, bb.edn is for tasks.
    pub fn is_built_by(&self, tool: Tool) -> bool {
        tool != Tool::Babashka || self.tools.len() == 1
    }
}

/// Whether a build file is in `folder`.
pub fn is_project(folder: &Path) -> bool {
    Tool::in_folder(folder).next().is_some()
}

/// The workspace in which `path` is judged: `here` if that holds its project, else its checkout, project or folder.
pub fn root_for<'p>(path: &'p Path, here: &'p Path) -> &'p Path {
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let checkout = folder.ancestors().find(|folder| folder.join(".git").exists());
    let mut projects = folder.ancestors().filter(|folder| is_project(folder));
    let project = match checkout {
        Some(checkout) => projects.next().map(|_| checkout),
        None => projects.next(),
    };
    let is_inside =
        path.starts_with(here) && project.is_none_or(|project| project.starts_with(here) && is_project(here));
    if is_inside { here } else { project.unwrap_or(folder) }
}

/// Where `relative` leads from `folder`. It need not exist.
fn locate(folder: &Path, relative: impl AsRef<Path>) -> PathBuf {
    dunce::canonicalize(folder.join(&relative)).unwrap_or_else(|_| {
        let mut path = folder.to_owned();
        for part in relative.as_ref().components() {
            match part {
                Component::ParentDir => drop(path.pop()),
                Component::CurDir => {}
                part => path.push(part),
            }
        }
        path
    })
}

/// The real places of the folders in `parent`.
fn folders_in(parent: &Path) -> Vec<PathBuf> {
    let entries = parent.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| dunce::canonicalize(entry.path()).ok()).filter(|path| path.is_dir()).collect()
}
