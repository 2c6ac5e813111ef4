//! What clj-kondo's settings say of macros and of files to leave out. Hooks are code, and are never read.

use super::super::file::Stamp;
use super::roots::Roots;
use crate::workspace::Decoded;
use crate::workspace::files::{self, Sort};
use pillion_syntax::edn::{self, Value};
use regex_lite::Regex;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

const FOLDER: &str = ".clj-kondo";
const LARGEST: u64 = 1 << 20;

#[derive(Default)]
pub struct Settings {
    /// By a macro's name: its namespace, and the macro that it is written like.
    likenesses: FxHashMap<String, Vec<(String, String)>>,
    /// Each with the folder that its paths start from.
    excluded: Vec<(PathBuf, Regex)>,
    /// Of the project's own settings, which need not exist.
    stamps: Vec<(PathBuf, Option<Stamp>)>,
}

impl Settings {
    /// The libraries' own, then those of each folder from `root` down to `folder`. The later win.
    pub fn of(root: &Path, folder: &Path, roots: &Roots) -> Self {
        let mut settings = Self::default();
        for jar in &roots.jars {
            for name in
                jar.sources.iter().filter(|it| it.starts_with("clj-kondo.exports/") && it.ends_with("/config.edn"))
            {
                settings.take(jar.read(name, |bytes| Decoded::read(bytes, LARGEST, 0)).ok(), None);
            }
        }
        let exported = roots.classpath.roots.iter().map(|root| root.join("clj-kondo.exports"));
        exported.for_each(|exports| settings.take_libraries(&exports));
        let folders = Vec::from_iter(folder.ancestors().take_while(|it| *it == folder || it.starts_with(root)));
        let own = folders.iter().map(|folder| folder.join(FOLDER).join("config.edn"));
        settings.stamps.extend(own.map(|path| (path.clone(), Stamp::of(&path))));
        for folder in folders.into_iter().rev().filter(|folder| folder.join(FOLDER).is_dir()) {
            settings.take_libraries(&folder.join(FOLDER));
            settings.take_libraries(&folder.join(FOLDER).join("imports"));
            settings.take(read(&folder.join(FOLDER)), Some(folder));
        }
        settings
    }

    /// Takes each `group/name/config.edn` under `parent`.
    fn take_libraries(&mut self, parent: &Path) {
        let inside = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        inside(parent).flat_map(|group| inside(&group)).for_each(|library| self.take(read(&library), None));
    }

    fn take(&mut self, text: Option<Decoded>, project: Option<&Path>) {
        let Some(config) = text.and_then(|text| edn::read(&text).ok()) else { return };
        for (written, like) in config.get("lint-as").and_then(Value::as_map).unwrap_or_default() {
            if let Some((namespace, name)) = written.to_string().split_once('/') {
                self.likenesses.entry(name.into()).or_default().push((namespace.into(), like.to_string()));
            }
        }
        let for_output = config.get("output").and_then(|output| output.get("exclude-files")?.as_items());
        let patterns = for_output.unwrap_or_default().iter().chain(config.get("exclude-files"));
        let patterns = patterns.filter_map(|pattern| Regex::new(pattern.as_str()?).ok());
        self.excluded.extend(patterns.filter_map(|pattern| Some((project?.to_owned(), pattern))));
    }

    pub fn likeness(&self, namespace: &str, name: &str) -> Option<&str> {
        self.likenesses.get(name)?.iter().rfind(|(owner, _)| owner == namespace).map(|(_, like)| like.as_str())
    }

    pub fn excludes(&self, path: &Path) -> bool {
        self.excluded.iter().any(|(folder, pattern)| {
            path.strip_prefix(folder).is_ok_and(|inside| pattern.is_match(&inside.to_string_lossy().replace('\\', "/")))
        })
    }

    pub fn is_current(&self) -> bool {
        self.stamps.iter().all(|(path, stamp)| Stamp::of(path) == *stamp && stamp.is_none_or(|it| it.is_settled()))
    }
}

fn read(folder: &Path) -> Option<Decoded> {
    files::read_within(&folder.join("config.edn"), Sort::Clojure, LARGEST).ok()
}
