//! What is wrong after a batch that was not wrong before it.

use super::plan::Plan;
use super::{Edits, orphans};
use crate::features::lint::{self, Change, Finding};
use crate::text::count;
use crate::workspace::files::has_clojure_syntax;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const MAX_SHOWN: usize = 20;

/// A line for each. The files are not saved yet.
pub fn of(plan: &Plan, edits: &Edits) -> Vec<String> {
    let files = &plan.files;
    let code = files.iter().filter(|file| has_clojure_syntax(&file.path));
    let changes = Vec::from_iter(code.map(|file| Change {
        path: &file.path,
        from: file.moved_from.as_deref().unwrap_or(&file.path),
        old: file.old.as_deref(),
        new: &file.new,
    }));
    let snapshot = edits.index.snapshot_blocking();
    edits.index.with_program_of(snapshot.clone(), |program| {
        // What a rename of vars can break elsewhere is a use of the old name, and those are the orphans.
        let defines = |path: &Path| files.iter().any(|file| !file.delta.removed.is_empty() && file.path == path);
        let found = match plan.only_renames_vars {
            true => lint::caused_in(program, &changes, defines),
            false => lint::caused_by(program, &changes),
        };
        let known = HashSet::<_>::from_iter(found.iter().map(|(path, finding)| (path, finding.line)));
        let mut others = orphans::of(files, &snapshot, program);
        others.retain(|(path, finding)| !known.contains(&(path, finding.line)));
        let line = |(path, finding): &(PathBuf, Finding)| format!("{}:{finding}", program.workspace.display(path));
        found.iter().chain(&others).map(line).collect()
    })
}

pub fn describe(findings: &[String]) -> String {
    let (shown, others) = findings.split_at(findings.len().min(MAX_SHOWN));
    let more = (!others.is_empty()).then(|| format!("\nand {}", count(others.len(), "more finding")));
    if shown.is_empty() { String::new() } else { format!("lint:\n{}{}", shown.join("\n"), more.unwrap_or_default()) }
}
