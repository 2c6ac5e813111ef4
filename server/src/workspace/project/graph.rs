//! Projects and how they depend on each other: whose a file is, and which files its code can load.

use super::{Artifact, Holds, Project, Tool, folders_in};
use crate::workspace::Workspace;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, IntoNeighbors, Reversed, Visitable};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The folders of a Polylith workspace that hold its bricks.
const BRICKS: [&str; 2] = ["components", "bases"];

/// An arrow says that a classpath takes in another one, or an [`Area`].
type Graph = DiGraph<(), ()>;
type Nodes = <Graph as Visitable>::Map;

#[derive(Default)]
pub struct Projects {
    root: PathBuf,
    members: BTreeMap<PathBuf, Member>,
    areas: HashMap<PathBuf, Area>,
    graph: Graph,
    /// The files and folders whose change would alter all this. They need not exist.
    pub evidence: Vec<PathBuf>,
}

struct Member {
    project: Project,
    /// Its classpath with every alias and profile, and the files in its folder that no path holds.
    whole: NodeIndex,
    /// What those that depend on it get.
    main: NodeIndex,
}

/// A declared path or a project's folder. A file is in the innermost around it.
struct Area {
    node: NodeIndex,
    /// Nothing for a project's folder that is on no classpath itself.
    holds: Option<Holds>,
    /// See [`View`].
    circles: OnceLock<Circles>,
}

struct Circles {
    nodes: [Nodes; 3],
    is_declared: bool,
    may_guess: bool,
}

impl Projects {
    /// The projects in `folders`, and all that those depend on, wherever they are.
    pub fn read(workspace: &Workspace, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut projects = Self { root: workspace.root().to_owned(), ..Self::default() };
        let mut pending = Vec::from_iter(folders.into_iter().map(|folder| (folder, false)));
        while let Some((folder, is_needed)) = pending.pop() {
            if projects.members.contains_key(&folder) {
                continue;
            }
            let mut project = Project::read(workspace, &folder);
            projects.evidence.extend(Tool::in_folder(&folder).map(|tool| folder.join(tool.file())));
            if project.tools.is_empty() && is_needed {
                project.assume_usual_paths();
                projects.evidence.push(folder.clone());
            } else if project.tools.is_empty() {
                continue;
            }
            if project.tools.contains(&Tool::Leiningen) {
                projects.evidence.push(folder.join("checkouts"));
            }
            if project.interface_segment.is_some() {
                let parents = BRICKS.map(|name| folder.join(name));
                pending.extend(parents.iter().flat_map(|parent| folders_in(parent)).map(|brick| (brick, true)));
                projects.evidence.extend(parents);
            }
            pending.extend(project.local.iter().map(|local| (local.item.clone(), true)));
            let (whole, main) = (projects.graph.add_node(()), projects.graph.add_node(()));
            projects.members.insert(folder, Member { project, whole, main });
        }
        projects.connect();
        projects
    }

    fn connect(&mut self) {
        let mut by_name = HashMap::<&Artifact, Vec<&Member>>::new();
        for member in self.members.values() {
            member.project.name.iter().for_each(|name| by_name.entry(name).or_default().push(member));
        }
        for Member { project, whole, main } in self.members.values() {
            let classpath = |is_main| if is_main { *main } else { *whole };
            let paths = project.paths.iter().map(|path| (&path.item.folder, Some(path.item.holds), path.is_main));
            for (folder, holds, is_main) in paths.chain([(&project.folder, None, false)]) {
                let new = || Area { node: self.graph.add_node(()), holds, circles: OnceLock::new() };
                let area = self.areas.entry(folder.clone()).or_insert_with(new);
                area.holds = if holds == Some(Holds::Tests) { holds } else { area.holds.or(holds) };
                self.graph.add_edge(classpath(is_main), area.node, ());
            }
            let local = project.local.iter().map(|local| (&self.members[&local.item], local.is_main));
            let from_maven = project.libraries.iter().filter(|library| library.item.version.is_some());
            let named = from_maven.filter_map(|library| {
                let namesakes = by_name.get(&library.item.artifact)?.iter().copied();
                let shared = |other: &&Member| {
                    other.project.folder.iter().zip(&project.folder).take_while(|(a, b)| a == b).count()
                };
                Some((namesakes.max_by_key(shared)?, library.is_main))
            });
            for (dependency, is_main) in local.chain(named) {
                self.graph.add_edge(classpath(is_main), dependency.main, ());
            }
            self.graph.add_edge(*whole, *main, ());
        }
    }

    /// In the order of their folders.
    pub fn all(&self) -> impl Iterator<Item = &Project> {
        self.members.values().map(|member| &member.project)
    }

