//! The one pass that a valid text takes: it checks the balance, and notes lines whose indentation contradicts it.
//!
//! The pass sees only brackets and the starts of lines. The words around an opener are read when a line is in doubt.

use std::cell::Cell;

use super::layout::{Spot, placed_from};
use super::outcome::{Note, NoteKind};
use super::skeleton::{self, Bone};
use pillion_syntax::lexer::{self, Bracket, Collection, Kind, Prefix};
use pillion_syntax::position::Lines;
use pillion_syntax::reader::MAX_NESTING;

/// More would only repeat that the text is oddly indented.
const MAX_NOTES: usize = 20;
/// How many forms around a line are asked whether it is theirs, and how many bytes of each are read.
const MAX_ASKED: usize = 8;
const HEAD_BYTES: usize = 200;

#[derive(Clone, Copy)]
struct Open {
    bracket: Bracket,
    /// The offset and column of the bracket itself.
    offset: u32,
    column: u32,
    /// The latest bracket or start of a line before it. Its prefixes lie between the two.
    lead: Spot,
    /// The offset of its closer, once that has come.
    closer: u32,
    line_indent: u32,
    /// The column of its latest line.
    indent: Option<u32>,
}

/// What the line that opens a form says of it.
struct Head {
    offset: usize,
    /// The column where the form starts, with its prefixes.
    start: u32,
    is_list: bool,
    count: usize,
    /// The columns of its first two forms.
    leading: [Option<u32>; 2],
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

/// How many notes one top-level form may get.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PerForm {
    First,
    All,
}

/// The notes on a text, or `None` if it does not balance or is too deep.
///
/// A lost closer shows only at the text's end, so at a form left open at the margin it asks whether to read on.
pub(crate) fn of_balanced(text: &str, per_form: PerForm, is_surely_broken: impl Fn() -> bool) -> Option<Vec<Note>> {
    let judge = Judge { text, fuel: Cell::new(text.len() + 100 * HEAD_BYTES) };
    let most = if per_form == PerForm::First { MAX_NOTES } else { 5 * MAX_NOTES };
    // Above `depth` lie the forms that have closed since the latest opener or line.
    let (mut stack, mut depth) = (Vec::<Open>::new(), 0_usize);
    let (mut found, mut latest) = (Vec::new(), Spot::line_start(0));
    let (mut line_indent, mut is_noted, mut has_asked) = (0, false, false);
    skeleton::walk(
        text,
        #[inline(always)]
        |bone, spot| {
            let (Spot { offset, column, .. }, lead) = (spot, std::mem::replace(&mut latest, spot));
            match bone {
                Bone::UnclosedString => return None,
                Bone::Open(_) if depth == MAX_NESTING => return None,
                Bone::Open(bracket) => {
                    stack.truncate(depth);
                    stack.push(Open { bracket, offset, column, lead, closer: 0, line_indent, indent: None });
                    depth += 1;
                }
                Bone::Close(bracket) => {
                    depth = depth.checked_sub(1).filter(|&top| stack[top].bracket == bracket)?;
                    stack[depth].closer = offset;
                }
                Bone::Line => {
                    if column == 0 && depth > 0 && !std::mem::replace(&mut has_asked, true) && is_surely_broken() {
                        return None;
                    }
                    let (open, closed) = stack.split_at(depth);
                    if !is_noted && is_in_doubt(open, closed, column) && found.len() < most {
                        let note = judge.contradiction(open, just_before(text, closed, offset), column);
                        is_noted = note.is_some() && per_form == PerForm::First;
                        found.extend(note.map(|(kind, form)| (kind, form, offset as usize)));
                    }
                    is_noted &= depth > 0 || column > 0;
                    line_indent = column;
                    stack.truncate(depth);
                    if let Some(open) = stack.last_mut() {
                        open.indent = Some(column);
                    }
                }
            }
            Some(())
        },
    )?;
    (depth == 0).then(|| locate(text, found))
}

/// Those of the `closed` forms, outermost first, whose closers run up to `offset` with no word between.
fn just_before<'a>(text: &str, closed: &'a [Open], mut offset: u32) -> &'a [Open] {
    let adjoins = |form: &&Open| {
        let end = std::mem::replace(&mut offset, form.closer) as usize;
        lexer::tokens_from(&text[..end], form.closer as usize + 1).all(|token| token.kind == Kind::Comment)
    };
    &closed[..closed.iter().take_while(adjoins).count()]
}

/// A line is beyond doubt when it stands right of the form that holds it, and not right of those that just closed.
fn is_in_doubt(open: &[Open], closed: &[Open], column: u32) -> bool {
    open.last().is_none_or(|open| open.indent != Some(column))
        && (open.last().is_some_and(|open| column <= open.column) || closed.iter().any(|form| column > form.column))
}

