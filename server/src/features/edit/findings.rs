//! What is wrong after a batch that was not wrong before it.

use super::plan::FileChange;
use super::{Edits, orphans};
use crate::features::lint::{self, Change};
use crate::text::count;
use crate::workspace::files::has_clojure_syntax;
use std::collections::HashSet;

const MAX_SHOWN: usize = 20;

/// A line for each. The files are not saved yet.
pub fn of(files: &[FileChange], edits: &Edits) -> Vec<String> {
    let code = files.iter().filter(|file| has_clojure_syntax(&file.path));
    let changes = Vec::from_iter(code.map(|file| Change {
        path: &file.path,
        from: file.moved_from.as_deref().unwrap_or(&file.path),
        old: file.old.as_deref(),
        new: &file.new,
    }));
    edits.index.with_program(|program| {
        let (found, workspace) = (lint::caused_by(program, &changes), program.workspace);
        let known: HashSet<_> =
            found.iter().map(|(path, it)| format!("{}:{}", workspace.display(path), it.line)).collect();
        let mut others = orphans::of(files, edits, program);
        others.retain(|line| line.match_indices(':').all(|(end, _)| !known.contains(&line[..end])));
        found.iter().map(|(path, finding)| format!("{}:{finding}", workspace.display(path))).chain(others).collect()
    })
}

pub fn describe(findings: &[String]) -> String {
    let (shown, others) = findings.split_at(findings.len().min(MAX_SHOWN));
    let more = (!others.is_empty()).then(|| format!("\nand {}", count(others.len(), "more finding")));
    if shown.is_empty() { String::new() } else { format!("lint:\n{}{}", shown.join("\n"), more.unwrap_or_default()) }
}
