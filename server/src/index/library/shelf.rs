//! One library as a whole, for searches through all of them.

use super::super::file::{Origin, SIZE_LIMIT, Stamp};
use super::super::jar::Jar;
use crate::workspace::Decoded;
use crate::workspace::files::is_source;
use crate::workspace::project::walk;
use parking_lot::Mutex;
use pillion_analysis::outline::{Definition, DefinitionKind, Outline};
use pillion_syntax::form::Tree;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Shelf {
    root: PathBuf,
    /// Nothing for a folder, whose files may come and go.
    entries: Option<Vec<String>>,
    listed: Mutex<Option<Listing>>,
}

/// With the stamps of a folder's files.
type Listing = (Vec<Option<Stamp>>, Arc<[Listed]>);

/// The public definitions of one file.
pub struct Listed {
    pub label: String,
    pub namespace: String,
    pub definitions: Vec<Definition>,
}

impl Shelf {
    pub(super) fn of_jar(jar: &Path, entries: Vec<String>) -> Self {
        Self { root: jar.to_owned(), entries: Some(entries), listed: Mutex::default() }
    }

    pub(super) fn of_folder(folder: &Path) -> Self {
        Self { root: folder.to_owned(), entries: None, listed: Mutex::default() }
    }

    fn loose_files(&self) -> Vec<PathBuf> {
        if self.entries.is_some() { Vec::new() } else { walk::list(&self.root, is_source).files }
    }

    /// Hands `take` the label and text of each source file that can be read.
    pub fn each_text(&self, mut take: impl FnMut(String, &str)) {
        for path in self.loose_files() {
            Origin::file(path.clone()).read().into_iter().for_each(|text| take(path.display().to_string(), &text));
        }
        let Some((entries, jar)) = self.entries.as_ref().and_then(|all| Some((all, Jar::open(&self.root).ok()?)))
        else {
            return;
        };
        let name = self.root.file_name().unwrap_or_default().to_string_lossy();
        for entry in entries {
            let text = jar.read(entry, |bytes| Decoded::read(bytes, SIZE_LIMIT, 0));
            text.into_iter().for_each(|text| take(format!("{name}:{entry}"), &text));
        }
    }

    pub fn listed(&self) -> Arc<[Listed]> {
        let stamps = Vec::from_iter(self.loose_files().iter().map(|path| Stamp::of(path)));
        let mut kept = self.listed.lock();
        if let Some((_, listed)) = kept.as_ref().filter(|(were, _)| *were == stamps) {
            return listed.clone();
        }
        let mut files = Vec::new();
        self.each_text(|label, text| {
            let Some(outline) = Tree::parse(text).ok().map(|tree| Outline::of(&tree)) else { return };
            let Some(namespace) = outline.namespace().map(|namespace| namespace.name.clone()) else { return };
            let is_hidden = |it: &Definition| matches!(it.kind, DefinitionKind::Method | DefinitionKind::Declaration);
            let definitions =
                outline.definitions.into_iter().filter(|it| !it.private && !it.in_comment && !is_hidden(it));
            files.push(Listed { label, namespace, definitions: definitions.collect() });
        });
        kept.insert((stamps, files.into())).1.clone()
    }
}
