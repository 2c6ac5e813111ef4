//! `#_:clj-kondo/ignore` before a form, and `:clj-kondo/ignore` in its metadata or in the `ns` form's.

use super::Found;
use pillion_syntax::form::{Form, Kind, Tree};
use std::ops::Range;

const KEY: &str = ":clj-kondo/ignore";

pub(super) fn remove(tree: &Tree, found: &mut Vec<Found>) {
    if found.is_empty() || !tree.text().contains(KEY) {
        return;
    }
    for key in tree.root().descendants_with_trivia().filter(|form| form.is_keyword(KEY)) {
        let Some((span, rules)) = reach(key) else { continue };
        let is_named =
            |rule: &str| rules.is_none_or(|rules| rules.children().any(|it| it.bare_text().trim_prefix(':') == rule));
        found.retain(|found| found.rule == "syntax" || !(span.contains(&found.at) && is_named(found.rule)));
    }
}

/// The bytes that a mark covers, and the vector of rules if it has one.
fn reach(key: Form<'_>) -> Option<(Range<usize>, Option<Form<'_>>)> {
    let map = key.parent().filter(|parent| parent.kind() == Kind::Map);
    let rules = map.and_then(|map| map.get(KEY)).filter(|value| value.kind() == Kind::Vector);
    let holder = map.unwrap_or(key).parent()?;
    let marked = match holder.kind() {
        Kind::Discard => holder.parent()?.children().find(|form| form.span().start > holder.span().start)?,
        Kind::Meta => holder.parent()?,
        Kind::List if holder.core_head() == Some("ns") => return Some((0..usize::MAX, rules)),
        _ => return None,
    };
    let is_namespace_name =
        marked.parent().is_some_and(|it| it.core_head() == Some("ns") && it.child(1) == Some(marked));
    Some((if is_namespace_name { 0..usize::MAX } else { marked.span() }, rules))
}
