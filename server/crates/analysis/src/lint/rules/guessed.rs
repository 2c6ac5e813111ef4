//! `(rum/defc row [] (let [x 1]) x)`, where nothing is known of `rum/defc`.
//!
//! Under a call of unknown shape, any name may be bound, and a list right inside it may be data or get an argument
//! more. But the core's forms further in, with a closer out of place, are wrong whatever that call is.

use super::{Level, Report, arity, discarded, empty_body, lone_comparison, malformed, stray_message};
use crate::node::Node;
use crate::resolve::{Event, Meaning, Scene};

pub fn see<'a>(scene: &Scene<'a>, event: &Event<'a, '_>, report: &mut Report) {
    let is_known = |(list, callee): &(Node, Meaning)| {
        matches!(callee, Meaning::Special) || callee.in_core().or(callee.in_test()).is_some() || list.head().is_none()
    };
    let is_inside_known = |around: &[(Node, Meaning)], list: &Node| {
        around.last().is_some_and(|outer| is_known(outer) || outer.0.items.iter().all(|it| it.at() != list.at()))
    };
    report.wherever(scene, |report| match *event {
        Event::Call { list, callee, place } if list.items[0].at().is_some() => {
            empty_body::see(scene, list, callee, report);
            stray_message::see(scene, list, callee, report);
            let is_in_core_form =
                scene.around.last().is_some_and(|outer| is_known(outer) && !outer.0.items[0].text.starts_with("->"));
            if let (Some(head @ ("catch" | "finally")), true) = (list.head(), is_in_core_form) {
                let (message, fix) = (format!("this `{head}` is outside `try`"), "that may be closed too early".into());
                report.add(scene, &list.items[0], Level::Warning, "malformed", message, fix);
            }
            if is_inside_known(&scene.around, list) {
                let before = report.found.len();
                arity::see(scene, list, callee, report);
                lone_comparison::see(scene, list, callee, report);
                discarded::see_call(scene, list, callee, place, report);
                // Asked last, since that searches all of the call around.
                if report.found.len() > before && scene.may_be_bound(&list.items[0]) {
                    report.found.truncate(before);
                }
            }
        }
        Event::Discarded { node, is_direct } => discarded::see(scene, node, is_direct, report),
        Event::Malformed { node, fault } if !fault.contains("too few") => malformed(scene, node, fault, report),
        _ => {}
    });
}
