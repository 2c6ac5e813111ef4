//! A run of all tests is a run in one REPL. This says what it leaves to the others, and what no REPL can run.

use crate::index::{Snapshot, SourceFile};
use crate::repl::Repl;
use crate::text::{count, shorten};
use std::sync::Arc;

/// Whether `repl` loads files of this kind, and none of the `running` is for a project nearer to it.
pub fn suits(repl: &Repl, file: &SourceFile, running: &[Arc<Repl>]) -> bool {
    let around = running.iter().map(|other| &other.folder).filter(|folder| file.origin.path.starts_with(folder));
    around.max().is_none_or(|innermost| *innermost == repl.folder)
        && repl.dialect.extensions().contains(&file.extension())
}

/// Lines on the test files that a run of all in `repl` does not settle.
pub fn remarks(snapshot: &Snapshot, repl: &Repl, running: &[Arc<Repl>]) -> Vec<String> {
    let takes =
        |repl: &Repl, file: &SourceFile| file.origin.path.starts_with(&repl.folder) && suits(repl, file, running);
    let is_left_to = |other: &Repl, file: &SourceFile| {
        let is_other_platform = other.driver().is_javascript() != repl.driver().is_javascript() && !other.only_compiles;
        takes(other, file) && (is_other_platform || !takes(repl, file))
    };
    let files = Vec::from_iter(snapshot.files().filter(|file| snapshot.has_tests(file)));
    let others = Vec::from_iter(running.iter().filter_map(|other| {
        let left = files.iter().filter(|file| is_left_to(other, file)).count();
        (left > 0).then(|| format!("`{}` ({})", other.name, count(left, "test file")))
    }));
    let homeless = files.iter().filter(|file| !takes(repl, file) && !running.iter().any(|other| takes(other, file)));
    let mut homeless = Vec::from_iter(homeless.map(|file| file.label.as_str()));
    homeless.sort_unstable();

    let mut remarks = Vec::new();
    if !others.is_empty() {
        let others = others.join(", ");
        remarks
            .push(format!("This covers only `{}`. For the other tests, call again with `repl`: {others}.", repl.name));
    }
    if !homeless.is_empty() {
        remarks.push(format!("Not run, as no running REPL loads them: {}", shorten(&homeless.join(", "), 400)));
    }
    remarks
}
