//! The one pass that a valid text takes: it checks the balance, and notes lines whose indentation contradicts it.

use super::layout::{Placed, placed};
use super::outcome::{Note, NoteKind};
use crate::lexer::{Collection, Kind, Prefix};
use crate::position::Lines;

/// More would only repeat that the text is oddly indented.
const MAX_NOTES: usize = 20;

struct Open {
    collection: Collection,
    offset: usize,
    /// The column where the form starts, with its prefixes, and that of its bracket.
    start: u32,
    bracket: u32,
    line: u32,
    line_indent: u32,
    count: u32,
    /// The columns of its first two forms, if on its own line, and of its latest line.
    leading: [Option<u32>; 2],
    indent: Option<u32>,
    habit: Habit,
}

/// Layouts that are customary in some forms, and would be telling in others.
#[derive(Clone, Copy, PartialEq)]
enum Habit {
    None,
    /// Its forms may stand at its own column.
    Flush,
    /// The second of a pair may be indented under the first.
    Pairs,
}

impl Open {
    fn aligns(&self, column: u32) -> bool {
        self.indent == Some(column) || self.leading.contains(&Some(column))
    }

    fn is_list(&self) -> bool {
        matches!(self.collection, Collection::List | Collection::Function)
    }

    fn expects(&self, column: u32) -> bool {
        self.aligns(column) || self.is_list() && self.indent.is_none() && column == self.bracket + 2
    }
}

/// The notes on a text, at most one for each top-level form, or `None` if it does not balance.
///
/// A lost closer shows only at the text's end, so at a form left open at the margin it asks whether to read on.
pub(super) fn of_balanced(text: &str, is_surely_broken: impl Fn() -> bool) -> Option<Vec<Note>> {
    let (mut stack, mut closed): (Vec<Open>, Vec<Open>) = Default::default();
    let mut found = Vec::new();
    let (mut line_indent, mut is_noted, mut has_asked) = (0, false, false);
    // The column and kind of the prefix just before the token.
    let mut prefix: Option<(u32, Prefix)> = None;
    for it in placed(text, 0..text.len()) {
        let Placed { token, column, line, starts_line } = it;
        match token.kind {
            Kind::UnclosedString => return None,
            Kind::Close(bracket) => {
                closed.push(stack.pop().filter(|open| open.collection.bracket() == bracket)?);
                continue;
            }
            _ => {}
        }
        if starts_line {
            line_indent = column;
            if column == 0 && !stack.is_empty() && !std::mem::replace(&mut has_asked, true) && is_surely_broken() {
                return None;
            }
            if !is_noted && found.len() < MAX_NOTES {
                let note = contradiction(&stack, &closed, column);
                is_noted = note.is_some();
                found.extend(note.map(|(kind, form)| (kind, form, token.start)));
            }
            is_noted &= !stack.is_empty() || column > 0;
        }
        closed.clear();
        if let Some(open) = stack.last_mut() {
            open.take(text, &it, prefix.is_none());
        }
        if let Kind::Open(collection) = token.kind {
            let habit = match (collection, prefix) {
                (_, Some((_, Prefix::Conditional | Prefix::ConditionalSplicing))) => Habit::Flush,
                (Collection::Map | Collection::Vector, _) => Habit::Pairs,
                _ => Habit::None,
            };
            let start = prefix.filter(|_| !starts_line).map_or(column, |(start, _)| start);
            let bracket = column + (token.end - token.start) as u32 - 1;
            let (offset, leading) = (token.start, [None; 2]);
            stack.push(Open {
                collection,
                offset,
                start,
                bracket,
                line,
                line_indent,
                count: 0,
                leading,
                indent: None,
                habit,
            });
        }
        prefix =
            if let Kind::Prefix(kind) = token.kind { Some((prefix.map_or(column, |it| it.0), kind)) } else { None };
    }
    stack.is_empty().then(|| locate(text, found))
}

impl Open {
    fn take(&mut self, text: &str, it: &Placed, starts_form: bool) {
        if it.starts_line {
            self.indent = Some(it.column);
        }
        if !starts_form {
            return;
        }
        if self.count == 0 && self.is_list() {
            match it.token.text(text) {
                "comment" | "do" => self.habit = Habit::Flush,
                "cond" | "condp" | "case" | "cond->" | "cond->>" | "match" => self.habit = Habit::Pairs,
                _ => {}
            }
        }
        if let Some(slot) = self.leading.get_mut(self.count as usize).filter(|_| it.line == self.line) {
            *slot = Some(it.column);
        }
        self.count += 1;
    }
}

/// Judges a line at `column`, given the open forms and those that closed just before it, innermost first.
fn contradiction(stack: &[Open], closed: &[Open], column: u32) -> Option<(NoteKind, usize)> {
    let open = stack.last();
    if let [.., open] = stack
        && column <= open.start
        && open.indent != Some(column)
        && !(open.habit == Habit::Flush && open.indent.is_none())
    {
        let is_hanging = open.indent.is_none() && open.count <= u32::from(open.is_list());
        let suits_outer = column == 0 || stack.iter().rev().skip(1).take(8).any(|outer| outer.expects(column));
        let is_plain = column <= open.line_indent || !is_hanging;
        return (suits_outer && is_plain).then_some((NoteKind::Inside, open.offset));
    }
    if open.is_some_and(|open| open.expects(column)) {
        return None;
    }
    let in_pairs = open.is_some_and(|open| open.habit == Habit::Pairs);
    let goes_on = |form: &&Open| {
        column > form.bracket + u32::from(form.start == form.line_indent)
            && if in_pairs { form.indent == Some(column) } else { form.expects(column) }
    };
    closed.iter().find(goes_on).map(|form| (NoteKind::Outside, form.offset))
}

fn locate(text: &str, found: Vec<(NoteKind, usize, usize)>) -> Vec<Note> {
    if found.is_empty() {
        return Vec::new();
    }
    let lines = Lines::new(text);
    found.into_iter().map(|(kind, form, at)| Note { line: lines.line(at), kind, form: lines.position(form) }).collect()
}
