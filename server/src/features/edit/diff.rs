//! A batch as a compact diff, which leaves room in the answer for the findings and the test results after it.

use super::plan::FileChange;
use crate::text::{ANSWER_LIMIT, count, head, shorten};
use pillion_syntax::position::Lines;
use similar::{Algorithm, DiffOp, DiffTag};
use std::fmt::Write;
use std::time::{Duration, Instant};

const MAX_LINE_BYTES: usize = 200;
/// After this the diff is still right, but no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(200);

/// A dry run is read for its diff, so that is longer and shows new files too.
pub fn of(files: &[FileChange], dry_run: bool) -> String {
    let limit = if dry_run { ANSWER_LIMIT * 3 / 4 } else { ANSWER_LIMIT / 4 };
    let mut text = String::new();
    for (done, file) in files.iter().enumerate() {
        if text.len() >= limit {
            let rest = Vec::from_iter(files[done..].iter().map(|file| file.label.as_str()));
            let _ = writeln!(text, "[not shown: {}: {}]", count(rest.len(), "file"), shorten(&rest.join(" "), 1000));
            break;
        }
        let (old, new) = (lines(file.old.as_deref().unwrap_or_default()), lines(&file.new));
        let ops = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + PATIENCE));
        let changes = || ops.iter().filter(|op| op.tag() != DiffTag::Equal);
        let added: usize = changes().map(|op| op.new_range().len()).sum();
        let removed: usize = changes().map(|op| op.old_range().len()).sum();
        let _ = match file.old {
            Some(_) if file.moved_from.is_some() => writeln!(text, "{} moved here, +{added} -{removed}", file.label),
            Some(_) => writeln!(text, "{} +{added} -{removed}", file.label),
            None => writeln!(text, "{} created, {}", file.label, count(added, "line")),
        };
        if file.old.is_some() || dry_run {
            let share = (limit.saturating_sub(text.len()) / (files.len() - done)).max(limit / 8);
            text += &hunks(ops, &old, &new, share);
        }
    }
    text
}

fn lines(text: &str) -> Vec<&str> {
    let table = Lines::new(text);
    let mut lines = Vec::from_iter((1..=table.count()).filter_map(|line| table.text(line)));
    lines.pop_if(|last| last.is_empty());
    lines
}

fn hunks(ops: Vec<DiffOp>, old: &[&str], new: &[&str], limit: usize) -> String {
    let mut text = String::new();
    for hunk in similar::group_diff_ops(ops, 1) {
        let _ = writeln!(text, "@@ line {} @@", hunk[0].new_range().start + 1);
        for op in hunk {
            let (before, after) = (&old[op.old_range()], &new[op.new_range()]);
            let sides: &[(char, &[&str])] =
                if op.tag() == DiffTag::Equal { &[(' ', after)] } else { &[('-', before), ('+', after)] };
            let from = if let ([before], [after], DiffTag::Replace) = (before, after, op.tag()) {
                start_of_window(before, after)
            } else {
                0
            };
            for (sign, line) in sides.iter().flat_map(|(sign, lines)| lines.iter().map(move |line| (sign, line))) {
                if text.len() >= limit {
                    return text + "[the rest of this file's diff is not shown]\n";
                }
                let cut = if from > 0 { "..." } else { "" };
                let _ = writeln!(text, "{sign}{cut}{}", shorten(&line[from..], MAX_LINE_BYTES));
            }
        }
    }
    text
}

/// From where to show two versions of a long line, so that their first difference is seen.
fn start_of_window(before: &str, after: &str) -> usize {
    let same = before.bytes().zip(after.bytes()).take_while(|(old, new)| old == new).count();
    let is_short = before.len().max(after.len()) <= MAX_LINE_BYTES;
    if is_short { 0 } else { head(before, same.saturating_sub(MAX_LINE_BYTES / 4)).len() }
}
