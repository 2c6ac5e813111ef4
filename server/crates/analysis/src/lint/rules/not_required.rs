//! `(clojure.set/union a b)` where nothing requires clojure.set. It works only if something else has loaded that.

use super::{Level, Report};
use crate::model::{Platform, standard};
use crate::node::Node;
use crate::resolve::{Meaning, Role, Scene};
use rustc_hash::FxHashMap;

/// What Clojure has loaded before any code of the project's.
const LOADED: [&str; 9] = [
    "clojure.string",
    "clojure.edn",
    "clojure.walk",
    "clojure.java.io",
    "clojure.core.protocols",
    "clojure.instant",
    "clojure.uuid",
    "clojure.main",
    "user",
];

#[derive(Default)]
pub struct NotRequired<'a> {
    /// Whether each namespace was loaded when there were so many requires.
    verdicts: FxHashMap<(&'a str, usize), bool>,
}

impl<'a> NotRequired<'a> {
    pub fn see(&mut self, scene: &Scene<'a>, node: &Node<'a>, role: Role, meaning: Meaning<'a>, report: &mut Report) {
        let namespace = match meaning {
            Meaning::Var(named) => named.namespace,
            Meaning::Unknown(Some(namespace)) => namespace,
            _ => return,
        };
        let here = &scene.namespace;
        let is_full = node.text.strip_prefix(namespace).is_some_and(|rest| rest.starts_with('/'));
        if !is_full
            || !matches!(role, Role::Head | Role::Value | Role::Var)
            || here.has_unknown_links
            || node.is_marked(":cljs.analyzer/no-resolve")
        {
            return;
        }
        let is_given = standard::is_core(namespace)
            || namespace == here.name
            || scene.platform == Platform::Babashka
            || (scene.platform == Platform::Jvm && LOADED.contains(&namespace))
            || here.aliased(namespace).is_some();
        // A library that is not at hand may well load others of its family.
        let family = |name: &'_ str| name.split('.').next().map(String::from);
        let loads = |(name, found): (&str, Option<_>)| {
            name == namespace || (found.is_none() && family(name) == family(namespace))
        };
        let is_loaded = || here.requires.iter().any(|it| **it == *namespace) || scene.loaded().any(loads);
        if !is_given && !*self.verdicts.entry((namespace, here.requires.len())).or_insert_with(is_loaded) {
            let fix = format!("add `[{namespace}]` to the `ns` form");
            report.add(
                scene,
                node,
                Level::Warning,
                "unresolved-namespace",
                format!("nothing here requires {namespace}"),
                fix,
            );
        }
    }
}
