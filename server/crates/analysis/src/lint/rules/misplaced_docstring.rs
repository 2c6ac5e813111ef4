//! `(defn f [x] "Doubles x." (* 2 x))`

use super::{Level, Report};
use crate::node::{Kind, Node};
use crate::resolve::Scene;

pub fn see(scene: &Scene, parameters: &Node, body: &[Node], report: &mut Report) {
    let definer = scene.around.last().and_then(|(_, callee)| callee.in_core());
    if let [doc, _, ..] = body
        && doc.kind == Kind::String
        && parameters.at().is_some()
        && matches!(definer, Some("defn" | "defn-" | "defmacro"))
    {
        let message = "this string is no docstring, as it stands after the parameters".into();
        report.add(scene, doc, Level::Warning, "misplaced-docstring", message, "move it before them".into());
    }
}
