//! Finds a workspace's libraries without running a build tool: from the tools' caches, else from Maven's folder.

use crate::workspace::Workspace;
use crate::workspace::files::{self, Sort};
use crate::workspace::project::{Declared, Library, Project, Projects, Tool};
use roxmltree::{Document, Node};
use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

/// The most projects whose libraries are sought, those nearest the root first.
const MOST_PROJECTS: usize = 100;
const MOST_ARTIFACTS: usize = 2000;
/// .cpcache has a file for each set of aliases that was ever used.
const NEWEST_CACHES: usize = 4;
/// What every project has, whether or not it says so.
const IMPLIED: [&str; 3] = ["clojure", "spec.alpha", "clojurescript"];

#[derive(Default)]
pub(super) struct Classpath {
    /// Jars and folders, which may not exist.
    pub roots: Vec<PathBuf>,
    /// The paths whose change would alter the roots.
    pub evidence: Vec<PathBuf>,
    /// The jars that stand in for a version that is not installed, or not known.
    pub guesses: Vec<PathBuf>,
    pub completeness: Completeness,
    /// Whether a build may add classes that are not there yet.
    pub may_have_java: bool,
}

/// For which of a project's code the roots are all that there is.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Completeness {
    #[default]
    Nothing,
    /// What needs no alias or profile.
    Main,
    All,
}

impl Completeness {
    pub fn holds_for(self, is_main: bool) -> bool {
        self == Self::All || (self == Self::Main && is_main)
    }
}

impl Classpath {
    pub fn of(projects: &Projects) -> Self {
        let mut projects = Vec::from_iter(projects.all());
        projects.sort_by_key(|project| project.folder.components().count());
        let (mut classpath, mut wanted) = (Self::default(), VecDeque::new());
        for project in projects.into_iter().take(MOST_PROJECTS) {
            let uncached =
                Vec::from_iter(project.tools.iter().filter(|&&tool| !classpath.add_cached(&project.folder, tool)));
            if !uncached.is_empty() {
                classpath.add_unpacked(project, &mut wanted);
            }
            let libraries = project.libraries.iter().filter(|library| uncached.contains(&&library.tool));
            wanted.extend(libraries.filter_map(|library| Artifact::of(&library.item)));
        }
        classpath.add_installed(wanted);
        classpath.add_installed(IMPLIED.iter().map(|name| Artifact::new("org.clojure", name, "")).collect());
        classpath
    }

    /// That of the project at `folder` alone. `repl` is a running REPL's, which counts if it has that project's sources.
    pub fn of_project(projects: &Projects, folder: &Path, repl: &[PathBuf]) -> Self {
        let (mut classpath, view) = (Self::default(), projects.view(folder));
        let members = Vec::from_iter(
            projects.all().filter(|it| it.folder == folder || it.paths.iter().any(|path| view.has(&path.item.folder))),
        );
        classpath.roots.extend(projects.paths().filter(|path| view.has(path)).map(Path::to_owned));
        let owner = members.iter().find(|project| project.folder == folder);
        let is_repls = owner.is_some_and(|owner| owner.paths.iter().any(|path| repl.contains(&path.item.folder)));
        classpath.roots.extend(repl.iter().filter(|_| is_repls).cloned());
        let tools = owner.map_or(&[][..], |owner| &owner.tools);
        let is_resolved = tools.iter().fold(is_repls, |is_any, &tool| classpath.add_cached(folder, tool) | is_any);
        let is_told = tools.iter().any(|tool| matches!(tool, Tool::Cli | Tool::Leiningen | Tool::Shadow));
        let is_whole = is_told && members.iter().all(|project| !project.is_partly_known);
        classpath.completeness = if is_whole { Completeness::All } else { Completeness::Nothing };

        let mut wanted = VecDeque::new();
        for project in &members {
            let is_own = project.folder == folder;
            if is_own && !is_resolved {
                classpath.add_unpacked(project, &mut wanted);
            }
            let has_git = project.libraries.iter().filter(|it| it.item.version.is_none()).count() > project.local.len();
            let libraries =
                project.libraries.iter().filter(|it| (is_own || it.is_main) && project.is_built_by(it.tool));
            for Declared { item, is_main, .. } in libraries {
                let is_member = |other: &&Project| other.name.as_ref() == Some(&item.artifact);
                if (item.version.is_none() && !has_git)
                    || members.iter().any(is_member)
                    || classpath.has(item, *is_main)
                {
                    continue;
                }
                // What Clojure itself comes with is known without it.
                if item.artifact.group != "org.clojure" || !IMPLIED.contains(&item.artifact.name.as_str()) {
                    let left = if *is_main { Completeness::Nothing } else { Completeness::Main };
                    classpath.completeness = classpath.completeness.min(left);
                }
                wanted.extend(Artifact::of(item));
            }
            let mentions_java = |tool: &Tool| read(&project.folder.join(tool.file()), Sort::Clojure).contains("java");
            let has_java = |path: &Path| {
                ["java", "src/java", "src-java", "src/main/java", "java-src"].iter().any(|it| path.join(it).is_dir())
            };
            classpath.may_have_java |= has_java(&project.folder)
                || project.tools.iter().any(mentions_java)
                || project.folder.join("build.clj").is_file();
        }
        // shadow-cljs and Leiningen add libraries of their own.
        if !is_resolved && tools != [Tool::Cli] {
            classpath.completeness = Completeness::Nothing;
        }
        classpath.add_installed(wanted);
        if !classpath
            .roots
            .iter()
            .any(|root| root.file_name().is_some_and(|it| it.to_string_lossy().starts_with("clojure-1")))
        {
            classpath.add_installed([Artifact::new("org.clojure", "clojure", "")].into());
        }
        let mut seen = HashSet::new();
        classpath.roots.retain(|root| seen.insert(root.clone()));
        classpath
    }

