//! Reads a folder's build files into a [`Project`].

use super::{Artifact, CodePath, Declared, Holds, Library, Project, folders_in, locate};
use crate::text::shorten;
use crate::workspace::Workspace;
use crate::workspace::files::{self, Sort};
use anyhow::Result;
use pillion_syntax::form::{Form, Kind, Name, Tree};
use std::path::{Path, PathBuf};

/// A build tool, known by the file that makes a folder its project.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Cli,
    Leiningen,
    Shadow,
    Babashka,
    Nbb,
    Polylith,
    Boot,
    Basilisp,
}

const TOOLS: [(Tool, &str, &str); 8] = [
    (Tool::Cli, "deps.edn", "Clojure CLI"),
    (Tool::Leiningen, "project.clj", "Leiningen"),
    (Tool::Shadow, "shadow-cljs.edn", "shadow-cljs"),
    (Tool::Babashka, "bb.edn", "Babashka"),
    (Tool::Nbb, "nbb.edn", "nbb"),
    (Tool::Polylith, "workspace.edn", "Polylith"),
    (Tool::Boot, "build.boot", "Boot"),
    (Tool::Basilisp, "basilisp.edn", "basilisp"),
];

impl Tool {
    pub fn file(self) -> &'static str {
        TOOLS[self as usize].1
    }

    pub fn title(self) -> &'static str {
        TOOLS[self as usize].2
    }

    /// The tool whose build file has the name of `path`.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?;
        TOOLS.iter().find(|(_, file, _)| name == *file).map(|(tool, ..)| *tool)
    }

    /// Those with a file in `folder`, going by names alone.
    pub fn in_folder(folder: &Path) -> impl Iterator<Item = Self> {
        TOOLS.iter().map(|(tool, ..)| *tool).filter(|tool| folder.join(tool.file()).exists())
    }
}

impl Project {
    pub fn read(workspace: &Workspace, folder: &Path) -> Self {
        let mut project = Self { folder: folder.to_owned(), ..Self::default() };
        for tool in Tool::in_folder(folder) {
            if let Err(error) = (Reader { project: &mut project, tool, is_main: true }).file(workspace) {
                project.faults.push(format!("{}: {error:#}", tool.file()));
                project.is_partly_known = true;
            }
        }
        project
    }

    /// For a brick or a dependency that has no build file.
    pub(super) fn assume_usual_paths(&mut self) {
        let mut reader = Reader { project: self, tool: Tool::Cli, is_main: true };
        reader.path("src", None);
        reader.path("resources", None);
        reader.is_main = false;
        reader.path("test", None);
    }
}

/// `sha` may be shortened.
fn git_checkout(library: &str, sha: &str) -> Option<PathBuf> {
    let home = || Some(std::env::home_dir()?.join(".gitlibs"));
    let Artifact { group, name } = Artifact::named(Name::parse(library));
    let is_plain = [&group, &name].iter().all(|part| !part.starts_with('.') && !part.contains(['/', '\\', ':']));
    let all = std::env::var_os("GITLIBS").map(PathBuf::from).or_else(home)?.join("libs").join(group).join(name);
    let is_it = |folder: &PathBuf| folder.file_name().is_some_and(|it| it.to_string_lossy().starts_with(sha));
    folders_in(&all).into_iter().find(is_it).filter(|_| is_plain)
}

struct Reader<'p> {
    project: &'p mut Project,
    tool: Tool,
    is_main: bool,
}