    /// Every declared path.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.areas.iter().filter(|(_, area)| area.holds.is_some()).map(|(folder, _)| folder.as_path())
    }

    /// The innermost project around `path`, or at it.
    pub fn owner(&self, path: &Path) -> Option<&Project> {
        self.member(path).map(|member| &member.project)
    }

    fn member(&self, path: &Path) -> Option<&Member> {
        path.ancestors().find_map(|folder| self.members.get(folder))
    }

    fn area(&self, path: &Path) -> Option<(&PathBuf, &Area)> {
        path.ancestors().find_map(|folder| self.areas.get_key_value(folder))
    }

    /// Whether the file of `namespace` is in a test path or, outside the declared paths, in a folder named as one.
    pub fn is_in_test_path(&self, file: &Path, namespace: &str) -> bool {
        let area = self.area(file);
        let by_name = || {
            let inside = file.strip_prefix(area.map_or(&self.root, |(top, _)| top)).ok()?;
            Some(Holds::by_name(&inside.ancestors().nth(namespace.split('.').count())?.to_string_lossy()))
        };
        area.and_then(|(_, area)| area.holds).or_else(by_name) == Some(Holds::Tests)
    }

    /// The Polylith workspace that has `path` in one of its bricks.
    fn polylith(&self, path: &Path) -> Option<&Project> {
        let parent = self.owner(path)?.folder.parent().filter(|it| BRICKS.iter().any(|name| it.ends_with(name)))?;
        Some(&self.members.get(parent.parent()?)?.project).filter(|top| top.interface_segment.is_some())
    }

    /// Whether both files are implementations of one Polylith interface, which must define the same names.
    pub fn share_interface(&self, namespace: &str, one: &Path, other: &Path) -> bool {
        let Some((ours, theirs)) = self.polylith(one).zip(self.polylith(other)) else { return false };
        let is_interface = |segment| segment == "ifc" || Some(segment) == ours.interface_segment.as_deref();
        ours.folder == theirs.folder && namespace.split('.').any(is_interface)
    }

    /// What code at `path` can load. For a REPL, that is the folder that it runs in.
    pub fn view(&self, path: &Path) -> View<'_> {
        let Some((folder, area)) = self.area(path) else {
            return View { projects: self, folder: &self.root, circles: &[], is_declared: false, may_guess: true };
        };
        let Circles { nodes, is_declared, may_guess } = area.circles.get_or_init(|| {
            let (owner, is_declared) = (self.member(folder), area.holds.is_some());
            let siblings = self.polylith(folder).into_iter().flat_map(|top| BRICKS.map(|name| top.folder.join(name)));
            let siblings = siblings.flat_map(|parent| {
                self.members.range(parent.clone()..).take_while(move |(brick, _)| brick.starts_with(&parent))
            });
            let users = reach(Reversed(&self.graph), [area.node]);
            let nodes = [
                reach(&self.graph, owner.map(|owner| owner.whole).into_iter().chain([area.node])),
                reach(&self.graph, siblings.map(|(_, brick)| brick.main)),
                reach(&self.graph, users.ones().map(NodeIndex::new)),
            ];
            let may_guess = !is_declared || owner.is_some_and(|owner| owner.project.is_partly_known);
            Circles { nodes, is_declared, may_guess }
        });
        View { projects: self, folder, circles: nodes, is_declared: *is_declared, may_guess: *may_guess }
    }
}

fn reach<G>(graph: G, starts: impl IntoIterator<Item = NodeIndex>) -> Nodes
where
    G: IntoNeighbors<NodeId = NodeIndex> + Visitable<Map = Nodes>,
{
    let mut search = Dfs::from_parts(Vec::from_iter(starts), graph.visit_map());
    while search.next(graph).is_some() {}
    search.discovered
}

/// The files around some code, in widening circles. A namespace means its files in the first circle that has any:
///
/// 1. its project's classpath, with any alias or profile;
/// 2. the other bricks of its Polylith workspace;
/// 3. the classpaths that it is on, as when a library requires what each application supplies;
/// 4. a guess, where no build file speaks for this code or for the other file.
#[derive(Clone, Copy)]
pub struct View<'p> {
    projects: &'p Projects,
    folder: &'p Path,
    circles: &'p [Nodes],
    is_declared: bool,
    may_guess: bool,
}

impl<'p> View<'p> {
    /// The declared path or project around the code. All code there has the same view.
    pub fn folder(&self) -> &'p Path {
        self.folder
    }

    /// Lower is nearer. Nothing for a file that this code cannot load.
    pub fn distance(&self, file: &Path) -> Option<usize> {
        let area = self.projects.area(file).map(|(_, area)| area);
        let Some(area) = area else { return Some(self.circles.len()) };
        let circle = self.circles.iter().position(|circle| circle.contains(area.node.index()));
        circle.or((self.may_guess || area.holds.is_none()).then_some(self.circles.len() + 1))
    }

    /// Whether the build files put `file` on this project's classpath under some alias, or it is in the project.
    pub fn has(&self, file: &Path) -> bool {
        self.distance(file) == Some(0)
    }

    /// Of the files of one namespace, those that it means here.
    pub fn nearest<T>(&self, files: impl IntoIterator<Item = T>, path: impl Fn(&T) -> &Path) -> Vec<T> {
        let seen = Vec::from_iter(files.into_iter().filter_map(|file| Some((self.distance(path(&file))?, file))));
        let least = seen.iter().map(|(distance, _)| *distance).min();
        seen.into_iter().filter(|(distance, _)| Some(*distance) == least).map(|(_, file)| file).collect()
    }

    /// [`Self::nearest`], but where nothing says which classpath this code runs with, its own project's come first.
    pub fn likeliest<T>(&self, files: impl IntoIterator<Item = T>, path: impl Fn(&T) -> &Path) -> Vec<T> {
        let mut nearest = self.nearest(files, &path);
        let owner = |path: &Path| self.projects.owner(path).map(|project| &project.folder);
        let is_own = |file: &T| owner(path(file)) == owner(self.folder);
        if !self.is_declared && nearest.len() > 1 && nearest.iter().any(is_own) {
            nearest.retain(is_own);
        }
        nearest
    }

    /// Whether build files put both this code and `file` on one classpath.
    pub fn is_sure_of(&self, file: &Path) -> bool {
        self.is_declared && self.distance(file).is_some_and(|distance| distance < self.circles.len())
    }
}
