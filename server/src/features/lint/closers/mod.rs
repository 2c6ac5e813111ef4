//! A closer in the wrong place, which leaves the brackets balanced.
//!
//! It shows in the indentation, or in a finding that goes away when one closer moves. Either way the move is tried
//! before it is named.

mod findings;
mod indentation;

use super::Finding;
use pillion_analysis::lint::weight;
use pillion_repair::notes;
use pillion_syntax::form::{Form, Tree};
use pillion_syntax::position::Lines;

/// No move is tried in a longer top-level form.
const LONGEST_FORM: usize = 64 << 10;

pub fn add(text: &str, found: &mut Vec<Finding>) {
    let notes = notes(text);
    let has_work = !notes.is_empty() || found.iter().any(findings::may_be_a_closer);
    let Some(tree) = has_work.then(|| Tree::parse(text).ok()).flatten().filter(|tree| tree.error().is_none()) else {
        return;
    };
    let lines = Lines::new(text);
    let shown = indentation::findings(&notes, &tree, &lines);
    findings::place_closers(found, &shown, &tree, &lines);
    found.extend(shown.into_iter().map(|(_, finding)| finding));
    found.sort_by_key(|finding| (finding.line, finding.column));
}

/// The closer of `form`, with those of the forms around it up to `outermost`, goes to the offset `to`.
#[derive(Clone, Copy)]
struct Move<'t> {
    form: Form<'t>,
    outermost: Form<'t>,
    to: usize,
}

impl Move<'_> {
    /// The top-level forms that it concerns, before it and after it.
    fn texts(&self) -> Option<(&str, String)> {
        let (text, top) = (self.form.source(), top_of(self.form).span());
        let span = top.start..top.end.max(self.to);
        let moved = self.form.ancestors().take_while(|form| Some(*form) != self.outermost.parent());
        let places = Vec::from_iter(moved.filter(|form| form.kind().is_bracketed()).map(|form| form.span().end - 1));
        let closers = String::from_iter(places.iter().map(|&at| &text[at..=at]));
        let mut after = text[Some(span.clone()).filter(|span| span.len() <= LONGEST_FORM)?].to_owned();
        // Blanks keep every column as it was.
        places.iter().for_each(|at| after.replace_range(at - span.start..=at - span.start, " "));
        after.insert_str(self.to - span.start, &closers);
        Some((&text[span], after))
    }

    /// How much less lint finds after it.
    fn gain(&self) -> Option<isize> {
        let (before, after) = self.texts()?;
        Some(weight(before).total as isize - weight(&after).total as isize)
    }

    fn words(&self, lines: &Lines) -> String {
        let (from, to) = (self.form.span().end - 1, lines.position(self.to));
        let (closer, from) = (&self.form.source()[from..=from], lines.position(from));
        format!("the `{closer}` at {}:{} belongs at {}:{}", from.line, from.column, to.line, to.column)
    }
}

fn top_of(form: Form) -> Form {
    form.ancestors().filter(|around| around.parent().is_some()).last().unwrap_or(form)
}

fn offset(lines: &Lines, line: usize, column: usize) -> Option<usize> {
    Some(lines.range(line)?.start + lines.text(line)?.char_indices().nth(column - 1)?.0)
}
