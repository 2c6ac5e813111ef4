//! `(when ready?) (start!)`, `(let [x 1])`, `(testing "it")` or `(defn f [x])`: a closer has come too early.

use super::{Level, Report};
use crate::node::{Kind, Node};
use crate::resolve::{Meaning, Scene};

/// The macros of the core whose first argument is a vector of names and values.
pub const BINDING_FORMS: [&str; 14] = [
    "let",
    "loop",
    "binding",
    "for",
    "doseq",
    "dotimes",
    "if-let",
    "if-some",
    "when-let",
    "when-some",
    "when-first",
    "with-open",
    "with-redefs",
    "with-local-vars",
];

const FIX: &str = "if what follows is its body, move its `)` after that";

pub fn see(scene: &Scene, list: &Node, callee: Meaning, report: &mut Report) {
    let [head, only] = list.items else { return };
    let needs_body =
        |name: &&str| matches!(*name, "when" | "when-not" | "while" | "locking") || BINDING_FORMS.contains(name);
    let name = callee.in_core().filter(needs_body).or(callee.in_test().filter(|name| *name == "testing"));
    if let Some(name) = name.filter(|_| only.kind != Kind::Gap && is_bare(scene, only)) {
        report.add(scene, head, Level::Warning, "missing-body", format!("this `{name}` has no body"), FIX.into());
    }
}

pub fn see_function(scene: &Scene, parameters: &Node, body: &[Node], report: &mut Report) {
    let is_ignored = |parameter: &Node| parameter.text.starts_with(['_', '&']);
    let definer = scene.around.iter().rev().take(2).find_map(|(list, callee)| list.at().and(callee.in_core()));
    // A function that takes nothing or ignores all, and has no name, is meant to do nothing.
    let is_idle = parameters.items.iter().all(is_ignored)
        && !(parameters.items.is_empty() && matches!(definer, Some("defn" | "defn-")));
    if body.is_empty() && definer.is_some() && !is_idle && is_bare(scene, parameters) {
        report.add(scene, parameters, Level::Warning, "missing-body", "this function has no body".into(), FIX.into());
    }
}

/// Whether the closer follows at once. A comment, or a form for another platform, shows that the gap is meant.
fn is_bare(scene: &Scene, last: &Node) -> bool {
    last.span().is_some_and(|span| scene.text[span.end..].trim_start().starts_with(')'))
}
