//! Which files may need loading, and in what order.

use super::Depth;
use super::classpath::Classpath;
use super::code::Code;
use crate::features::brackets::check_readable;
use crate::repl::Repl;
use crate::threads::blocking;
use crate::workspace::Workspace;
use anyhow::{Context, Result};
use petgraph::algo::astar;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;
use pillion_analysis::outline::{Declaration, Outline, Require};
use pillion_syntax::form::Tree;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// These files and namespaces, and what they require, must end up loaded and current.
#[derive(Default)]
pub struct Goal {
    pub files: Vec<PathBuf>,
    pub namespaces: Vec<String>,
    /// Whether they are asked for by name, and not for the sake of something else.
    pub whole: Option<Depth>,
    /// The code as it was until `files` were edited, a moment ago.
    pub before: Option<Arc<Code>>,
    /// The same as the text of each edited file, for the dialects other than the JVM. A new file has none.
    pub texts_before: Vec<(PathBuf, Option<String>)>,
    /// Whether to leave out the `namespaces` that the REPL does not have.
    pub only_loaded: bool,
}

/// The text and outline of a file that reads.
pub async fn read(workspace: &Workspace, path: &Path) -> Result<(String, Outline)> {
    let (workspace, path) = (workspace.clone(), path.to_owned());
    blocking(move || {
        let text = workspace.read(&path)?;
        check_readable(&text).with_context(|| format!("{} does not read", workspace.display(&path)))?;
        let outline = Outline::of(&Tree::parse(&text)?);
        Ok((text, outline))
    })
    .await
}

pub fn main_namespace(outline: &Outline) -> &str {
    outline.namespace().map_or("user", |namespace| &namespace.name)
}

pub fn declares(outline: &Outline) -> bool {
    outline.namespace().is_some_and(|namespace| namespace.declaration == Declaration::Ns)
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
    has_ns_form: bool,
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
    fn new(path: &Path, outline: &Outline, role: Role, repl: &Repl) -> Self {
        let (own, foreign) = (repl.driver().feature(), if repl.driver().is_javascript() { "clj" } else { "cljs" });
        let requires = outline.namespaces.iter().filter(|part| !part.in_comment).flat_map(|part| &part.requires);
        let requires = requires.filter(|require| require.loads && require.feature.as_deref() != Some(foreign));
        let is_sure =
            |require: &&Require| require.in_ns_form && require.feature.as_deref().is_none_or(|arm| arm == own);
        let needs = requires.clone().filter(is_sure).map(|require| require.namespace.clone()).collect();
        let requires = requires.map(|require| require.namespace.clone()).collect();
        let (ns, has_ns_form) = (main_namespace(outline).to_owned(), declares(outline));
        Self { ns, path: path.to_owned(), requires, needs, role, has_ns_form }
    }

    /// Whether it continues another file's namespace, and is loaded by that file.
    pub fn is_part(&self) -> bool {
        self.role != Role::Asked && !self.has_ns_form
    }
}

/// The asked files, what they require and what depends on any of those, in load order.
pub async fn steps(classpath: &Classpath<'_>, goal: &Goal) -> Result<Vec<Step>> {
    let Classpath { snapshot, repl, .. } = classpath;
    let named = goal.namespaces.iter().filter_map(|ns| Some(&classpath.files_for(ns).first()?.origin.path));
    let (mut steps, mut seen) = (Vec::new(), HashSet::new());
    for path in Vec::from_iter(goal.files.iter().chain(named).filter(|path| seen.insert(*path))) {
        steps.push(match snapshot.file(path) {
            Some(file) => Step::new(path, &file.outline, Role::Asked, repl),
            None => Step::new(path, &read(&repl.workspace, path).await?.1, Role::Asked, repl),
        });
    }
    let mut unseen = |ns: &str, role| -> Vec<Step> {
        let files = classpath.files_for(ns).into_iter().filter(|file| seen.insert(&file.origin.path));
        files.map(|file| Step::new(&file.origin.path, &file.outline, role, repl)).collect()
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
    for ns in snapshot.dependents(&Vec::from_iter(steps.iter().map(|step| &step.ns))) {
        steps.extend(unseen(&ns, Role::Dependent));
    }
    let order = load_order(&steps);
    // A file that the index passes over can require others, but nothing is known to require it.
    steps.sort_by_key(|step| (snapshot.file(&step.path).is_none(), order[&step.ns], !step.has_ns_form));
    Ok(steps)
}

/// The namespaces of `steps`, each with an arrow to those of them that `names` gives.
fn graph(steps: &[Step], names: fn(&Step) -> &[String]) -> (DiGraph<&str, ()>, HashMap<&str, NodeIndex>) {
    let (mut graph, mut nodes) = (DiGraph::new(), HashMap::new());
    for step in steps {
        nodes.entry(step.ns.as_str()).or_insert_with(|| graph.add_node(step.ns.as_str()));
    }
    for step in steps {
        let required = names(step).iter().filter_map(|ns| nodes.get(ns.as_str()));
        graph.extend_with_edges(required.map(|required| (nodes[step.ns.as_str()], *required)));
    }
    (graph, nodes)
}

/// Each namespace after those that it requires, in the order that it names them. A cycle is cut where it closes.
fn load_order(steps: &[Step]) -> HashMap<String, usize> {
    let (graph, _) = graph(steps, |step| &step.requires);
    let (mut search, mut order) = (DfsPostOrder::empty(&graph), HashMap::new());
    for start in graph.node_indices() {
        search.move_to(start);
        while let Some(node) = search.next(&graph) {
            order.insert(graph[node].to_owned(), order.len());
        }
    }
    order
}

/// Each namespace at which `ns` forms close a circle, with the way round. A REPL that has them all would not notice.
pub fn cycles(steps: &[Step]) -> HashMap<&str, String> {
    let (graph, nodes) = graph(steps, |step| &step.needs);
    // The steps are in load order, so only a need that comes later can lead back.
    let way_round = |start: NodeIndex| {
        let mut later = graph.neighbors(start).filter(|need| *need > start);
        let (_, back) = later.find_map(|need| astar(&graph, need, |node| node == start, |_| 1, |_| 0))?;
        Some(Vec::from_iter([start].into_iter().chain(back).map(|node| graph[node])).join(" -> "))
    };
    nodes.into_iter().filter_map(|(ns, node)| Some((ns, way_round(node)?))).collect()
}
