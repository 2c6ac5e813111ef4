//! `(is (= 1 n)) "One is left."` or `(is (= 1 n "One is left."))`: a closer is on the wrong side of a message.

use super::{Level, Report};
use crate::node::{Kind, Node};
use crate::resolve::{Meaning, Scene};

pub fn see(scene: &Scene, list: &Node, callee: Meaning, report: &mut Report) {
    let ([_, assertion], Some("is")) = (list.items, callee.in_test()) else { return };
    let is_literal = |node: &Node| matches!(node.kind, Kind::Number | Kind::Keyword | Kind::Bool | Kind::Nil);
    if let (Some("=" | "not="), [_, one, other, text]) = (assertion.head(), assertion.items)
        && text.kind == Kind::String
        && (is_literal(one) || is_literal(other))
    {
        let fix = "if it is the message of `is`, the `)` after it belongs before it".into();
        report.add(scene, text, Level::Warning, "stray-message", "this string is compared too".into(), fix);
    }
    // A string on a line of its own may be a remark on what follows.
    let Some((end, (around, _))) = list.span().map(|span| span.end).zip(scene.around.last()) else { return };
    let after = scene.text[end..].trim_start_matches([' ', ')']);
    let is_next = |node: &&Node| node.kind == Kind::String && node.at() == Some(scene.text.len() - after.len());
    let near = scene.around.iter().rev().take(2).flat_map(|(list, _)| list.items).filter(|_| after.starts_with('"'));
    if let Some(text) = near.into_iter().find(is_next).filter(|_| around.head() != Some("is")) {
        let fix = "the `)` before it belongs after it".into();
        report.add(scene, text, Level::Warning, "stray-message", "this message is outside its `is`".into(), fix);
    }
}
