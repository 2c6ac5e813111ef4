//! `(do (assoc m :k 1) m)` or `(do (when bad? {:error 1}) (go-on))`: a value is made, and nothing takes it.

use super::lazy_assertions::is_lazy;
use super::{Level, Report};
use crate::node::{Kind, Node};
use crate::resolve::{Certainty, Meaning, Place, Scene};

const FIX: &str = "use it, or check the closers around it";

/// Functions that are called for their value alone. Those that are also called to realise, block or throw are not here.
fn is_pure(name: &str) -> bool {
    matches!(
        name,
        "assoc"
            | "assoc-in"
            | "dissoc"
            | "conj"
            | "disj"
            | "cons"
            | "concat"
            | "merge"
            | "update"
            | "update-in"
            | "select-keys"
            | "get"
            | "get-in"
            | "str"
            | "format"
            | "inc"
            | "dec"
            | "+"
            | "-"
            | "*"
            | "="
            | "not="
            | "<"
            | ">"
            | "<="
            | ">="
            | "not"
            | "nil?"
            | "some?"
            | "contains?"
            | "keyword"
            | "list"
            | "vector"
            | "hash-map"
            | "ex-info"
            | "partial"
            | "comp"
            | "fn"
            | "with-meta"
            | "vary-meta"
            | "sort"
            | "sort-by"
            | "reverse"
            | "keys"
            | "vals"
            | "take"
            | "drop"
            | "distinct"
            | "instance?"
    )
}

pub fn see_call(scene: &Scene, list: &Node, callee: Meaning, place: Place, report: &mut Report) {
    let Some(name) = callee.in_core().filter(|_| place == Place::Statement && !is_a_trial(scene)) else { return };
    let head = &list.items[0];
    if is_lazy(name) {
        let message = format!("`{name}` is lazy and its value is not used, so it does nothing");
        report.add(scene, head, Level::Warning, "unused-value", message, "use `doseq` or `run!`".into());
    } else if is_pure(name) && !(name.starts_with("update") && calls_for_effect(list)) {
        let fix = if name == "ex-info" { "it needs `throw`" } else { FIX };
        report.add(
            scene,
            head,
            Level::Warning,
            "unused-value",
            format!("the value of this `{name}` is not used"),
            fix.into(),
        );
    }
}

pub fn see(scene: &Scene, node: &Node, is_direct: bool, report: &mut Report) {
    let is_data = matches!(node.kind, Kind::Map | Kind::Vector | Kind::Set) && !node.items.is_empty();
    // A branch has to give something, and a string is at times a remark.
    let is_idle = is_direct && matches!(node.kind, Kind::Symbol | Kind::Keyword | Kind::Number | Kind::Bool);
    if (is_data || is_idle) && !is_a_trial(scene) {
        report.add(scene, node, Level::Warning, "unused-value", "this value is not used".into(), FIX.into());
    }
}

/// Whether the code may be there to see if it throws, or under a macro that takes it apart.
fn is_a_trial(scene: &Scene) -> bool {
    let is_try =
        |(list, _): &(Node, Meaning)| list.head().is_some_and(|head| head == "try" || head.starts_with("thrown"));
    let innermost = scene.around.last().is_some_and(|(list, _)| list.at().is_none() && list.items.len() <= 2);
    (scene.mood.certainty != Certainty::Sure && !scene.mood.is_guessed)
        || scene.mood.in_comment
        || innermost
        || scene.around.iter().rev().take(2).any(is_try)
}

fn calls_for_effect(list: &Node) -> bool {
    list.any(&mut |node| node.kind == Kind::Symbol && (node.text.ends_with('!') || node.text.starts_with('.')))
}
