//! A closer in the wrong place, which leaves the brackets balanced and shows in the indentation.

use super::{Finding, Level};
use pillion_repair::{Note, NoteKind, notes};
use pillion_syntax::form::{Form, Kind, Tree};
use pillion_syntax::position::Lines;
use std::path::Path;

pub fn add(path: &Path, text: &str, findings: &mut Vec<Finding>) {
    let notes = if crate::workspace::files::is_source(path) { notes(text) } else { Vec::new() };
    let Some(tree) = (!notes.is_empty()).then(|| Tree::parse(text).ok()).flatten() else { return };
    let lines = Lines::new(text);
    findings.extend(notes.iter().filter_map(|note| finding(note, &tree, &lines)));
    findings.sort_by_key(|finding| (finding.line, finding.column));
}

fn finding(note: &Note, tree: &Tree, lines: &Lines) -> Option<Finding> {
    let opener =
        lines.text(note.form.line)?.char_indices().nth(note.form.column - 1)?.0 + lines.range(note.form.line)?.start;
    let form = (opener.saturating_sub(2)..=opener)
        .rev()
        .find_map(|at| tree.form_at(at).filter(|it| it.kind().is_bracketed()))?;
    if form.ancestors().any(|around| around.core_head() == Some("comment")) {
        return None;
    }
    let indent = |line| lines.text(line).and_then(|text: &str| text.find(|c: char| !c.is_whitespace()));
    let is_code =
        |line: &usize| lines.text(*line).is_some_and(|text| !text.trim().is_empty() && !text.trim().starts_with(';'));
    let (what, closer) = (name_of(form), lines.position(form.span().end - 1));
    let (message, last) = match note.kind {
        NoteKind::Inside => {
            (format!("this line is inside {what}, but is indented as if outside it"), (1..note.line).rfind(is_code)?)
        }
        NoteKind::Outside => {
            let below = (note.line..=lines.count()).filter(is_code);
            let last = below.take_while(|line| indent(*line) >= Some(note.form.column)).last()?;
            (format!("this line is outside {what}, but is indented as if inside it"), last)
        }
    };
    let fix =
        format!("if so, the closer of the form at {} belongs at the end of line {last}, not at {closer}", note.form);
    let column = indent(note.line)? + 1;
    Some(Finding { line: note.line, column, level: Level::Warning, rule: "misplaced-closer".into(), message, fix })
}

fn name_of(form: Form) -> String {
    match (form.head(), form.kind()) {
        (Some(head), _) => format!("`({head} ...)`"),
        (_, Kind::Vector) => "a vector".into(),
        (_, Kind::Map | Kind::NamespacedMap) => "a map".into(),
        _ => "a form".into(),
    }
}
