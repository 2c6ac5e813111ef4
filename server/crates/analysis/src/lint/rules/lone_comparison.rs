//! `(is (= 99) x)`: a comparison of one value is always true, and `x` is only the message.

use super::{Level, Report};
use crate::node::{Kind, Node};
use crate::resolve::{Meaning, Scene};

pub fn see(scene: &Scene, list: &Node, callee: Meaning, report: &mut Report) {
    if let [head, only] = list.items
        && let Some(name @ ("=" | "not=" | "==" | "<" | ">" | "<=" | ">=")) = callee.in_core()
        && only.kind != Kind::Gap
    {
        let message = format!("`{name}` of one value is always {}", name != "not=");
        report.add(
            scene,
            head,
            Level::Warning,
            "single-operand-comparison",
            message,
            "its `)` belongs after the other value".into(),
        );
    }
}
