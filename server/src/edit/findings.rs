//! What is wrong after a batch that was not wrong before it.

use super::delta::Var;
use super::plan::{FileChange, Plan};
use crate::index::{Index, Snapshot, Usage};
use crate::lint::{self, Finding};
use crate::text::count;
use pillion_syntax::form::{Form, Name, Tree};
use pillion_syntax::outline::Outline;
use pillion_syntax::position::{Lines, Position};
use std::collections::{BTreeMap, HashMap};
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

/// The uses that are left of the vars that these files no longer define.
pub fn orphans(files: &[FileChange], index: &Index) -> Vec<String> {
    let removed = files.iter().flat_map(|file| file.delta.removed.iter().map(move |var| (file, var)));
    if removed.clone().next().is_none() {
        return Vec::new();
    }
    let snapshot = index.snapshot_blocking();
    let mut suspects = BTreeMap::<_, Vec<_>>::new();
    for (owner, var) in removed {
        let mut others = snapshot.files_of(&var.namespace).iter().filter(|other| other.origin.path != owner.path);
        let is_defined_elsewhere = others.any(|other| other.definitions_of(&var.namespace, &var.name).next().is_some())
            || files.iter().any(|file| file.delta.added.contains(var));
        if !is_defined_elsewhere {
            let users = snapshot.files_mentioning(&var.namespace).into_iter().map(|file| &file.origin.path);
            users
                .chain(files.iter().map(|file| &file.path))
                .for_each(|path| suspects.entry(path).or_default().push(var));
        }
    }

    let mut found = Vec::new();
    for (path, mut vars) in suspects {
        let (label, text) = match (files.iter().find(|file| file.path == *path), snapshot.file(path)) {
            (Some(changed), _) => (&changed.label, changed.new.clone()),
            (None, Some(indexed)) => (&indexed.label, indexed.text().unwrap_or_default()),
            (None, None) => continue,
        };
        vars.dedup();
        vars.retain(|var| text.contains(&var.name));
        let Some(tree) = (!vars.is_empty()).then(|| Tree::parse(&text).ok()).flatten() else { continue };
        let (outline, lines) = (Outline::of(&tree), Lines::new(&text));
        for var @ Var { namespace, name } in vars {
            for offset in uses(var, &tree, &outline, &snapshot) {
                let Position { line, column } = lines.position(offset);
                found.push(format!("{label}:{line}:{column}: warning: `{namespace}/{name}` is no longer defined"));
            }
        }
    }
    found
}

/// Where code that runs on loading still means `var`.
fn uses(var: &Var, tree: &Tree, outline: &Outline, snapshot: &Snapshot) -> Vec<usize> {
    let is_comment = |form: &Form| form.head().and_then(Name::in_core) == Some("comment");
    let comments = Vec::from_iter(tree.forms().filter(is_comment).map(Form::span));
    let mut references = snapshot.references_in(tree, outline, snapshot.target(&var.namespace, &var.name));
    references.retain(|reference| {
        // A var that has moved to another namespace may be referred back under its old name.
        let mut requires = outline.namespace_at(reference.span.start).requires.iter();
        let has_moved = requires.any(|it| it.namespace != var.namespace && it.refers(&var.name).is_some());
        let means_another = has_moved && reference.usage == Usage::Bare;
        !means_another && !comments.iter().any(|it| it.contains(&reference.span.start))
    });
    references.into_iter().map(|reference| reference.span.start).collect()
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
