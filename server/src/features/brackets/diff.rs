//! Shows the lines that a repair changes. A repair adds and removes no lines, so there is nothing to align.

use pillion_repair::Change;
use pillion_syntax::position::{Lines, Position, bom_len};
use std::ops::Range;

/// How much of a long line is shown on each side of a change, in bytes.
const CONTEXT: usize = 100;

pub fn changed_lines(text: &str, changes: &[Change]) -> String {
    let are_near =
        |one: &Change, next: &Change| one.position.line == next.position.line && next.offset - one.offset <= CONTEXT;
    let hunks = changes.chunk_by(are_near).map(|changes| {
        let (first, last) = (changes[0], changes[changes.len() - 1]);
        let (range, [before, after]) = window(text, first.offset..last.offset);
        let edits = changes.iter().map(|change| (change.offset - range.start, change.edit));
        let (old, line) = (&text[range.clone()], first.position.line);
        format!("@@ line {line} @@\n-{before}{old}{after}\n+{before}{}{after}", pillion_repair::edited(old, edits))
    });
    Vec::from_iter(hunks).join("\n")
}

/// The line at `position`.
pub fn quote(text: &str, position: Position) -> String {
    let offset = Lines::new(text).offset(position).unwrap_or_default();
    let (range, [before, after]) = window(text, offset..offset);
    format!("{before}{}{after}", &text[range])
}

/// The part of the line around `span` that is shown, and the marks for what is cut from each end.
fn window(text: &str, span: Range<usize>) -> (Range<usize>, [&'static str; 2]) {
    let is_line_end = |character| matches!(character, '\n' | '\r');
    let from = text.floor_char_boundary(span.start.saturating_sub(CONTEXT)).max(bom_len(text)).min(span.start);
    let to = text.ceil_char_boundary(span.end + CONTEXT);
    let start = text[from..span.start].rfind(is_line_end).map(|found| from + found + 1);
    let end = text[span.end..to].find(is_line_end).map(|found| span.end + found);
    let cuts = [start.is_none() && from > bom_len(text), end.is_none() && to < text.len()];
    (start.unwrap_or(from)..end.unwrap_or(to), cuts.map(|is_cut| if is_cut { "..." } else { "" }))
}
