//! Where REPLs may be: the port files of a workspace and its sub-projects.

use super::starter::NREPL_VERSION;
use crate::workspace::files::{extension, is_source};
use crate::workspace::project::{Tool, walk};
use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const SHADOW_PORT_FILE: &str = ".shadow-cljs/nrepl.port";
pub const PORT_FILES: [&str; 4] = [".nrepl-port", SHADOW_PORT_FILE, ".bb-nrepl.port", "target/repl-port"];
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

/// The port that shadow-cljs has written for its own nREPL.
pub fn shadow_port(folder: &Path) -> Option<u16> {
    Hint::read(folder.join(SHADOW_PORT_FILE), folder)?.port.ok()
}

pub fn hints(folders: &[PathBuf]) -> Vec<Hint> {
    folders
        .iter()
        .flat_map(|folder| PORT_FILES.iter().filter_map(move |name| Hint::read(folder.join(name), folder)))
        .collect()
}

/// Where REPLs may have been started.
#[derive(Default)]
pub struct Folders {
    /// The root and its sub-projects, outermost first.
    pub all: Vec<PathBuf>,
    /// Those with a bb.edn, and the root if there are scripts for babashka.
    pub of_babashka: Vec<PathBuf>,
}

/// The port of a `bb nrepl-server` that was given none. Before 1.13.222 it wrote no port file. 0 means not to look.
pub fn babashka_port() -> u16 {
    std::env::var("PILLION_BB_PORT").ok().and_then(|port| port.parse().ok()).unwrap_or(1667)
}

/// This walks the tree, so it can take a while.
pub fn project_folders(root: &Path) -> Folders {
    let listing = walk::list_to_depth(root, is_source, Some(DEPTH + 1));
    let has_scripts = listing.files.iter().any(|file| extension(file) == Some("bb"));
    let projects: HashSet<&Path> = listing.build_files.iter().filter_map(|file| file.parent()).collect();
    let is_near = |folder: &PathBuf| folder.ancestors().take(DEPTH + 1).any(|above| above == root);
    let may_have_repl = |folder: &PathBuf| {
        folder == root || projects.contains(&**folder) || PORT_FILES.iter().any(|name| folder.join(name).exists())
    };
    let mut folders = Vec::from_iter(listing.folders.into_iter().filter(is_near).filter(may_have_repl));
    folders.sort_by_key(|folder| (folder.components().count(), folder.clone()));
    let uses_babashka =
        |folder: &&PathBuf| (has_scripts && *folder == root) || folder.join(Tool::Babashka.file()).is_file();
    Folders { of_babashka: folders.iter().filter(uses_babashka).cloned().collect(), all: folders }
}

/// The command that starts an nREPL in this kind of project.
pub fn start_command(root: &Path, uses_babashka: bool) -> String {
    let cli =
        format!(r#"clojure -Sdeps '{{:deps {{nrepl/nrepl {{:mvn/version "{NREPL_VERSION}"}}}}}}' -M -m nrepl.cmdline"#);
    let command = |tool| match tool {
        Tool::Cli => Some(cli.as_str()),
        Tool::Leiningen => Some("lein repl :headless"),
        Tool::Shadow => Some("npx shadow-cljs watch BUILD"),
        Tool::Nbb => Some("npx nbb nrepl-server"),
        _ => None,
    };
    // With the host, since older versions would listen on every interface.
    let port = Some(babashka_port()).filter(|port| *port != 0).unwrap_or(1667);
    let other = || if uses_babashka { format!("bb nrepl-server 127.0.0.1:{port}") } else { cli.clone() };
    Tool::in_folder(root).find_map(command).map_or_else(other, str::to_owned)
}
