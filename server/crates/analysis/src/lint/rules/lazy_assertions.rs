//! `(deftest all (for [x xs] (is (pos? x))))`: nothing realises the sequence, so no assertion runs.

use super::{Level, Report};
use crate::node::Node;
use crate::resolve::{Meaning, Scene};

pub fn is_lazy(name: &str) -> bool {
    matches!(name, "for" | "map" | "mapcat" | "map-indexed" | "filter" | "remove" | "keep" | "repeatedly")
}

pub fn see<'a>(scene: &Scene<'a>, list: &Node<'a>, callee: Meaning<'a>, report: &mut Report) {
    let Some(name) = callee.in_core().filter(|name| is_lazy(name)) else { return };
    if scene.around.first().and_then(|(_, callee)| callee.in_test()) != Some("deftest") {
        return;
    }
    // Each form around must only pass on the value of its body, up to the test, which drops it.
    let inner = scene.around.iter().skip(1).map(|(inner, _)| inner).chain([list]);
    let is_dropped = scene.around.iter().zip(inner).all(|((outer, callee), inner)| {
        let name = callee.in_core().or(callee.in_test()).unwrap_or(outer.items[0].text);
        let passes_on = matches!(
            name,
            "deftest" | "testing" | "let" | "do" | "when" | "binding" | "with-redefs" | "with-open" | "doseq" | "->>"
        );
        let body = &outer.items[if name == "do" { 1 } else { 2.min(outer.items.len()) }..];
        passes_on && body.iter().any(|form| form.at() == inner.at())
    });
    let asserts =
        |node: &Node<'a>| node.head().is_some_and(|head| matches!(scene.global(head).in_test(), Some("is" | "are")));
    if is_dropped && list.any(&mut |node| asserts(node)) {
        let fix = if name == "for" { "use `doseq`" } else { "use `run!` or `doseq`" };
        let message = format!("`{name}` is lazy, so the assertions in it never run");
        report.add(scene, &list.items[0], Level::Warning, "unused-value", message, fix.into());
    }
}
