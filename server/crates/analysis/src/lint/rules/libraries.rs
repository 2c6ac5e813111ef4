//! `(:require [clojure.strings :as str])`, or two namespaces that require each other.

use super::{Level, Report, did_you_mean, near};
use crate::model::{Known, Platform, standard};
use crate::node::Node;
use crate::resolve::Scene;

/// ClojureScript finds these without a source file.
const FOREIGN: [&str; 3] = ["goog", "cljsjs", "shadow"];

#[derive(Default)]
pub struct Libraries {
    pub unseen: Vec<String>,
    pub is_for_javascript: bool,
}

impl Libraries {
    pub fn see(&mut self, scene: &Scene, node: &Node, namespace: &str, is_for_macros: bool, report: &mut Report) {
        let (world, is_js) = (scene.shelf.world, scene.platform == Platform::JavaScript);
        let platform = if is_for_macros { Platform::Jvm } else { scene.platform };
        let first = namespace.split('.').next().unwrap_or_default();
        let twin = is_js.then(|| scene.twin(namespace)).flatten();
        let real = twin.as_deref().unwrap_or(namespace);
        if standard::namespace(real, scene.platform).is_some()
            || scene.mood.in_function
            || is_js && FOREIGN.contains(&first)
        {
            return;
        }
        let found = scene.shelf.namespace(real, platform);
        let is_only_js =
            || matches!(first, "goog" | "cljs") || scene.shelf.namespace(real, Platform::JavaScript).found().is_some();
        self.is_for_javascript |= !is_js && found.found().is_none() && is_only_js();
        match found {
            // A require under `try` or `when` may be of something optional. The person's own tools are known to `user` alone.
            _ if scene.mood.is_conditional || scene.namespace.name == "user" && found.found().is_none() => {}
            Known::Found(_) if is_for_macros => {}
            Known::Found(_) => {
                if let Some(way) = world.way_back(real, &scene.namespace.name, platform) {
                    let message =
                        format!("the requires form a cycle: {} -> {}", scene.namespace.name, way.join(" -> "));
                    let fix = "move what they share to a namespace of its own".into();
                    report.add(scene, node, Level::Error, "cyclic-require", message, fix);
                }
            }
            // Nothing but Clojure itself has a name so near to one of its own.
            Known::Unseen if !(first == "clojure" && !is_js && is_slip_of_standard(namespace)) => {
                self.unseen.push(real.into())
            }
            _ if is_js && matches!(first, "cljs" | "clojure") => self.unseen.push(real.into()),
            _ => {
                let near = near(namespace, standard::names(platform)).map(String::from);
                let fix = near.or_else(|| world.namespaces_near(namespace).into_iter().next()).map(did_you_mean);
                let message = format!("no file on the classpath has the namespace {namespace}");
                report.add(scene, node, Level::Error, "unresolved-namespace", message, fix.unwrap_or_default());
            }
        }
    }
}

fn is_slip_of_standard(namespace: &str) -> bool {
    standard::names(Platform::Jvm).any(|name| name.len() > 10 && strsim::osa_distance(name, namespace) == 1)
}
