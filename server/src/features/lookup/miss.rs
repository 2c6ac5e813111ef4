//! What to say when a name is not found, with the names that may have been meant.

use super::{flaws, gaps, special};
use crate::index::SourceFile;
use crate::index::sources::{Sources, VarName};
use pillion_analysis::near::{did_you_mean, near_names};
use pillion_analysis::outline::DefinitionKind;
use std::sync::Arc;

const MOST_LISTED: usize = 8;
const NO_LIBRARY: &str = "Libraries are read from a REPL's classpath, .cpcache or ~/.m2.";

/// The workspace's vars called `name`: enough of them to list, and one more.
pub(super) fn definers(sources: &Sources, name: &str) -> Vec<VarName> {
    let mut vars: Vec<VarName> = Vec::new();
    for file in sources.workspace.files_defining(name) {
        for namespace in file.outline.namespaces.iter().map(|part| part.name.as_str()) {
            if file.definitions_of(namespace, name).next().is_some()
                && vars.iter().all(|var| var.namespace != namespace)
            {
                vars.push(VarName::new(namespace, name));
            }
        }
        if vars.len() > MOST_LISTED {
            break;
        }
    }
    vars
}

pub(super) fn listed(vars: &[VarName]) -> String {
    let names = Vec::from_iter(vars.iter().take(MOST_LISTED).map(VarName::to_string)).join(", ");
    if vars.len() > MOST_LISTED { names + " and more" } else { names }
}

fn names_in(files: &[Arc<SourceFile>]) -> impl Iterator<Item = &str> {
    let definitions = files.iter().flat_map(|file| &file.outline.definitions);
    let is_library_secret = |private: bool| private && files.iter().any(|file| file.origin.jar_entry.is_some());
    definitions
        .filter(move |definition| definition.kind != DefinitionKind::Method && !is_library_secret(definition.private))
        .map(|definition| definition.name.as_str())
}

/// For a symbol without a namespace, given the `loaded` vars that have its name.
pub(super) fn bare(sources: &Sources, name: &str, scope: Option<&str>, loaded: Vec<String>) -> String {
    let elsewhere = definers(sources, name);
    if !elsewhere.is_empty() {
        let problem = scope.map_or("is ambiguous".into(), |scope| format!("is not defined or referred in {scope}"));
        return format!("`{name}` {problem}. The workspace has {}.", listed(&elsewhere));
    }
    if name.starts_with('.') || name.ends_with('.') || name.rsplit('.').next().is_some_and(is_class_name) {
        return format!(
            "`{name}` is no var, and no class that Pillion has found. Ask for a member with its class, as in `String/.length`."
        );
    }
    if name.contains('.') {
        return namespace(sources, name);
    }
    let (core, own) = (sources.files_of("clojure.core"), scope.map_or(Vec::new(), |scope| sources.files_of(scope)));
    let known =
        names_in(&core).chain(sources.workspace.defined_names()).chain(special::names().map(|name| -> &str { name }));
    let in_scope = |near: &str| names_in(&core).chain(names_in(&own)).any(|known| known == near);
    let qualified = |near: &str| {
        definers(sources, near).first().filter(|_| !in_scope(near)).map_or(near.into(), VarName::to_string)
    };
    let mut near = Vec::from_iter(near_names(name, known).into_iter().map(qualified));
    for library in
        ["clojure.string", "clojure.set", "clojure.walk", "clojure.java.io", "clojure.pprint", "clojure.test"]
    {
        if names_in(&sources.files_of(library)).any(|known| known == name) {
            near.insert(0, format!("{library}/{name}"));
        }
    }
    near.retain(|near| !loaded.contains(near));
    near.splice(..0, loaded);
    let place = scope.map_or("clojure.core or the workspace".into(), String::from);
    let no_core =
        if core.is_empty() { format!(" Clojure's own jar was not found. {NO_LIBRARY}") } else { String::new() };
    format!(
        "`{name}` was not found in {place}.{}{no_core}{}{}",
        did_you_mean(&near),
        flaws(&own),
        gaps(&sources.workspace)
    )
}

/// For a var that is neither loaded nor on disk.
pub(super) fn var(sources: &Sources, var: &VarName, is_namespace_loaded: bool) -> String {
    let files = sources.files_of(&var.namespace);
    if files.is_empty() && !is_namespace_loaded {
        if var.namespace.split('.').next() == Some("goog") {
            return format!(
                "`{var}` was not found. The Closure Library is read from the JVM of a ClojureScript build."
            );
        }
        if var.namespace.rsplit('.').next().is_some_and(is_class_name) {
            return format!("`{var}` is no var. If it is a member of a class, Pillion does not read classes.");
        }
        return format!("`{var}` was not found: {}", namespace(sources, &var.namespace));
    }
    let mut near = Vec::from_iter(near_names(&var.name, names_in(&files)).into_iter().map(String::from));
    near.extend(definers(sources, &var.name).iter().take(3).map(VarName::to_string));
    let hint = if near.is_empty() { " ns_publics lists what it has.".into() } else { did_you_mean(&near) };
    format!("{} has no `{}`.{hint}{}", var.namespace, var.name, flaws(&files))
}

/// For a namespace or alias that is neither loaded nor on disk.
pub(super) fn namespace(sources: &Sources, name: &str) -> String {
    let libraries = sources.library_namespaces();
    let known = sources.workspace.namespaces().chain(libraries.iter().map(String::as_str));
    let usual = sources.usual_meaning(name);
    let near = usual.map_or_else(|| near_names(name, known), |usual| vec![usual]);
    let hint = if near.is_empty() { format!(" {NO_LIBRARY}") } else { did_you_mean(&near) };
    let what = if name.contains('.') { "namespace" } else { "namespace or alias" };
    format!("there is no {what} `{name}`.{hint}{}", gaps(&sources.workspace))
}

/// For what is required by a string.
pub(super) fn javascript(namespace: &str) -> Option<String> {
    namespace.starts_with('"').then(|| format!("{namespace} is a JavaScript module, which Pillion does not read."))
}

fn is_class_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
