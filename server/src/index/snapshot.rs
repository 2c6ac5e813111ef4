//! The workspace's source files at one moment, with tables that keep a look-up's cost apart from their number.

use super::file::SourceFile;
use crate::workspace::project::Projects;
use pillion_analysis::munge;
use pillion_analysis::outline::{Declaration, Definition, DefinitionKind, Namespace};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Snapshot {
    files: BTreeMap<PathBuf, Arc<SourceFile>>,
    by_namespace: Table,
    /// By each namespace that they require, import a class from, or write in front of a slash.
    by_mention: Table,
    by_defined_name: Table,
    by_alias: Table,
    /// Source files that could not be indexed, each with a sentence that says why.
    pub unread: BTreeMap<PathBuf, String>,
    /// Only their paths are kept.
    pub edn_files: Arc<BTreeSet<PathBuf>>,
    pub projects: Arc<Projects>,
    /// Whether the walk stopped at its limit.
    pub is_cut: bool,
}

/// Files by a name, each list in the order of the paths.
#[derive(Clone, Default)]
struct Table(BTreeMap<String, Vec<Arc<SourceFile>>>);

impl Table {
    fn get(&self, key: &str) -> &[Arc<SourceFile>] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    fn insert(&mut self, key: &str, file: &Arc<SourceFile>) {
        let Some(files) = self.0.get_mut(key) else {
            self.0.insert(key.to_owned(), vec![file.clone()]);
            return;
        };
        if let Err(place) = files.binary_search_by(|other| other.label.cmp(&file.label)) {
            files.insert(place, file.clone());
        }
    }

    fn remove(&mut self, key: &str, file: &Arc<SourceFile>) {
        let Some(files) = self.0.get_mut(key) else { return };
        files.retain(|other| !Arc::ptr_eq(other, file));
        if files.is_empty() {
            self.0.remove(key);
        }
    }
}

impl Snapshot {
    pub(super) fn insert(&mut self, file: SourceFile) {
        let file = Arc::new(file);
        self.for_each_key(&file, Table::insert);
        self.files.insert(file.origin.path.clone(), file);
    }

    pub(super) fn remove(&mut self, path: &Path) {
        self.unread.remove(path);
        if let Some(file) = self.files.remove(path) {
            self.for_each_key(&file, Table::remove);
        }
    }

    fn for_each_key(&mut self, file: &Arc<SourceFile>, apply: fn(&mut Table, &str, &Arc<SourceFile>)) {
        let outline = &file.outline;
        file.namespaces().for_each(|name| apply(&mut self.by_namespace, name, file));
        outline.qualifiers.iter().for_each(|name| apply(&mut self.by_mention, name, file));
        for namespace in &outline.namespaces {
            if namespace.in_comment {
                apply(&mut self.by_mention, &namespace.name, file);
            }
            for (package, _) in namespace.imports.iter().filter_map(|class| class.rsplit_once('.')) {
                apply(&mut self.by_mention, &munge::namespace_of(package), file);
            }
            for require in &namespace.requires {
                apply(&mut self.by_mention, &require.namespace, file);
                require.aliases.iter().for_each(|alias| apply(&mut self.by_alias, alias, file));
            }
        }
        for definition in outline.definitions.iter().filter(|definition| definition.kind != DefinitionKind::Method) {
            apply(&mut self.by_defined_name, &definition.name, file);
        }
    }

    /// In the order of their paths.
    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.files.values()
    }

    /// By its absolute, resolved path.
    pub fn file(&self, path: &Path) -> Option<&Arc<SourceFile>> {
        self.files.get(path)
    }

    /// Sorted.
    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.by_namespace.0.keys().map(String::as_str)
    }

    /// The files that declare `namespace` (a .clj and a .cljs, say) or enter it with `in-ns`.
    pub fn files_of(&self, namespace: &str) -> &[Arc<SourceFile>] {
        self.by_namespace.get(namespace)
    }

    pub fn files_defining(&self, name: &str) -> &[Arc<SourceFile>] {
        self.by_defined_name.get(name)
    }

    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        self.by_defined_name.0.keys().map(String::as_str)
    }

    pub(super) fn mentions_of(&self, namespace: &str) -> &[Arc<SourceFile>] {
        self.by_mention.get(namespace)
    }

    /// The files that may use a var of any namespace called `namespace`, in the order of their labels.
    pub fn files_mentioning(&self, namespace: &str) -> Vec<&Arc<SourceFile>> {
        if pillion_analysis::scope::is_core(namespace) {
            return self.files().collect();
        }
        let direct = || self.by_mention.get(namespace).iter().chain(self.files_of(namespace));
        // A file that enters a namespace with `in-ns` has the aliases of the file that declares it.
        let entered = direct().flat_map(|file| &file.outline.namespaces).filter(|ns| ns.declaration == Declaration::Ns);
        let mut files = Vec::from_iter(direct().chain(entered.flat_map(|ns| self.files_of(&ns.name))));
        files.sort_by_key(|file| &file.label);
        files.dedup_by_key(|file| &file.label);
        files
    }

    /// The namespace that the workspace's files most often mean by `alias`.
    pub fn usual_meaning(&self, alias: &str) -> Option<&str> {
        /// Enough files to tell a habit by.
        const SAMPLE: usize = 50;
        let mut counts = BTreeMap::<&str, usize>::new();
        for namespace in self.by_alias.get(alias).iter().take(SAMPLE).flat_map(|file| &file.outline.namespaces) {
            namespace.aliased(alias).for_each(|require| *counts.entry(&require.namespace).or_default() += 1);
        }
        counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(namespace, _)| namespace)
    }

    /// `namespace` with what it requires and imports in the file that declares it, if it is only entered at `path`.
    pub fn completed<'a>(&self, path: &Path, namespace: &'a Namespace) -> Cow<'a, Namespace> {
        let mut whole = Cow::Borrowed(namespace);
        if namespace.declaration == Declaration::InNs {
            let parts = self.files_meant(path, &namespace.name).into_iter().flat_map(|file| &file.outline.namespaces);
            for other in
                parts.filter(|it| it.name == namespace.name && it.declaration == Declaration::Ns && !it.in_comment)
            {
                whole.to_mut().requires.extend_from_slice(&other.requires);
                whole.to_mut().imports.extend_from_slice(&other.imports);
                whole.to_mut().core = other.core.clone();
            }
        }
        whole
    }

    /// Each `ns` or `in-ns` form of `namespace`.
    pub fn parts_of(&self, namespace: &str) -> impl Iterator<Item = &Namespace> {
        let all = self.files_of(namespace).iter().flat_map(|file| &file.outline.namespaces);
        all.filter(move |part| part.name == namespace && !part.in_comment)
    }

    /// Whether `file` is a test or a helper of tests: it is in a test path, or its namespace is named as a test.
    pub fn is_test_code(&self, file: &SourceFile) -> bool {
        is_named_as_test(file) || self.is_in_test_path(file)
    }

    /// A macro of any name may define tests, so a namespace that is both named and placed as a test counts too.
    pub fn has_tests(&self, file: &SourceFile) -> bool {
        let is_test = |definition: &Definition| definition.kind == DefinitionKind::Test && !definition.in_comment;
        file.outline.definitions.iter().any(is_test) || is_named_as_test(file) && self.is_in_test_path(file)
    }

    fn is_in_test_path(&self, file: &SourceFile) -> bool {
        self.projects.is_in_test_path(&file.origin.path, file.namespaces().next().unwrap_or_default())
    }
}

fn is_named_as_test(file: &SourceFile) -> bool {
    file.namespaces().any(|name| name.ends_with("-test"))
}
