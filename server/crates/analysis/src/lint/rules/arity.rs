//! `(inc 1 2)`, `(-> m (assoc :k))`, `(:k m 1 2)`, `(Point. 1)` or `(Math/abs)`.

use super::{Level, Report};
use crate::model::{Arities, MemberKind, Platform};
use crate::node::{Kind, Node, has_gap};
use crate::resolve::{Certainty, Meaning, Scene};

pub fn see<'a>(scene: &Scene<'a>, list: &Node<'a>, callee: Meaning<'a>, report: &mut Report) {
    let (head, count) = (&list.items[0], list.items.len() - 1);
    let one_or_two = Arities::exactly(1).or(Arities::exactly(2));
    let arities = match (callee, head.kind) {
        (Meaning::Var(named), _) => named.var.arities,
        (Meaning::Local(local), _) => local.arities,
        (Meaning::Member(class, name), _) => super::members::arities(scene, class, name).unwrap_or(Arities::ANY),
        (_, Kind::Keyword | Kind::Map | Kind::Set) => one_or_two,
        (_, Kind::String | Kind::Number | Kind::Bool | Kind::Nil) if !is_meant_to_fail(scene, head) => {
            let message = "a list is a call, and this value is no function".into();
            return report.add(
                scene,
                head,
                Level::Error,
                "not-a-function",
                message,
                "a list of data needs a quote or a vector".into(),
            );
        }
        _ => return,
    };
    if arities.takes(count) || has_gap(list.items) || is_meant_to_fail(scene, head) {
        return;
    }
    if scene.mood.certainty == Certainty::Likely && scene.may_be_bound(head) {
        return;
    }
    let name = if head.text.is_empty() { "a map or set".to_owned() } else { format!("`{}`", head.text) };
    let is_threaded = list.items.iter().skip(1).any(|it| it.at().is_none() || it.at() < head.at());
    let given = format!(
        "{count} argument{}{}",
        if count == 1 { "" } else { "s" },
        if is_threaded { ", the threaded one included" } else { "" }
    );
    let (message, fix) = match callee {
        Meaning::Member(class, "new") if class.members.iter().all(|it| it.kind != MemberKind::Constructor) => {
            (format!("{} has no public constructor", class.name), String::new())
        }
        _ => (format!("{name} is called with {given}"), format!("it takes {arities}")),
    };
    // JavaScript takes any number, and ClojureScript only warns.
    let is_lenient =
        scene.platform == Platform::JavaScript && !matches!(callee, Meaning::Var(named) if named.var.is_macro);
    report.add(scene, head, if is_lenient { Level::Warning } else { Level::Error }, "invalid-arity", message, fix);
}

/// Whether a test expects it to throw, or has put another function in its place.
fn is_meant_to_fail(scene: &Scene, head: &Node) -> bool {
    let catches = |form: &Node| {
        form.head() == Some("catch") && form.items.get(1).is_some_and(|it| it.text.ends_with("ArityException"))
    };
    scene.around.iter().any(|(list, _)| match list.items[0].name().name {
        "with-redefs" => {
            list.items.get(1).is_some_and(|vector| vector.pairs().iter().any(|[it, _]| it.text == head.text))
        }
        "try" => list.items.iter().any(catches),
        name => name.starts_with("thrown"),
    })
}
