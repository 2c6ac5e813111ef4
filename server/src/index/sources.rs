//! Resolves names against the source on disk: the workspace first, then its libraries.

use super::file::{Platform, SourceFile};
use super::library::Libraries;
use super::snapshot::Snapshot;
use super::{Index, Program, Shelf};
use parking_lot::MutexGuard;
use pillion_analysis::model;
use pillion_analysis::munge;
use pillion_analysis::outline::{Definition, DefinitionKind, Namespace, Require};
use pillion_syntax::form::Name;
use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The source on disk, for the length of one look-up. Its methods may block.
#[derive(Clone)]
pub struct Sources {
    pub workspace: Arc<Snapshot>,
    index: Index,
    is_classpath_checked: Cell<bool>,
    /// The file or folder that decides between namespaces of one name.
    from: Option<PathBuf>,
}

/// A definition and its file.
#[derive(Clone)]
pub struct Written {
    pub file: Arc<SourceFile>,
    index: usize,
}

impl Written {
    pub fn definition(&self) -> &Definition {
        &self.file.outline.definitions[self.index]
    }
}

/// A var's full name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VarName {
    pub namespace: String,
    pub name: String,
}

impl VarName {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }
}

impl std::fmt::Display for VarName {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

impl Sources {
    pub(super) fn new(workspace: Arc<Snapshot>, index: Index) -> Self {
        Self { workspace, index, is_classpath_checked: Cell::new(false), from: None }
    }

    /// The sources as the code at `path` sees them.
    pub fn seen_from(&self, path: Option<&Path>) -> Self {
        Self { from: path.map(Path::to_owned), ..self.clone() }
    }

    fn libraries(&self) -> MutexGuard<'_, Libraries> {
        let mut libraries = self.index.libraries.lock();
        if !self.is_classpath_checked.replace(true) {
            libraries.refresh(&self.workspace.projects);
        }
        libraries
    }

    /// Runs `work` with the resolver's view of the same moment, and the path that things are seen from.
    pub fn with_program<T>(&self, work: impl FnOnce(&Program, &Path) -> T) -> T {
        let from = self.from.as_deref().unwrap_or(self.index.workspace.root());
        self.index.with_program_of(self.workspace.clone(), |program| work(program, from))
    }

    pub fn index(&self) -> &Index {
        &self.index
    }

    /// The libraries, each with the source files that no earlier one hides.
    pub fn shelves(&self) -> Arc<[Shelf]> {
        self.libraries().shelves()
    }

    pub fn library_namespaces(&self) -> BTreeSet<String> {
        self.libraries().namespaces().collect()
    }

    /// The likeliest comes last, as the one that is loaded last wins.
    pub fn files_of(&self, namespace: &str) -> Vec<Arc<SourceFile>> {
        let all = self.workspace.files_of(namespace);
        let is_whole =
            |files: &[Arc<SourceFile>]| namespace == "user" || files.iter().any(|file| file.declares(namespace));
        let mut own = match self.from.as_ref().filter(|_| !all.is_empty()) {
            Some(from) => self.workspace.files_meant(from, namespace).into_iter().cloned().collect(),
            None => all.to_vec(),
        };
        if let Some(from) = self.from.as_ref().filter(|_| own.len() > 1) {
            let owner = |path: &Path| self.workspace.projects.owner(path).map(|project| &project.folder);
            let (loaded, depth) = (&self.index.libraries.lock().repl_roots, namespace.split('.').count());
            let is_loaded = |path: &Path| loaded.iter().any(|root| path.ancestors().nth(depth) == Some(root));
            own.sort_by_cached_key(|file| (owner(&file.origin.path) == owner(from), is_loaded(&file.origin.path)));
        }
        if !own.is_empty() && is_whole(&own) || all.is_empty() && namespace == "user" {
            return own;
        }
        let files = [self.libraries().files_of(namespace), own].concat();
        // What this code cannot load can still be looked up.
        if files.is_empty() { all.to_vec() } else { files }
    }

    /// The definition that is in force once the namespace has been loaded on `platform`, or else the nearest to it.
    pub fn definition(&self, var: &VarName, platform: Platform) -> Option<Written> {
        definition_among(&self.files_of(&var.namespace), var, platform)
    }

    /// The var that a definition re-exports, followed through a few more that do the same.
    pub fn original(&self, written: &Written) -> Option<(VarName, Written)> {
        const MOST_STEPS: usize = 4;
        let step = |written: &Written| {
            let (definition, outline) = (written.definition(), &written.file.outline);
            let original = Name::parse(definition.original.as_ref()?);
            let sources =
                self.seen_from(Some(&*written.file.origin.path).filter(|it| self.workspace.file(it).is_some()));
            let (var, written) = sources.scope(&outline.namespace_of(definition).name).resolve(original)?;
            Some((var, written?))
        };
        std::iter::successors(step(written), |(_, written)| step(written)).take(MOST_STEPS).last()
    }

    /// The namespace that `alias` most likely stands for, when no namespace says.
    pub fn usual_meaning(&self, alias: &str) -> Option<&str> {
        self.workspace.usual_meaning(alias).or_else(|| model::customary_namespace(alias))
    }