struct Judge<'a> {
    text: &'a str,
    /// The bytes that may still be read again, which keeps the time in step with the size.
    fuel: Cell<usize>,
}

impl Judge<'_> {
    /// Judges a line at `column`, given the open forms and those that closed just before it, outermost first.
    fn contradiction(&self, stack: &[Open], closed: &[Open], column: u32) -> Option<(NoteKind, usize)> {
        let mut in_pairs = false;
        if let [outer @ .., open] = stack {
            let head = self.head(open)?;
            if column <= head.start && !(head.habit == Habit::Flush && open.indent.is_none()) {
                let is_hanging = open.indent.is_none() && head.count <= usize::from(head.is_list);
                let suits = |form: &Open| self.head(form).is_some_and(|head| expects(form, &head, column));
                let is_plain = column <= open.line_indent || !is_hanging;
                let is_outer = is_plain && (column == 0 || outer.iter().rev().take(MAX_ASKED).any(suits));
                return is_outer.then_some((NoteKind::Inside, head.offset));
            }
            if expects(open, &head, column) {
                return None;
            }
            in_pairs = head.habit == Habit::Pairs;
        }
        closed.iter().rev().filter(|form| column > form.column).take(MAX_ASKED).find_map(|form| {
            let head = self.head(form)?;
            let goes_on = column > form.column + u32::from(head.start == form.line_indent)
                && if in_pairs { form.indent == Some(column) } else { expects(form, &head, column) };
            goes_on.then_some((NoteKind::Outside, head.offset))
        })
    }

    fn head(&self, open: &Open) -> Option<Head> {
        let end = self.text.floor_char_boundary(open.offset as usize + HEAD_BYTES);
        self.fuel.set(self.fuel.get().checked_sub(end - open.lead.offset as usize)?);
        let mut tokens = placed_from(&self.text[..end], open.lead);
        // The column of the run of prefixes just before a token, and the last of them.
        let mut prefix: Option<(u32, Prefix)> = None;
        let mut prefixed = std::iter::from_fn(|| {
            let it = tokens.next()?;
            let before = prefix.take();
            if let Kind::Prefix(kind) = it.token.kind {
                prefix = Some((before.map_or(it.column, |(column, _)| column), kind));
            }
            Some((it, before))
        });
        let (opener, prefix) = prefixed.find(|(it, _)| it.token.end > open.offset as usize)?;
        let Kind::Open(collection) = opener.token.kind else { return None };
        let mut head = Head {
            offset: opener.token.start,
            start: prefix.map_or(opener.column, |(start, _)| start),
            is_list: collection.bracket() == Bracket::Round,
            count: 0,
            leading: [None; 2],
            habit: match (collection, prefix) {
                (_, Some((_, Prefix::Conditional | Prefix::ConditionalSplicing))) => Habit::Flush,
                (Collection::Map | Collection::Vector, _) => Habit::Pairs,
                _ => Habit::None,
            },
        };
        let mut depth = 0;
        for (it, prefix) in prefixed.take_while(|(it, _)| it.line == opener.line) {
            match it.token.kind {
                Kind::Close(_) if depth == 0 => break,
                Kind::Close(_) => depth -= 1,
                _ if depth > 0 || prefix.is_some() => {}
                _ if head.count == head.leading.len() => break,
                _ => head.take(it.token.text(self.text), it.column),
            }
            depth += i32::from(matches!(it.token.kind, Kind::Open(_)));
        }
        Some(head)
    }
}

impl Head {
    fn take(&mut self, word: &str, column: u32) {
        match word {
            _ if self.count > 0 || !self.is_list => {}
            "comment" | "do" => self.habit = Habit::Flush,
            "cond" | "condp" | "case" | "cond->" | "cond->>" | "match" => self.habit = Habit::Pairs,
            _ => {}
        }
        self.leading[self.count] = Some(column);
        self.count += 1;
    }
}

/// Whether a line of the form would stand at `column`.
fn expects(form: &Open, head: &Head, column: u32) -> bool {
    form.indent == Some(column)
        || head.leading.contains(&Some(column))
        || head.is_list && form.indent.is_none() && column == form.column + 2
}

fn locate(text: &str, found: Vec<(NoteKind, usize, usize)>) -> Vec<Note> {
    if found.is_empty() {
        return Vec::new();
    }
    let lines = Lines::new(text);
    found.into_iter().map(|(kind, form, at)| Note { line: lines.line(at), kind, form: lines.position(form) }).collect()
}
