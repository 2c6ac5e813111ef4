//! Lines whose indentation contradicts their brackets, where one move of a closer would explain that.

use super::super::{Finding, Level};
use super::{Move, offset, top_of};
use pillion_repair::{Note, NoteKind, notes};
use pillion_syntax::form::{Form, Kind, Tree};
use pillion_syntax::position::Lines;

/// At most one for each top-level form, with the offset where that starts.
pub fn findings(notes: &[Note], tree: &Tree, lines: &Lines) -> Vec<(usize, Finding)> {
    let mut found = Vec::<(usize, Finding)>::new();
    for note in notes {
        let Some(change) = change_for(note, tree, lines) else { continue };
        let top = top_of(change.form).span().start;
        if found.last().is_none_or(|(other, _)| *other != top) && explains(change) {
            found.extend(finding(note, change, lines).map(|finding| (top, finding)));
        }
    }
    found
}

fn change_for<'t>(note: &Note, tree: &'t Tree, lines: &Lines) -> Option<Move<'t>> {
    let opener = offset(lines, note.form.line, note.form.column)?;
    let bracketed = |at| tree.form_at(at).filter(|it| it.kind().is_bracketed());
    let form = (opener.saturating_sub(2)..=opener).rev().find_map(bracketed)?;
    if form.ancestors().any(|around| around.core_head() == Some("comment")) {
        return None;
    }
    let line = lines.range(note.line)?.start;
    if note.kind == NoteKind::Inside {
        let last = form.children().take_while(|child| child.span().end <= line).last()?;
        // An entry that stands a column too far left has no other map to belong to.
        let is_entry =
            form.kind() == Kind::Map && form.children().any(|it| it.span().start >= line && it.keyword().is_some());
        if is_entry && form.parent()?.kind() != Kind::Map {
            return None;
        }
        return Some(Move { form, outermost: form, to: last.span().end });
    }
    let outermost = form.ancestors().take_while(|around| around.span().end <= line).last().unwrap_or(form);
    let indent = |line| lines.text(line).and_then(|text: &str| text.find(|c: char| !c.is_whitespace()));
    let is_under = |next: &Form| indent(lines.line(next.span().start)) >= Some(note.form.column);
    let following = outermost.parent()?.children().filter(|next| next.span().start >= line);
    Some(Move { form, outermost, to: following.take_while(is_under).last()?.span().end })
}

/// Whether lint finds less after the move, or as much, and the indentation then fits better.
fn explains(change: Move) -> bool {
    let fits = || change.texts().is_some_and(|(before, after)| notes(&after).len() < notes(before).len());
    change.gain().is_some_and(|gain| gain > 0 || (gain == 0 && fits()))
}

fn finding(note: &Note, change: Move, lines: &Lines) -> Option<Finding> {
    let what = match (change.form.head(), change.form.kind()) {
        (Some(head), _) => format!("`({head} ...)`"),
        (_, Kind::Vector) => "a vector".into(),
        (_, Kind::Map | Kind::NamespacedMap) => "a map".into(),
        _ => "a form".into(),
    };
    let message = match note.kind {
        NoteKind::Inside => format!("this line is inside {what}, but is indented as if outside it"),
        NoteKind::Outside => format!("this line is outside {what}, but is indented as if inside it"),
    };
    let column = lines.text(note.line)?.chars().position(|c| !c.is_whitespace())? + 1;
    let fix = format!("if the indentation is right, {}", change.words(lines));
    Some(Finding { line: note.line, column, level: Level::Warning, rule: "misplaced-closer".into(), message, fix })
}
