//! Finds a workspace's libraries without running a build tool: from the tools' caches, else from Maven's folder.

use pillion_syntax::form::{Form, Kind, Tree};
use regex_lite::Regex;
use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The most project files that are read, those nearest the root first.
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
    pub fn of(project_files: &[PathBuf]) -> Self {
        let mut project_files = Vec::from_iter(project_files);
        project_files.sort_by_key(|file| file.components().count());
        let (mut classpath, mut wanted) = (Self::default(), VecDeque::new());
        for file in project_files.into_iter().take(MOST_PROJECTS) {
            classpath.evidence.push(file.clone());
            if !classpath.add_cached(file) {
                wanted.extend(declared(&read(file)));
            }
        }
        classpath.add_installed(wanted);
        classpath.add_installed(IMPLIED.iter().map(|name| Artifact::new("org.clojure", name, "")).collect());
        classpath
    }

    /// Adds what the project file's tool last computed, and says whether there was any.
    fn add_cached(&mut self, project_file: &Path) -> bool {
        let (folder, before) = (project_file.parent().unwrap_or(project_file), self.roots.len());
        if project_file.ends_with("deps.edn") {
            let cache = folder.join(".cpcache");
            let mut files = entries(&cache);
            files.retain(|file| file.extension().is_some_and(|ending| ending == "cp"));
            files.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|metadata| metadata.modified()).ok()));
            for file in files.iter().take(NEWEST_CACHES) {
                let line = read(file);
                self.roots.extend(std::env::split_paths(line.trim()).map(|root| folder.join(root)));
            }
            self.evidence.push(cache);
        } else if project_file.ends_with("shadow-cljs.edn") {
            let cache = folder.join(".shadow-cljs/classpath.edn");
            let value = pillion_syntax::edn::read(&read(&cache)).ok();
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
                wanted.extend(required_by(&read(&jar.with_extension("pom"))));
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

/// Each `group/name {:mvn/version "1"}` and `[group/name "1"]` in a project file.
fn declared(text: &str) -> Vec<Artifact> {
    let Ok(tree) = Tree::salvage(text) else { return Vec::new() };
    let artifact = |(library, coordinate): (Form, Form)| {
        let (library, version) = (library.symbol()?, coordinate.get(":mvn/version").unwrap_or(coordinate).string()?);
        Some(Artifact::new(library.namespace.unwrap_or(library.name), library.name, &version))
    };
    let collections = tree.root().descendants().filter(|form| matches!(form.kind(), Kind::Map | Kind::Vector));
    collections.flat_map(Form::pairs).filter_map(artifact).collect()
}

/// The dependencies of a POM that are there at run time.
fn required_by(pom: &str) -> Vec<Artifact> {
    static DEPENDENCY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?s)<dependency>(.*?)(?:<exclusions>.*?)?</dependency>").expect("a valid pattern")
    });
    let artifact = |dependency: regex_lite::Captures| {
        let field = |tag: &str| Some(dependency[1].split_once(&format!("<{tag}>"))?.1.split_once('<')?.0.trim());
        let is_needed = !matches!(field("scope"), Some("test" | "provided")) && field("optional") != Some("true");
        Some(Artifact::new(field("groupId")?, field("artifactId")?, field("version").unwrap_or_default()))
            .filter(|_| is_needed)
    };
    DEPENDENCY.captures_iter(pom).filter_map(artifact).collect()
}

/// A file that is missing or cannot be read names no library.
fn read(path: &Path) -> String {
    let bytes = super::Origin::file(path.to_owned()).read().unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
