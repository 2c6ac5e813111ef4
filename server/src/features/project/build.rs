//! What the build files in a folder say: tools, paths, aliases and libraries. They are read, never run.

use crate::text::shorten;
use crate::workspace::Workspace;
use pillion_syntax::form::{Form, Kind, Tree};
use std::collections::BTreeSet;
use std::path::Path;

#[derive(Default)]
pub struct Build {
    /// "Clojure CLI (deps.edn)"
    pub tools: Vec<String>,
    pub source_paths: Vec<String>,
    pub test_paths: Vec<String>,
    /// A line for each alias, profile, task or build.
    pub aliases: Vec<String>,
    /// Those of every alias and profile too.
    pub libraries: BTreeSet<String>,
    /// Why a build file was left out.
    pub faults: Vec<String>,
}

type Reader = fn(&mut Build, Form) -> Option<()>;

const FILES: [(&str, &str, Reader); 4] = [
    ("deps.edn", "Clojure CLI", Build::read_deps),
    ("project.clj", "Leiningen", Build::read_leiningen),
    ("shadow-cljs.edn", "shadow-cljs", Build::read_shadow),
    ("bb.edn", "Babashka", Build::read_babashka),
];

impl Build {
    pub fn read(workspace: &Workspace, folder: &Path) -> Self {
        let mut build = Self::default();
        for (name, tool, reader) in FILES.into_iter().filter(|(name, ..)| folder.join(name).exists()) {
            build.tools.push(format!("{tool} ({name})"));
            let read = workspace.resolve(folder.join(name)).and_then(|path| workspace.read(&path)).and_then(|text| {
                pillion_syntax::reader::read(&text)?;
                Ok(reader(&mut build, Tree::parse(&text)?.root()))
            });
            build.faults.extend(read.err().map(|error| format!("{name}: {error:#}")));
        }
        for paths in [&mut build.source_paths, &mut build.test_paths] {
            let mut seen = BTreeSet::new();
            paths.retain(|path| seen.insert(path.clone()));
        }
        build
    }

    pub fn has(&self, library: &str) -> bool {
        self.libraries.contains(library)
    }

    fn read_deps(&mut self, root: Form) -> Option<()> {
        let deps = root.child(0)?;
        self.source_paths.extend(deps.get(":paths").map_or(vec!["src".to_owned()], strings));
        self.libraries.extend(libraries(deps.get(":deps")));
        for (name, alias) in deps.get(":aliases")?.pairs() {
            let paths = alias.get(":extra-paths").map(strings).unwrap_or_default();
            self.test_paths.extend(paths.into_iter().filter(|path| path.contains("test")));
            let added = [":extra-deps", ":deps", ":replace-deps"].map(|key| libraries(alias.get(key))).concat();
            // Other keys, such as :jvm-opts and :exec-args, may hold passwords.
            let shown = [":extra-paths", ":exec-fn", ":ns-default"].into_iter();
            let mut parts =
                Vec::from_iter(shown.filter_map(|key| Some(format!("{key} {}", alias.get(key)?.compact()))));
            let options = alias.get(":main-opts").map(strings).unwrap_or_default();
            parts.extend(options.windows(2).find(|pair| pair[0] == "-m").map(|pair| pair.join(" ")));
            parts.extend((!added.is_empty()).then(|| format!("with {}", added.join(" "))));
            self.aliases.push(shorten(format!("{} {}", name.text(), parts.join(", ")).trim_end(), 300));
            self.libraries.extend(added);
        }
        Some(())
    }

    fn read_leiningen(&mut self, root: Form) -> Option<()> {
        let project = root.children().find(|form| form.head().is_some_and(|head| head.name == "defproject"))?;
        let get = |key: &str| project.option(key);
        self.source_paths.extend(get(":source-paths").map_or(vec!["src".to_owned()], strings));
        self.test_paths.extend(get(":test-paths").map_or(vec!["test".to_owned()], strings));
        self.libraries.extend(libraries(get(":dependencies")));
        for (name, profile) in get(":profiles").into_iter().flat_map(Form::pairs) {
            self.aliases.push(format!("profile {}", name.text()));
            self.libraries.extend(libraries(profile.get(":dependencies")));
        }
        self.aliases.extend(get(":aliases")?.pairs().filter_map(|(name, _)| Some(format!("lein {}", name.string()?))));
        Some(())
    }

    fn read_shadow(&mut self, root: Form) -> Option<()> {
        let config = root.child(0)?;
        let paths = config.get(":source-paths").map(strings).unwrap_or_default();
        let (tests, sources): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.contains("test"));
        self.source_paths.extend(sources);
        self.test_paths.extend(tests);
        self.libraries.extend(libraries(config.get(":dependencies")));
        self.aliases
            .extend(config.get(":builds")?.pairs().map(|(name, _)| format!("shadow-cljs build {}", name.text())));
        Some(())
    }

    fn read_babashka(&mut self, root: Form) -> Option<()> {
        let config = root.child(0)?;
        // Beside another tool's file, bb.edn is for tasks: its paths and libraries are not the application's.
        if self.tools.len() == 1 {
            self.source_paths.extend(config.get(":paths").map(strings).unwrap_or_default());
            self.libraries.extend(libraries(config.get(":deps")));
        }
        for (name, task) in config.get(":tasks")?.pairs().filter(|(name, _)| name.symbol().is_some()) {
            let doc = task.get(":doc").and_then(Form::string).map(|doc| format!(": {doc}")).unwrap_or_default();
            self.aliases.push(shorten(&format!("bb {}{doc}", name.text()), 300));
        }
        Some(())
    }
}

fn strings(vector: Form) -> Vec<String> {
    vector.children().filter_map(Form::string).map(String::from).collect()
}

/// The keys of `{lib {...}}`, or the heads of `[[lib "1.0"]]`.
fn libraries(declared: Option<Form>) -> Vec<String> {
    let name = |form: Form| form.symbol().map(|_| form.bare_text().to_owned());
    match declared {
        Some(map) if map.kind() == Kind::Map => map.pairs().filter_map(|(library, _)| name(library)).collect(),
        Some(vector) => vector.children().filter_map(|entry| name(entry.child(0)?)).collect(),
        None => Vec::new(),
    }
}
