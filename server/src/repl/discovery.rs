//! Where REPLs may be: the port files of a workspace and its sub-projects.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub const PORT_FILES: [&str; 4] = [".nrepl-port", ".shadow-cljs/nrepl.port", ".bb-nrepl.port", "target/repl-port"];
const PROJECT_MARKS: [&str; 6] = ["deps.edn", "project.clj", "shadow-cljs.edn", "bb.edn", "nbb.edn", "build.boot"];
/// How many folders down a sub-project may lie.
pub const DEPTH: usize = 4;

/// What a port file says. It is only a hint until a handshake confirms it.
#[derive(Clone, PartialEq)]
pub struct Hint {
    pub file: PathBuf,
    /// The project that the file belongs to.
    pub folder: PathBuf,
    pub port: Result<u16, String>,
    pub written: Option<SystemTime>,
}

impl Hint {
    /// None when there is no such file.
    pub fn read(file: PathBuf, folder: &Path) -> Option<Self> {
        let metadata = file.metadata().ok().filter(|metadata| metadata.is_file())?;
        let mut text = String::new();
        let port = match std::fs::File::open(&file).and_then(|file| file.take(256).read_to_string(&mut text)) {
            Ok(_) => text
                .trim_start_matches('\u{feff}')
                .trim()
                .parse()
                .map_err(|_| "it does not hold a port number".to_owned()),
            Err(error) => Err(format!("it cannot be read: {error}")),
        };
        Some(Self { file, folder: folder.to_owned(), port, written: metadata.modified().ok() })
    }
}

pub fn hints(folders: &[PathBuf]) -> Vec<Hint> {
    folders
        .iter()
        .flat_map(|folder| PORT_FILES.iter().filter_map(move |name| Hint::read(folder.join(name), folder)))
        .collect()
}

/// The root and its sub-projects, outermost first. This walks the tree, so it can take a while.
pub fn project_folders(root: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.max_depth(Some(DEPTH)).parents(false).require_git(false).filter_entry(|entry| {
        entry.file_type().is_some_and(|kind| kind.is_dir())
            && !matches!(entry.file_name().to_str(), Some("node_modules" | "target"))
    });
    let is_project = |folder: &PathBuf| PROJECT_MARKS.iter().chain(&PORT_FILES).any(|name| folder.join(name).exists());
    let below = walk.build().flatten().filter(|entry| entry.depth() > 0).map(ignore::DirEntry::into_path);
    let mut folders = Vec::from_iter(std::iter::once(root.to_owned()).chain(below.filter(is_project)));
    folders.sort_by_key(|folder| (folder.components().count(), folder.clone()));
    folders
}

/// The command that starts an nREPL in this kind of project.
pub fn start_command(root: &Path) -> &'static str {
    const CLI: &str = r#"clojure -Sdeps '{:deps {nrepl/nrepl {:mvn/version "1.7.0"}}}' -M -m nrepl.cmdline"#;
    let by_file = [
        ("deps.edn", CLI),
        ("project.clj", "lein repl :headless"),
        ("shadow-cljs.edn", "npx shadow-cljs watch BUILD"),
        ("nbb.edn", "npx nbb nrepl-server"),
    ];
    by_file.into_iter().find(|(file, _)| root.join(file).exists()).map_or(CLI, |(_, command)| command)
}
