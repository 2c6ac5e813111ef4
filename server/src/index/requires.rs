//! The graph of requires: what depends on a namespace, and the order to load in.

use super::file::SourceFile;
use super::snapshot::Snapshot;
use petgraph::visit::{Dfs, DfsPostOrder, GraphBase, IntoNeighbors, Visitable, Walker};
use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

impl Snapshot {
    /// The namespaces, of the workspace or not, that loading `namespace` loads first.
    pub fn requirements(&self, namespace: &str) -> BTreeSet<&str> {
        let requires = self.parts_of(namespace).flat_map(|part| &part.requires);
        requires.filter(|require| require.loads).map(|require| require.namespace.as_str()).collect()
    }

    /// These namespaces, each by a file of it, and those that require them, directly or not.
    pub fn dependents_of<'a>(&'a self, start: Vec<(&'a Path, &'a str)>) -> Vec<(&'a Path, &'a str)> {
        reach(start, |(path, namespace)| {
            let mentioning = Vec::from_iter(self.mentions_of(namespace));
            let users = self.meaning(&mentioning, namespace, &self.files_beside(path, namespace)).into_iter();
            users.flat_map(|file| requirers(file, namespace).map(|user| (file.origin.path.as_path(), user))).collect()
        })
    }

    /// By name alone, whatever their projects: those that require any of these, in load order and without these.
    pub fn dependents<'a>(&'a self, namespaces: &'a [impl AsRef<str>]) -> Vec<String> {
        let start: HashSet<&str> = namespaces.iter().map(AsRef::as_ref).collect();
        let users = |name: &'a str| self.mentions_of(name).iter().flat_map(|file| requirers(file, name)).collect();
        let mut found = reach(start.iter().copied().collect(), users);
        found.retain(|name| !start.contains(name));
        found.sort_unstable();
        self.load_order(&found)
    }

    /// These namespaces, each after those of them that it requires, directly or not. A cycle is cut where it closes.
    pub fn load_order<'a>(&'a self, namespaces: &'a [impl AsRef<str>]) -> Vec<String> {
        let wanted: HashSet<&str> = namespaces.iter().map(AsRef::as_ref).collect();
        // The search takes the last of each list first.
        let graph = Lazy::new(|name: &'a str| self.requirements(name).into_iter().rev().collect());
        let mut search = DfsPostOrder::empty(&graph);
        search.stack.extend(namespaces.iter().rev().map(AsRef::as_ref));
        search.iter(&graph).filter(|name| wanted.contains(name)).map(String::from).collect()
    }
}

/// The namespaces of `file` that load `required`.
fn requirers<'f>(file: &'f Arc<SourceFile>, required: &str) -> impl Iterator<Item = &'f str> {
    let parts = file.outline.namespaces.iter().filter(|part| !part.in_comment);
    let users = parts.filter(move |part| part.requires.iter().any(|it| it.loads && it.namespace == required));
    users.map(|part| part.name.as_str())
}

fn reach<N: Copy + Eq + Hash>(start: Vec<N>, next: impl Fn(N) -> Vec<N>) -> Vec<N> {
    Dfs::from_parts(start, HashSet::new()).iter(&Lazy::new(next)).collect()
}

/// A graph whose arrows are worked out when a search gets to them, so that its cost is that of the part it visits.
struct Lazy<N, F>(F, PhantomData<N>);

impl<N, F: Fn(N) -> Vec<N>> Lazy<N, F> {
    fn new(next: F) -> Self {
        Self(next, PhantomData)
    }
}

impl<N: Copy + Eq, F> GraphBase for Lazy<N, F> {
    type NodeId = N;
    type EdgeId = ();
}

impl<N: Copy + Eq, F: Fn(N) -> Vec<N>> IntoNeighbors for &Lazy<N, F> {
    type Neighbors = std::vec::IntoIter<N>;

    fn neighbors(self, node: N) -> Self::Neighbors {
        self.0(node).into_iter()
    }
}

impl<N: Copy + Eq + Hash, F> Visitable for Lazy<N, F> {
    type Map = HashSet<N>;

    fn visit_map(&self) -> Self::Map {
        HashSet::new()
    }

    fn reset_map(&self, map: &mut Self::Map) {
        map.clear();
    }
}