    /// Whether the roots have `library`. A cache from before its version was changed has another, which is then a guess.
    fn has(&mut self, library: &Library, is_main: bool) -> bool {
        let name = library.artifact.name.as_str();
        let is_its = |root: &&PathBuf| match library.version {
            Some(_) => root.ancestors().nth(2).is_some_and(|folder| folder.ends_with(name)),
            None => root.iter().any(|part| part == name),
        };
        let found = Vec::from_iter(self.roots.iter().filter(is_its).cloned());
        let version =
            library.version.as_deref().filter(|version| is_main && version.starts_with(|c: char| c.is_ascii_digit()));
        let (right, wrong): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|root| version.is_none_or(|it| root.iter().any(|part| part == it)));
        self.roots.retain(|root| right.is_empty() || !wrong.contains(root));
        self.guesses.extend(wrong);
        !right.is_empty()
    }

    /// Adds the libraries that `project` has from git or from a folder, and those that they have.
    fn add_unpacked(&mut self, project: &Project, wanted: &mut VecDeque<Artifact>) {
        let named = |project: &Project| {
            let local = project.local.iter().filter(|it| it.is_main).map(|it| it.item.clone());
            Vec::from_iter(local.chain(project.git.clone()))
        };
        let (mut pending, mut seen) = (named(project), HashSet::new());
        while let Some(folder) = pending.pop().filter(|_| seen.len() < MOST_PROJECTS) {
            self.roots.extend(Some(folder.clone()).filter(|jar| jar.is_file()));
            let Some(own) = Workspace::open(Some(&folder)).ok().filter(|_| seen.insert(folder)) else { continue };
            let library = Project::read(&own, own.root());
            self.roots.extend(library.paths.iter().filter(|it| it.is_main).map(|it| it.item.folder.clone()));
            wanted.extend(library.libraries.iter().filter(|it| it.is_main).filter_map(|it| Artifact::of(&it.item)));
            pending.extend(named(&library));
        }
    }

    /// Adds what the tool last computed, and says whether there was any.
    fn add_cached(&mut self, folder: &Path, tool: Tool) -> bool {
        let before = self.roots.len();
        if tool == Tool::Cli {
            let cache = folder.join(".cpcache");
            let mut files = entries(&cache);
            files.retain(|file| file.extension().is_some_and(|ending| ending == "cp"));
            files.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|metadata| metadata.modified()).ok()));
            for file in files.iter().take(NEWEST_CACHES) {
                let line = read(file, Sort::Classpath);
                self.roots.extend(std::env::split_paths(line.trim()).map(|root| folder.join(root)));
            }
            self.evidence.push(cache);
        } else if tool == Tool::Shadow {
            let cache = folder.join(".shadow-cljs/classpath.edn");
            let value = pillion_syntax::edn::read(&read(&cache, Sort::Clojure)).ok();
            let files = value.as_ref().and_then(|value| value.get("files")?.as_items()).unwrap_or_default();
            self.roots.extend(files.iter().filter_map(|file| Some(folder.join(file.as_str()?))));
            self.evidence.push(cache);
        }
        self.roots.len() > before
    }

    /// Adds these artifacts and what their POMs name. As in Maven, the nearest mention of an artifact wins.
    fn add_installed(&mut self, mut wanted: VecDeque<Artifact>) {
        let own = std::env::home_dir().map(|home| home.join(".m2/repository"));
        let repositories = Vec::from_iter(own.into_iter().chain(["/usr/share/maven-repo".into()]));
        let mut seen = HashSet::new();
        while let Some(artifact) = wanted.pop_front().filter(|_| seen.len() < MOST_ARTIFACTS) {
            if !artifact.is_plain() || !seen.insert(artifact.folder.clone()) {
                continue;
            }
            let folders = || repositories.iter().map(|repository| repository.join(&artifact.folder));
            let exact = || folders().map(|folder| artifact.jar(&folder.join(&artifact.version)));
            let jar = exact().find(|jar| jar.is_file()).or_else(|| {
                self.evidence.extend(folders().take(1).chain(exact().take(1)));
                folders().find_map(|folder| artifact.newest_jar(&folder)).inspect(|jar| self.guesses.push(jar.clone()))
            });
            if let Some(jar) = jar {
                wanted.extend(required_by(&read(&jar.with_extension("pom"), Sort::Classpath)));
                self.roots.push(jar);
            }
        }
    }
}

