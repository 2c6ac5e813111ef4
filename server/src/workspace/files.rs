//! Users' files: which are Clojure, and the one way to read any of them.

use super::{Decoded, FILE_LIMIT};
use anyhow::{Context, Result, ensure};
use std::fs::{File, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The endings of the source files that are indexed.
pub const EXTENSIONS: [&str; 4] = ["clj", "cljc", "cljs", "bb"];

pub fn is_source(path: &Path) -> bool {
    ends_in(path, &EXTENSIONS)
}

pub fn is_edn(path: &Path) -> bool {
    ends_in(path, &["edn"])
}

/// What `lint` checks.
pub fn is_source_or_edn(path: &Path) -> bool {
    is_source(path) || is_edn(path)
}

/// What can be balanced and edited. That takes only the syntax, which ClojureDart and basilisp share.
pub fn has_clojure_syntax(path: &Path) -> bool {
    is_source_or_edn(path) || ends_in(path, &["cljd", "lpy"])
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    extension(path).is_some_and(|ending| endings.contains(&ending))
}

/// A file with none counts as "bb" if its first line has babashka run it.
pub fn extension(path: &Path) -> Option<&str> {
    path.extension().map_or_else(|| is_babashka_script(path).then_some("bb"), |extension| extension.to_str())
}

fn is_babashka_script(path: &Path) -> bool {
    let mut start = [0; 128];
    // Opening a pipe would wait.
    let file = (path.is_absolute() && path.is_file()).then(|| File::open(path).ok()).flatten();
    let length = file.and_then(|mut file| file.read(&mut start).ok()).unwrap_or_default();
    let start = String::from_utf8_lossy(&start[..length]);
    let command = start.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
    let mut programs = command.split_whitespace().filter_map(|word| word.rsplit('/').next());
    programs.find(|word| *word != "env" && !word.starts_with('-') && !word.contains('=')) == Some("bb")
}

/// What a reader expects a file to be. Any other is refused, so that no input, setting or symlink can put a file of
/// secrets, such as `.env`, in an answer.
#[derive(Clone, Copy)]
pub enum Sort {
    /// Source or EDN.
    Clojure,
    Prose,
    Template,
    /// What names libraries: a POM, or the Clojure CLI's cached classpath.
    Classpath,
    /// Whatever the person has named on the command line, or a client's config. Never for a tool's input.
    Chosen,
}

impl Sort {
    fn ensure_fits(self, path: &Path) -> Result<()> {
        let is_prose = || {
            let name = PathBuf::from(path.file_name().unwrap_or_default().to_ascii_lowercase());
            ends_in(&name, &["md", "mdc", "adoc", "org", "rst", "txt"]) || name == *".cursorrules"
        };
        let (fits, expected) = match self {
            Sort::Clojure => (has_clojure_syntax(path), "a Clojure or EDN file"),
            Sort::Prose => (is_prose(), "a file of prose, such as .md or .txt"),
            Sort::Template => (ends_in(path, &["jinja"]), "a .jinja template"),
            Sort::Classpath => (ends_in(path, &["pom", "cp"]) || path.ends_with("pom.xml"), "a POM or a classpath"),
            Sort::Chosen => return Ok(()),
        };
        ensure!(fits, "it is not {expected}");
        Ok(())
    }
}

/// A file that may lie anywhere. For a path from a tool's input or a repository there is `Workspace::read`.
pub fn read(path: &Path, sort: Sort) -> Result<Decoded> {
    read_within(path, sort, FILE_LIMIT)
}

/// [`read`], with another limit in bytes.
pub fn read_within(path: &Path, sort: Sort, limit: u64) -> Result<Decoded> {
    let metadata = path.symlink_metadata()?;
    if metadata.is_symlink() {
        let real = dunce::canonicalize(path)?;
        return read_within(&real, sort, limit).with_context(|| format!("it is a link to {}", real.display()));
    }
    ensure!(metadata.is_file(), "it is not a file");
    sort.ensure_fits(path)?;
    Decoded::read(File::open(path)?, limit, metadata.len())
}

/// The status-change time, which `cp -p` and `rsync` cannot set back.
#[cfg(unix)]
pub fn changed(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let since_epoch =
        std::time::Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

#[cfg(not(unix))]
pub fn changed(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}
