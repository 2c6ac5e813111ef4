//! `` (defmacro shout [s] `(str/uper-case ~s)) ``: the macro compiles, and every call of it fails.

use super::{Level, Report, line_of};
use crate::model::Platform;
use crate::node::Node;
use crate::resolve::{Certainty, Meaning, Missing, Role, Scene};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Templates<'a> {
    /// By its name: each symbol in a syntax quote that named nothing. It may be data, or be defined further down.
    unknown: FxHashMap<&'a str, Node<'a>>,
}

impl<'a> Templates<'a> {
    pub fn see(&mut self, scene: &Scene<'a>, node: &Node<'a>, role: Role, meaning: Meaning<'a>, report: &mut Report) {
        let Meaning::Missing(missing) = meaning else { return };
        if node.at().is_some() {
            if role == Role::Template {
                self.unknown.insert(node.name().name, *node);
                in_template(scene, node, missing, report);
            }
        } else if scene.mood.certainty == Certainty::Sure && matches!(role, Role::Head | Role::Value | Role::Var) {
            self.in_expansion(scene, node, missing, report);
        }
    }

    fn in_expansion(&self, scene: &Scene<'a>, node: &Node<'a>, missing: Missing, report: &mut Report) {
        let written = self.unknown.get(node.name().name);
        let is_telling = match missing {
            Missing::Var(namespace, _) => !crate::model::standard::is_core(namespace) || written.is_some(),
            _ => written.is_some(),
        };
        let call = scene.around.iter().rev().find(|(list, _)| list.items[0].at().is_some());
        let Some(head) = call.map(|(list, _)| &list.items[0]).filter(|_| is_telling) else { return };
        let message = format!("`{}` expands to `{}`, which is not defined", head.text, node.text);
        report.add(scene, head, Level::Error, "unresolved-var", message, String::new());
        if let Some((written, at)) = written.zip(head.at()) {
            let fix = format!("the call on line {} needs it", line_of(scene, at));
            let message = format!("`{}` is not defined", written.text);
            report.add(scene, written, Level::Error, "unresolved-symbol", message, fix);
        }
    }
}

/// A file that serves ClojureScript may name what only that has.
fn in_template<'a>(scene: &Scene<'a>, node: &Node, missing: Missing<'a>, report: &mut Report) {
    if !matches!(scene.around.first().and_then(|(_, callee)| callee.in_core()), Some("defmacro" | "definline")) {
        return;
    }
    if let (Missing::Qualifier(name) | Missing::Class(name), Some(_)) = (missing, node.name().namespace)
        && !name.contains('.')
        && !matches!(name, "js" | "goog")
        && !scene.text.contains("cljs")
        && !is_for_js(scene, &scene.namespace.name)
    {
        let (message, fix) = (format!("nothing here is called `{name}`"), "it needs an alias or an import".into());
        report.add(scene, node, Level::Warning, "unresolved-namespace", message, fix);
    }
    if let Missing::Var(namespace, name) = missing
        && namespace != scene.namespace.name
        && node.name().namespace != Some(namespace)
        && !(is_for_js(scene, namespace) && matches!(scene.var(namespace, Platform::JavaScript, name), Meaning::Var(_)))
    {
        let fix = super::unresolved::near_var(scene, namespace, name, node).unwrap_or_default();
        report.add(scene, node, Level::Warning, "unresolved-var", format!("{namespace} has no `{name}`"), fix);
    }
}

fn is_for_js(scene: &Scene, namespace: &str) -> bool {
    scene.shelf.namespace(namespace, Platform::JavaScript).found().is_some()
}
