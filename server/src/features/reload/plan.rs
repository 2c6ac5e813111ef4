//! Which files may need loading, and in what order.

use super::Depth;
use super::Reloader;
use super::source::Source;
use crate::index::{Snapshot, SourceFile};
use crate::repl::{Dialect, Repl};
use anyhow::Result;
use pillion_analysis::outline::{Declaration, Outline, Require};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Default)]
pub struct Goal {
    /// These files, and what they require, must end up loaded and current.
    pub files: Vec<PathBuf>,
    /// Whether they are loaded whole even if unchanged, and what else with them.
    pub whole: Option<Depth>,
    /// Texts that files had until a moment ago.
    pub before: Vec<(PathBuf, Option<String>)>,
}

pub fn main_namespace(outline: &Outline) -> &str {
    outline.namespace().map_or("user", |namespace| &namespace.name)
}

pub fn declares(outline: &Outline) -> bool {
    outline.namespace().is_some_and(|namespace| namespace.declaration == Declaration::Ns)
}

/// The file with the `ns` form that this REPL would load, then those that continue it with `in-ns`.
pub fn files_for(snapshot: &Snapshot, repl: &Repl, ns: &str) -> Vec<Arc<SourceFile>> {
    let rank = |file: &SourceFile| repl.dialect.extensions().iter().position(|known| *known == file.extension());
    let fitting =
        snapshot.files_of(ns).iter().filter(|file| rank(file).is_some() && main_namespace(&file.outline) == ns);
    let main = fitting.clone().filter(|file| declares(&file.outline));
    let main = main.min_by_key(|file| (!file.origin.path.starts_with(&repl.folder), rank(file)));
    let has_parts = main.and_then(|main| main.outline.namespace()).is_some_and(|namespace| !namespace.loads.is_empty());
    main.into_iter().chain(fitting.filter(|file| has_parts && !declares(&file.outline))).cloned().collect()
}

/// One file that may need loading.
pub struct Step {
    pub ns: String,
    pub path: PathBuf,
    /// All that it may require.
    pub requires: Vec<String>,
    /// What it is sure to require before anything else.
    pub needs: Vec<String>,
    pub role: Role,
    /// It continues another file's namespace, and is loaded by that file.
    pub is_part: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Asked,
    Required,
    /// Required later or only sometimes. Loading it is left to the file that does so, but it is kept current.
    Optional,
    Dependent,
}

impl Step {
    fn new(path: &Path, outline: &Outline, role: Role, dialect: Dialect) -> Self {
        let (own, foreign) = if dialect.extensions().contains(&"cljs") { ("cljs", "clj") } else { ("clj", "cljs") };
        let requires = outline.namespaces.iter().filter(|part| !part.in_comment).flat_map(|part| &part.requires);
        let requires = requires.filter(|require| require.loads && require.feature.as_deref() != Some(foreign));
        let is_sure =
            |require: &&Require| require.in_ns_form && require.feature.as_deref().is_none_or(|arm| arm == own);
        let needs = requires.clone().filter(is_sure).map(|require| require.namespace.clone()).collect();
        let requires = requires.map(|require| require.namespace.clone()).collect();
        let is_part = role != Role::Asked && !declares(outline);
        Self { ns: main_namespace(outline).to_owned(), path: path.to_owned(), requires, needs, role, is_part }
    }
}

/// The asked files, what they require and what depends on any of those, in load order.
pub async fn steps(reloader: &Reloader, repl: &Repl, goal: &Goal) -> Result<Vec<Step>> {
    let snapshot = reloader.index.snapshot().await;
    let mut steps = Vec::new();
    for path in &goal.files {
        steps.push(match snapshot.file(path) {
            Some(file) => Step::new(path, &file.outline, Role::Asked, repl.dialect),
            None => Step::new(
                path,
                &Source::read(&reloader.index.workspace, path).await?.outline,
                Role::Asked,
                repl.dialect,
            ),
        });
    }
    let mut seen: HashSet<PathBuf> = goal.files.iter().cloned().collect();
    let mut unseen = |ns: &str, role| -> Vec<Step> {
        let files = files_for(&snapshot, repl, ns).into_iter().filter(|file| seen.insert(file.origin.path.clone()));
        files.map(|file| Step::new(&file.origin.path, &file.outline, role, repl.dialect)).collect()
    };
    for role in [Role::Required, Role::Optional] {
        let mut next = 0;
        while let Some(step) = steps.get(next) {
            let names = if role == Role::Required { &step.needs } else { &step.requires };
            let found: Vec<Step> = names.iter().chain([&step.ns]).flat_map(|ns| unseen(ns, role)).collect();
            steps.extend(found);
            next += 1;
        }
    }
    let mut names = Vec::from_iter(steps.iter().map(|step| step.ns.clone()));
    for ns in snapshot.dependents(&names) {
        steps.extend(unseen(&ns, Role::Dependent));
        names.push(ns);
    }
    let order: HashMap<String, usize> = snapshot.load_order(&names).into_iter().zip(0..).collect();
    // A file that the index passes over can require others, but nothing is known to require it.
    steps.sort_by_key(|step| {
        let file = snapshot.file(&step.path);
        (file.is_none(), order.get(&step.ns).copied(), file.is_some_and(|file| !declares(&file.outline)))
    });
    Ok(steps)
}

/// Each namespace at which `ns` forms close a circle, with the way round. A REPL that has them all would not notice.
pub fn cycles(steps: &[Step]) -> HashMap<&str, String> {
    let mains = steps.iter().filter(|step| !step.needs.is_empty());
    let needs: HashMap<&str, &[String]> = mains.clone().map(|step| (step.ns.as_str(), &step.needs[..])).collect();
    let (mut found, mut earlier) = (HashMap::new(), HashSet::new());
    for step in mains {
        earlier.insert(step.ns.as_str());
        // In load order, only a need that comes later can lead back.
        let later = step.needs.iter().map(String::as_str).filter(|ns| !earlier.contains(ns));
        let (mut ways, mut seen) = (Vec::from_iter(later.map(|ns| (ns, step.ns.clone()))), HashSet::new());
        while let Some((ns, way)) = ways.pop() {
            if ns == step.ns {
                found.insert(ns, format!("{way} -> {ns}"));
                break;
            } else if let Some(next) = needs.get(ns).filter(|_| seen.insert(ns)) {
                ways.extend(next.iter().map(|next| (next.as_str(), format!("{way} -> {ns}"))));
            }
        }
    }
    found
}
