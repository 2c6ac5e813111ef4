//! What is wrong after a change that was not wrong before it, in the changed files and in those that use them.

use super::{Finding, check, host};
use crate::index::{Origin, Program, SIZE_LIMIT};
use crate::threads::in_parallel;
use crate::workspace::files::is_source;
use pillion_analysis::model::Platform;
use pillion_analysis::munge;
use pillion_analysis::resolve::summarise;
use pillion_syntax::form::Tree;
use pillion_syntax::position::Lines;
use pillion_syntax::reader::{self, Readers};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

pub struct Change<'c> {
    /// Absolute, with symlinks resolved.
    pub path: &'c Path,
    /// Where the old text was.
    pub from: &'c Path,
    /// Nothing for a new file, or if the old text is not known.
    pub old: Option<&'c str>,
    pub new: &'c str,
}

/// Those of the changed files come first.
pub fn caused_by<'c>(program: &Program, changes: &[Change<'c>]) -> Vec<(PathBuf, Finding)> {
    let (before, after) = around(program, changes);
    let mut found = Vec::new();
    let changed = HashSet::<_>::from_iter(changes.iter().flat_map(|change| [change.path, change.from]));
    let mut suspects = BTreeMap::<&Path, Vec<(String, Option<Vec<String>>)>>::new();
    let judge = |change: &Change<'c>| {
        let new = new_findings(&after, &before, (change.from, change.old), change.path, change.new);
        (change.path, new, altered(&after, change))
    };
    for (path, new, altered) in in_parallel(changes, judge) {
        found.extend(new.into_iter().map(|finding| (path.to_owned(), finding)));
        for (namespace, names) in altered {
            let others = program.files.mentioning(&namespace).into_iter();
            for path in others.filter(|path| !changed.contains(path)) {
                suspects.entry(path).or_default().push((namespace.clone(), names.clone()));
            }
        }
    }
    let elsewhere = in_parallel(&Vec::from_iter(suspects), |(path, altered)| {
        let text = Origin::file(path.to_path_buf()).read().ok()?;
        let is_touched = |(namespace, names): &(String, Option<Vec<String>>)| {
            let is_named = text.contains(namespace.rsplit('.').next().unwrap_or_default())
                || text.contains(&munge::package_of(namespace));
            is_named && names.as_ref().is_none_or(|names| names.iter().any(|name| text.contains(name)))
        };
        altered.iter().any(is_touched).then(|| (*path, new_findings(&after, &before, (path, Some(&text)), path, &text)))
    });
    let elsewhere =
        elsewhere.into_iter().flatten().flat_map(|(path, new)| new.into_iter().map(|it| (path.to_owned(), it)));
    found.into_iter().chain(elsewhere).collect()
}

/// As [`caused_by`], but only in those of the changed files that are `wanted`.
pub fn caused_in(program: &Program, changes: &[Change], wanted: impl Fn(&Path) -> bool) -> Vec<(PathBuf, Finding)> {
    let (before, after) = around(program, changes);
    let judge = |change: &Change| {
        let new = new_findings(&after, &before, (change.from, change.old), change.path, change.new);
        Vec::from_iter(new.into_iter().map(|finding| (change.path.to_owned(), finding)))
    };
    changes.iter().filter(|change| wanted(change.path)).flat_map(judge).collect()
}

/// The program before the changes, and after them.
fn around<'p: 'd, 'd>(program: &Program<'p>, changes: &[Change<'d>]) -> (Program<'d>, Program<'d>) {
    // A file that moves is at only one of its places at a time.
    let moved = || changes.iter().filter(|change| change.from != change.path);
    let gone = moved().map(|change| (change.from, None));
    let after = program.with(changes.iter().map(|change| (change.path, Some(change.new))).chain(gone).collect());
    let not_yet = moved().map(|change| (change.path, None));
    let before = after.with(changes.iter().map(|change| (change.from, change.old)).chain(not_yet).collect());
    (before, after)
}

/// Each namespace that the change alters for its users, with the names that are concerned if not all are.
fn altered<'t>(program: &Program, change: &Change<'t>) -> Vec<(String, Option<Vec<String>>)> {
    // No other file is judged by one that is too large to be indexed.
    let parse = |text: &'t str| {
        let tree = (text.len() as u64 <= SIZE_LIMIT).then(|| Tree::parse_on(text, Readers::of_file(change.path)))?;
        tree.ok().filter(|tree| tree.error().is_none())
    };
    let Some((old, new)) = change.old.filter(|_| is_source(change.path)).and_then(parse).zip(parse(change.new)) else {
        return Vec::new();
    };
    let declared = old.forms().find(|form| form.core_head() == Some("ns")).and_then(|form| form.child(1)?.symbol());
    let Some(name) = declared.map(|name| name.to_string()) else { return Vec::new() };
    let (world, ending) = (program.seen_from(change.path), change.path.extension().unwrap_or_default());
    let platforms = [host(program, change.path), Platform::JavaScript].into_iter();
    let compare = |platform| match (summarise(&old, &name, platform, &world)?, summarise(&new, &name, platform, &world))
    {
        (old, Some(new)) => {
            Some(old.changes(&new)).filter(|names| names.as_ref().is_none_or(|names| !names.is_empty()))
        }
        _ => Some(None),
    };
    let fitting = platforms.filter(|platform| platform.extensions().iter().any(|it| ending == *it));
    fitting.filter_map(compare).map(|names| (name.clone(), names)).collect()
}

/// Lines move, so a finding is known by its words. Of several with the same words, those on new lines are the new ones.
fn new_findings(
    after: &Program,
    before: &Program,
    (old_path, old_text): (&Path, Option<&str>),
    path: &Path,
    new_text: &str,
) -> Vec<Finding> {
    let findings =
        |program: &Program, path, text| check(program, path, text, false).map_or_default(|checked| checked.findings);
    let mut found = findings(after, path, new_text);
    let Some(old_text) = old_text.filter(|_| !found.is_empty()) else { return found };
    // What is left to mend in a broken file is worth repeating.
    if old_text != new_text && found.iter().any(|it| it.rule == "syntax") && reader::read(new_text).is_err() {
        return found;
    }
    let (old_lines, new_lines) = (Lines::new(old_text), Lines::new(new_text));
    let mut old = HashMap::<String, Vec<_>>::new();
    for finding in findings(before, old_path, old_text) {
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
