//! What is wrong after a batch that was not wrong before it.

use super::plan::Plan;
use crate::features::lint::{self, Finding};
use crate::text::count;
use pillion_syntax::form::Tree;
use pillion_syntax::position::Lines;
use std::collections::HashMap;
use std::path::Path;

const MAX_SHOWN: usize = 20;

/// Lines move, so a finding is known by its words. Of several with the same words, those on new lines are the new ones.
pub fn new(path: &Path, before: &Tree, after: &Tree) -> Vec<Finding> {
    let mut found = lint::check_tree(path, after);
    // What is left to mend in a broken file is worth repeating.
    if found.is_empty() || after.error().is_some() {
        return found;
    }
    let (old_lines, new_lines) = (Lines::new(before.text()), Lines::new(after.text()));
    let mut old = HashMap::<String, Vec<_>>::new();
    for finding in lint::check_tree(path, before) {
        old.entry(finding.message).or_default().push(old_lines.text(finding.line));
    }
    for by_line in [true, false] {
        found.retain(|finding| {
            let Some(lines) = old.get_mut(&finding.message) else { return true };
            let same = lines.iter().position(|line| !by_line || *line == new_lines.text(finding.line));
            same.map(|same| lines.swap_remove(same)).is_none()
        });
    }
    found
}

pub fn describe(plan: &Plan) -> String {
    let linted = plan.files.iter().flat_map(|file| file.findings.iter().map(|it| format!("{}:{it}", file.label)));
    let mut lines = Vec::from_iter(linted.chain(plan.orphans.iter().cloned()));
    if lines.len() > MAX_SHOWN {
        let more = lines.split_off(MAX_SHOWN).len();
        lines.push(format!("and {}", count(more, "more finding")));
    }
    if lines.is_empty() { String::new() } else { format!("lint:\n{}", lines.join("\n")) }
}