    /// How symbols read inside `namespace`. One that is not on disk has just the core.
    pub fn scope(&self, namespace: &str) -> Scope<'_> {
        let files = self.files_of(namespace);
        Scope { sources: self, name: namespace.into(), platform: platform_of(&files), files }
    }
}

/// JavaScript when a namespace exists only there.
pub fn platform_of(files: &[Arc<SourceFile>]) -> Platform {
    files.iter().map(|file| file.platform()).min_by_key(|platform| *platform != Platform::Jvm).unwrap_or_default()
}

pub fn definition_among(files: &[Arc<SourceFile>], var: &VarName, platform: Platform) -> Option<Written> {
    let all =
        files.iter().flat_map(|file| file.definitions_of(&var.namespace, &var.name).map(move |found| (file, found)));
    let (_, (file, (index, _))) = all.enumerate().min_by_key(|(order, (file, (_, definition)))| {
        let is_foreign = |feature| platform.distance(feature) > 1;
        let is_elsewhere = is_foreign(file.extension()) || definition.feature.as_deref().is_some_and(is_foreign);
        let is_declaration = definition.kind == DefinitionKind::Declaration;
        let arm = definition.feature.as_deref().map_or(0, |feature| platform.distance(feature));
        (definition.in_comment, is_declaration, is_elsewhere, platform.distance(file.extension()), arm, Reverse(*order))
    })?;
    Some(Written { file: file.clone(), index })
}

pub struct Scope<'s> {
    sources: &'s Sources,
    pub name: String,
    pub platform: Platform,
    pub files: Vec<Arc<SourceFile>>,
}

impl Scope<'_> {
    pub fn parts(&self) -> impl Iterator<Item = &Namespace> {
        self.files.iter().flat_map(|file| &file.outline.namespaces).filter(|part| part.name == self.name)
    }

    /// Those that fit the platform first.
    fn requires(&self) -> Vec<&Require> {
        let mut files = Vec::from_iter(&self.files);
        files.sort_by_key(|file| self.platform.distance(file.extension()));
        let parts = files.into_iter().flat_map(|file| &file.outline.namespaces).filter(|part| part.name == self.name);
        let mut requires = Vec::from_iter(parts.flat_map(|part| part.requires.iter().chain(&part.core)));
        requires.sort_by_key(|require| require.feature.as_deref().is_some_and(|arm| self.platform.distance(arm) > 1));
        requires
    }

    pub fn aliased(&self, alias: &str) -> Option<&str> {
        let require = self.requires().into_iter().find(|require| require.aliases.iter().any(|known| known == alias));
        require.map(|require| require.namespace.as_str())
    }

    /// The class that a bare name is imported as.
    pub fn imported(&self, name: &str) -> Option<&str> {
        self.parts()
            .flat_map(|part| &part.imports)
            .map(String::as_str)
            .find(|class| class.rsplit('.').next() == Some(name))
    }

    /// The var that `symbol` names here. A qualified or referred symbol names one even if no source defines it.
    pub fn resolve(&self, symbol: Name) -> Option<(VarName, Option<Written>)> {
        let look = |namespace: &str, name: &str| {
            let var = VarName::new(namespace, name);
            // ClojureScript takes `clojure.test` for `cljs.test`, and the like.
            let twin = namespace.strip_prefix("clojure.").filter(|_| self.platform == Platform::JavaScript);
            let twin = twin.map(|rest| VarName::new(&format!("cljs.{rest}"), name));
            let written = |var: &VarName| Some((var.clone(), Some(self.sources.definition(var, self.platform)?)));
            match twin {
                // Its core takes many macros from Clojure's as they are, and lacks much of the rest.
                Some(twin) if namespace == "clojure.core" => {
                    let core = model::standard_namespace("cljs.core", model::Platform::JavaScript);
                    let is_there = || core.is_some_and(|core| core.vars.contains_key(name));
                    let found = written(&twin).or_else(|| written(&var).filter(|_| is_there()));
                    (twin, found.and_then(|(_, written)| written))
                }
                twin => twin.as_ref().and_then(written).or_else(|| written(&var)).unwrap_or((var, None)),
            }
        };
        if let Some(qualifier) = symbol.namespace {
            return Some(look(self.aliased(qualifier).unwrap_or(qualifier), symbol.name));
        }
        let (own, requires) = (VarName::new(&self.name, symbol.name), self.requires());
        let written = definition_among(&self.files, &own, self.platform);
        if written.as_ref().is_some_and(|written| !written.definition().in_comment) {
            return Some((own, written));
        }
        if let Some((require, name)) = requires.iter().find_map(|require| Some((require, require.refers(symbol.name)?)))
        {
            return Some(look(&require.namespace, name));
        }
        let whole = requires.iter().filter(|require| require.may_refer(symbol.name));
        let whole_core = self.parts().all(|part| part.core.is_none()).then_some("clojure.core");
        let mut open =
            whole.map(|require| require.namespace.as_str()).chain(whole_core).map(|from| look(from, symbol.name));
        let record = || {
            let (package, name) = self.imported(symbol.name).unwrap_or(symbol.name).rsplit_once('.')?;
            Some(look(&munge::namespace_of(package), name)).filter(|(_, written)| written.is_some())
        };
        open.find(|(_, written)| written.as_ref().is_some_and(|written| !written.definition().private))
            .or_else(record)
            .or_else(|| written.map(|written| (own, Some(written))))
    }
}
