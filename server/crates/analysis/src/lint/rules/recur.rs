//! `(loop [n 1] (recur))` or `(fn [n] (inc (recur n)))`.

use super::{Level, Report};
use crate::node::{Node, has_gap};
use crate::resolve::{Meaning, Place, Scene, Target};

pub fn see(scene: &Scene, list: &Node, callee: Meaning, place: Place, report: &mut Report) {
    let (head, count) = (&list.items[0], list.items.len() - 1);
    if !matches!(callee, Meaning::Special) || head.text != "recur" {
        return;
    }
    let (target, takes) = match scene.mood.target {
        Target::Unknown => return,
        Target::Function(takes) => ("function", takes),
        Target::Loop(takes) => ("loop", takes),
    };
    if place != Place::Tail {
        let fix = format!("it must be the last thing that its {target} does, and not inside `try`");
        report.add(scene, head, Level::Error, "unexpected-recur", "`recur` is not in tail position".into(), fix);
    } else if count != takes && !has_gap(list.items) {
        let message = format!("`recur` is given {count} value{}", if count == 1 { "" } else { "s" });
        report.add(scene, head, Level::Error, "invalid-arity", message, format!("its {target} takes {takes}"));
    }
}