struct Artifact {
    /// From the repository's root: `org/clojure/clojure`.
    folder: String,
    name: String,
    version: String,
}

impl Artifact {
    fn of(library: &Library) -> Option<Self> {
        Some(Self::new(&library.artifact.group, &library.artifact.name, library.version.as_ref()?))
    }

    fn new(group: &str, name: &str, version: &str) -> Self {
        let is_literal = !version.contains(['/', '\\', ':', '$']) && !version.starts_with('.');
        let version = if is_literal { version } else { "" };
        Self { folder: format!("{}/{name}", group.replace('.', "/")), name: name.into(), version: version.into() }
    }

    /// Whether its folder lies inside the repository.
    fn is_plain(&self) -> bool {
        self.folder.split('/').all(|part| !part.is_empty() && !part.starts_with('.') && !part.contains(['\\', ':']))
    }

    fn jar(&self, version_folder: &Path) -> PathBuf {
        let version = version_folder.file_name().unwrap_or_default().to_string_lossy();
        version_folder.join(format!("{}-{version}.jar", self.name))
    }

    fn newest_jar(&self, folder: &Path) -> Option<PathBuf> {
        let rank = |version_folder: &PathBuf| {
            let version = version_folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let numbers = version.split('-').next().unwrap_or_default().split('.').map_while(|part| part.parse().ok());
            (Vec::<u64>::from_iter(numbers), !version.contains('-'), version)
        };
        let installed = entries(folder).into_iter().filter(|version_folder| self.jar(version_folder).is_file());
        installed.max_by_key(rank).map(|version_folder| self.jar(&version_folder))
    }
}

/// The dependencies of a POM that are there at run time: not those of its plugins or profiles, nor those it only manages.
fn required_by(pom: &str) -> Vec<Artifact> {
    fn child<'d, 't>(parent: Node<'d, 't>, tag: &str) -> Option<Node<'d, 't>> {
        parent.children().find(|node| node.has_tag_name(tag))
    }
    let Ok(document) = Document::parse(pom) else { return Vec::new() };
    let artifact = |dependency: Node| {
        let field = |tag| Some(child(dependency, tag)?.text()?.trim());
        let is_needed = !matches!(field("scope"), Some("test" | "provided")) && field("optional") != Some("true");
        let artifact = Artifact::new(field("groupId")?, field("artifactId")?, field("version").unwrap_or_default());
        is_needed.then_some(artifact)
    };
    child(document.root_element(), "dependencies")
        .into_iter()
        .flat_map(|all| all.children())
        .filter_map(artifact)
        .collect()
}

/// A file that is missing or cannot be read names no library.
fn read(path: &Path, sort: Sort) -> String {
    files::read(path, sort).map_or_default(|text| text.trim_prefix('\u{feff}').to_owned())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
