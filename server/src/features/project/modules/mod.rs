//! Modules: the namespaces under one prefix, and how they depend on the rest.

mod card;
mod graph;

pub use card::describe;
pub use graph::Graph;

use crate::index::Snapshot;
use std::collections::BTreeMap;

/// The last names that mark their parent as a module, however alone it is.
const PARTS_OF_A_MODULE: [&str; 3] = ["ports", "shell", "interface"];

fn is_under(namespace: &str, prefix: &str) -> bool {
    namespace.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Tests and their helpers may require anything, so they are left out of the dependencies.
fn is_test(snapshot: &Snapshot, namespace: &str) -> bool {
    snapshot.files_of(namespace).iter().all(|file| snapshot.is_test_code(file))
}

fn sources(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.namespaces().filter(|namespace| !is_test(snapshot, namespace)).collect()
}

/// For each first segment, the prefix under which its namespaces branch, and their number.
fn bases<'s>(namespaces: &[&'s str]) -> BTreeMap<&'s str, (String, usize)> {
    let mut families = BTreeMap::<&str, (Vec<&str>, usize)>::new();
    for namespace in namespaces {
        let mut parent = Vec::from_iter(namespace.split('.'));
        let first = parent[0];
        match parent.iter().skip(2).position(|part| PARTS_OF_A_MODULE.contains(part)) {
            Some(place) => parent.truncate(place + 1),
            None if parent.len() > 1 => drop(parent.pop()),
            None => {}
        }
        let (shared, count) = families.entry(first).or_insert((parent.clone(), 0));
        shared.truncate(shared.iter().zip(&parent).take_while(|(ours, theirs)| ours == theirs).count());
        *count += 1;
    }
    families.into_iter().map(|(first, (shared, count))| (first, (shared.join("."), count))).collect()
}

/// The prefix that most of the project's namespaces share.
pub fn base_namespace(snapshot: &Snapshot) -> Option<String> {
    let dotted = Vec::from_iter(sources(snapshot).into_iter().filter(|namespace| namespace.contains('.')));
    bases(&dotted).into_values().max_by_key(|(_, count)| *count).map(|(base, _)| base)
}
