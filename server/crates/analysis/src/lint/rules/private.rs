//! `(other/helper x)` where `helper` is private, and `(reduce and xs)`, which takes the value of a macro.

use super::{Level, Report};
use crate::model::Platform;
use crate::node::Node;
use crate::resolve::{Certainty, Meaning, Role, Scene};

pub fn see(scene: &Scene, node: &Node, role: Role, meaning: Meaning, report: &mut Report) {
    let Meaning::Var(named) = meaning else { return };
    let is_js = scene.platform == Platform::JavaScript;
    if named.var.is_private
        && named.namespace != scene.namespace.name
        && matches!(role, Role::Head | Role::Value | Role::Referred)
    {
        // ClojureScript only warns, and not of all such uses.
        let level = if is_js { Level::Info } else { Level::Error };
        let message = format!("`{}` is private to {}", named.name, named.namespace);
        report.add(scene, node, level, "private-call", message, "make it public, or write `#'` before it".into());
    } else if named.var.is_macro
        && !named.var.is_opaque
        && role == Role::Value
        && scene.mood.certainty == Certainty::Sure
        && (!is_js || meaning.in_core().is_some())
    {
        let message = format!("`{}` is a macro, and has no value", node.text);
        report.add(scene, node, Level::Error, "macro-value", message, "call it, or wrap it in a `fn`".into());
    }
}