impl Reader<'_> {
    /// Takes what it can from a file that does not read, since a person may be in the middle of an edit.
    fn file(&mut self, workspace: &Workspace) -> Result<()> {
        self.project.tools.push(self.tool);
        if matches!(self.tool, Tool::Boot | Tool::Basilisp) {
            self.project.is_partly_known = true;
            return Ok(());
        }
        let path = self.project.folder.join(self.tool.file());
        let is_inside = path.starts_with(workspace.root());
        let text = if is_inside { workspace.read_as(&path, Sort::Clojure) } else { files::read(&path, Sort::Clojure) }?;
        // Either name may be that of an ordinary file: project.clj holds the namespace `app.project`.
        let is_namesake = match self.tool {
            Tool::Leiningen => !text.contains("defproject"),
            Tool::Polylith => !text.contains(":top-namespace"),
            _ => false,
        };
        if is_namesake {
            self.project.tools.pop();
            return Ok(());
        }
        let tree = Tree::parse_on(&text, pillion_syntax::reader::Readers::Cljc)?;
        let first = tree.root().children_for("clj").first().copied();
        let config = first.map(|form| self.entries(form)).unwrap_or_default();
        match self.tool {
            Tool::Cli => self.deps(&config),
            Tool::Leiningen => self.leiningen(tree.root()),
            Tool::Shadow => self.shadow(&config),
            Tool::Babashka | Tool::Nbb => self.scripts(&config),
            Tool::Polylith => {
                let segment = config.get(":interface-ns").and_then(Form::string);
                self.project.interface_segment = Some(segment.map_or("interface".into(), String::from));
            }
            Tool::Boot | Tool::Basilisp => {}
        }
        tree.verdict().faults.first().map_or(Ok(()), |fault| Err(fault.clone().into()))
    }

    fn deps(&mut self, config: &Entries) {
        let aliases = self.entries_at(config, ":aliases");
        if config.get(":paths").is_none() {
            self.path("src", None);
        }
        self.paths_and_deps(config, &aliases);
        self.is_main = false;
        let mut usable = Vec::new();
        // An alias may be a vector of paths, or any other data.
        for &(name, alias) in aliases.0.iter().filter(|(_, alias)| alias.kind() == Kind::Map) {
            let (alias, before) = (self.entries(alias), self.project.libraries.len());
            let paths_before = self.project.paths.len();
            self.paths_and_deps(&alias, &aliases);
            if [":deps", ":replace-deps", ":paths", ":replace-paths"].iter().all(|key| alias.get(key).is_none()) {
                let has_tests = self.project.paths[paths_before..].iter().any(|path| path.item.holds == Holds::Tests);
                usable.push((name.text(), has_tests));
            }
            let added = Vec::from_iter(self.project.libraries[before..].iter().map(|it| it.item.written.as_str()));
            // Other keys, such as :jvm-opts and :exec-args, may hold passwords.
            let shown = [":extra-paths", ":exec-fn", ":ns-default"].into_iter();
            let mut parts =
                Vec::from_iter(shown.filter_map(|key| Some(format!("{key} {}", alias.get(key)?.compact()))));
            let options = alias.get(":main-opts").into_iter().flat_map(Form::children).filter_map(Form::string);
            parts.extend(Vec::from_iter(options).windows(2).find(|pair| pair[0] == "-m").map(|pair| pair.join(" ")));
            parts.extend((!added.is_empty()).then(|| format!("with {}", added.join(" "))));
            self.alias(format!("{} {}", name.text(), parts.join(", ")));
        }
        self.choose_test_aliases(&usable);
    }

    /// `usable` are the aliases that keep the main paths and libraries, each with whether it adds a test path.
    fn choose_test_aliases(&mut self, usable: &[(&str, bool)]) {
        let named = |wanted: &str| usable.iter().find(|(name, _)| *name == wanted);
        // Polylith has its bricks under :dev. Elsewhere that alias may start the app.
        let bricks = named(":dev").filter(|_| self.project.folder.join(Tool::Polylith.file()).exists());
        let mut chosen = Vec::from_iter(bricks.into_iter().chain(named(":test")));
        if chosen.iter().all(|(_, has_tests)| !has_tests) {
            chosen.extend(usable.iter().find(|(_, has_tests)| *has_tests));
        }
        self.project.test_aliases = chosen.into_iter().map(|(name, _)| (*name).to_owned()).collect();
    }

    /// bb.edn and nbb.edn.
    fn scripts(&mut self, config: &Entries) {
        self.is_main = self.project.is_built_by(self.tool);
        self.paths_and_deps(config, &Entries::default());
        self.is_main = false;
        for (name, task) in self.entries_at(config, ":tasks").0.into_iter().filter(|(name, _)| name.symbol().is_some())
        {
            let task = if task.kind() == Kind::Map { self.entries(task) } else { Entries::default() };
            self.paths_and_deps(&task, &Entries::default());
            let doc = task.get(":doc").and_then(Form::string).map_or_default(|doc| format!(": {doc}"));
            self.alias(format!("bb {}{doc}", name.text()));
        }
    }

    /// A map in the manner of deps.edn, or one of its aliases.
    fn paths_and_deps(&mut self, map: &Entries, aliases: &Entries) {
        for key in [":paths", ":extra-paths", ":replace-paths"] {
            for path in self.items(map.get(key)) {
                let paths = aliases.get(path.bare_text()).map_or(vec![path], |alias| self.items(Some(alias)));
                self.paths(paths, None);
            }
        }
        for key in [":deps", ":extra-deps", ":replace-deps", ":override-deps", ":default-deps"] {
            for (library, coordinate) in self.entries_at(map, key).0 {
                let coordinate = self.entries(coordinate);
                let text = |key| coordinate.get(key).and_then(Form::string).map(String::from);
                if let Some(root) = text(":local/root") {
                    let folder =
                        locate(&self.project.folder, Path::new(&root).join(text(":deps/root").unwrap_or_default()));
                    self.project.local.push(self.declared(folder));
                }
                let checkout =
                    text(":git/sha").or(text(":sha")).and_then(|sha| git_checkout(library.bare_text(), &sha));
                self.project.git.extend(checkout.map(|folder| locate(&folder, text(":deps/root").unwrap_or_default())));
                self.library(library, text(":mvn/version"));
            }
        }
    }

    fn leiningen(&mut self, root: Form) {
        let is_project = |form: &Form| form.head().is_some_and(|head| head.name == "defproject");
        let Some(project) = root.descendants().find(is_project) else {
            self.project.is_partly_known = true;
            return;
        };
        let forms = project.children_for("clj");
        self.project.name = forms.get(1).and_then(|name| name.symbol()).map(Artifact::named);
        let options = Entries::of(forms.get(3..).unwrap_or_default());
        for (key, usual) in [(":source-paths", "src"), (":resource-paths", "resources"), (":test-paths", "test")] {
            if options.get(key).is_none() {
                self.is_main = usual != "test";
                self.path(usual, None);
            }
        }
        self.is_main = true;
        self.paths_and_dependencies(&options);
        for checkout in folders_in(&self.project.folder.join("checkouts")) {
            self.project.local.push(self.declared(checkout));
        }
        // Profiles may be composite, and cljsbuild has paths for each build.
        self.is_main = false;
        let nested = [":profiles", ":cljsbuild"].into_iter().filter_map(|key| options.get(key));
        for map in nested.flat_map(Form::descendants).filter(|form| form.kind() == Kind::Map) {
            let map = self.entries(map);
            self.paths_and_dependencies(&map);
        }
        // lein-parent and lein-modules bring settings from another file.
        self.project.is_partly_known |= [":parent-project", ":parent"].iter().any(|key| options.get(key).is_some());
        for (name, _) in self.entries_at(&options, ":profiles").0 {
            self.alias(format!("profile {}", name.text()));
        }
        for name in options.get(":aliases").into_iter().flat_map(Form::pairs).filter_map(|(name, _)| name.string()) {
            self.alias(format!("lein {name}"));
        }
    }

    fn shadow(&mut self, config: &Entries) {
        // With either, the classpath is that of the deps.edn or project.clj beside this file.
        let is_set = |key: &str| config.get(key).is_some_and(|value| !matches!(value.bare_text(), "false" | "nil"));
        if !is_set(":deps") && !is_set(":lein") {
            self.paths_and_dependencies(config);
        }
        for (name, _) in config.get(":builds").into_iter().flat_map(Form::pairs) {
            self.alias(format!("shadow-cljs build {}", name.text()));
        }
    }

    /// A map in the manner of project.clj, or one of its profiles.
    fn paths_and_dependencies(&mut self, map: &Entries) {
        let (is_main, resources, tests) = (self.is_main, Some(Holds::Resources), Some(Holds::Tests));
        for (key, holds) in [(":source-paths", None), (":resource-paths", resources), (":test-paths", tests)] {
            self.is_main = is_main && holds != tests;
            let paths = self.items(map.get(key));
            self.paths(paths, holds);
        }
        self.is_main = is_main;
        for dependency in self.items(map.get(":dependencies")) {
            if let [library, rest @ ..] = &self.items(Some(dependency))[..] {
                self.library(*library, Some(rest.first().and_then(|it| it.string()).unwrap_or_default().into()));
            }
        }
    }

    fn paths(&mut self, forms: Vec<Form>, holds: Option<Holds>) {
        for form in forms {
            match form.string() {
                Some(written) => self.path(&written, holds),
                None => self.project.is_partly_known = true,
            }
        }
    }

    fn path(&mut self, written: &str, holds: Option<Holds>) {
        let (folder, holds) = (locate(&self.project.folder, written), holds.unwrap_or(Holds::by_name(written)));
        self.project.paths.push(self.declared(CodePath { folder, written: written.to_owned(), holds }));
    }

    fn library(&mut self, form: Form, version: Option<String>) {
        let Some(written) = form.string().map(String::from).or(form.symbol().map(|_| form.bare_text().into())) else {
            self.project.is_partly_known = true;
            return;
        };
        let artifact = Artifact::named(Name::parse(&written));
        self.project.libraries.push(self.declared(Library { artifact, written, version }));
    }

    fn alias(&mut self, line: String) {
        self.project.aliases.push(shorten(line.trim_end(), 300));
    }

    fn declared<T>(&self, item: T) -> Declared<T> {
        Declared { item, tool: self.tool, is_main: self.is_main }
    }

    /// What a literal collection holds. Any other form is code, whose value stays unknown.
    fn items<'t>(&mut self, form: Option<Form<'t>>) -> Vec<Form<'t>> {
        match form.map(|form| (form, form.kind())) {
            Some((form, Kind::Vector | Kind::List | Kind::Set | Kind::Map | Kind::NamespacedMap)) => {
                form.children_for("clj")
            }
            other => {
                self.project.is_partly_known |= other.is_some_and(|(_, kind)| kind != Kind::Nil);
                Vec::new()
            }
        }
    }

    fn entries<'t>(&mut self, map: Form<'t>) -> Entries<'t> {
        Entries::of(&self.items(Some(map)))
    }

    fn entries_at<'t>(&mut self, map: &Entries<'t>, key: &str) -> Entries<'t> {
        Entries::of(&self.items(map.get(key)))
    }
}

/// The keys and values of a map, once its reader conditionals are resolved.
#[derive(Default)]
struct Entries<'t>(Vec<(Form<'t>, Form<'t>)>);

impl<'t> Entries<'t> {
    fn of(forms: &[Form<'t>]) -> Self {
        Self(forms.as_chunks().0.iter().map(|&[key, value]| (key, value)).collect())
    }

    /// `:mvn/version` is also found in `#:mvn{:version "1"}`.
    fn get(&self, key: &str) -> Option<Form<'t>> {
        let is_key = |form: Form| match (form.parent().and_then(Form::tag), form.keyword(), key.split_once('/')) {
            (Some(tag), Some(Name { namespace: None, name }), Some(wanted)) => (tag.bare_text(), name) == wanted,
            _ => form.is_keyword(key),
        };
        self.0.iter().find(|(form, _)| is_key(*form)).map(|(_, value)| *value)
    }
}

impl Artifact {
    /// `hiccup` is short for `hiccup/hiccup`, and what follows a `$` is a classifier.
    fn named(Name { namespace, name }: Name) -> Self {
        let name = name.split('$').next().unwrap_or(name);
        Self { group: namespace.unwrap_or(name).to_owned(), name: name.to_owned() }
    }
}
