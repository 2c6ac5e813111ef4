//! Finds a workspace's libraries without running a build tool: from the tools' caches, else from Maven's folder.

use crate::workspace::files::{self, Sort};
use crate::workspace::project::{Projects, Tool};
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
}

impl Classpath {
    pub fn of(projects: &Projects) -> Self {
        let mut projects = Vec::from_iter(projects.all());
        projects.sort_by_key(|project| project.folder.components().count());
        let (mut classpath, mut wanted) = (Self::default(), VecDeque::new());
        for project in projects.into_iter().take(MOST_PROJECTS) {
            let uncached =
                Vec::from_iter(project.tools.iter().filter(|&&tool| !classpath.add_cached(&project.folder, tool)));
            let libraries = project.libraries.iter().filter(|library| uncached.contains(&&library.tool));
            wanted.extend(libraries.map(|library| &library.item).filter_map(|library| {
                Some(Artifact::new(&library.artifact.group, &library.artifact.name, library.version.as_ref()?))
            }));
        }
        classpath.add_installed(wanted);
        classpath.add_installed(IMPLIED.iter().map(|name| Artifact::new("org.clojure", name, "")).collect());
        classpath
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
                folders().find_map(|folder| artifact.newest_jar(&folder))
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
