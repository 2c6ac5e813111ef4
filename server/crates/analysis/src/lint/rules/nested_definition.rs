//! `(defn a [] ... (defn b [] ...))`: the outer one lacks a closer, and `b` has no value until `a` is called.

use super::{Level, Report, line_of};
use crate::node::Node;
use crate::resolve::{Meaning, Scene};

fn definer<'a>(callee: Meaning<'a>) -> Option<&'a str> {
    let function = callee.in_core().filter(|name| matches!(*name, "defn" | "defn-" | "defmacro" | "defmethod"));
    function.or(callee.in_test().filter(|name| *name == "deftest"))
}

pub fn see(scene: &Scene, list: &Node, callee: Meaning, report: &mut Report) {
    let Some(inner) = definer(callee).filter(|inner| scene.mood.in_function && *inner != "defmethod") else { return };
    let Some((around, outer)) = scene.around.iter().find_map(|(list, callee)| Some((list.at()?, definer(*callee)?)))
    else {
        return;
    };
    let fix = format!("the `{outer}` on line {} may need a `)` before it", line_of(scene, around));
    report.add(
        scene,
        &list.items[0],
        Level::Warning,
        "inline-def",
        format!("this `{inner}` is inside a `{outer}`"),
        fix,
    );
}
