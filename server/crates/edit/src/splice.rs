//! Joins the untouched text and the splices, so that no two tokens fuse and a deletion leaves no gap.

use std::ops::Range;

use super::source::{BLANKS, LINE_ENDS, Source, last_line, line_breaks};
use super::{Reason, Refusal, Respelling};
use pillion_syntax::lexer::{self, Kind, Token};
use pillion_syntax::position::bom_len;

pub(crate) struct Splice {
    pub edit: usize,
    /// What the edit targeted.
    pub anchor: Range<usize>,
    /// The bytes that go.
    pub span: Range<usize>,
    pub action: Action,
}

pub(crate) enum Action {
    After(String),
    Before(String),
    Replace(String),
    Delete,
}

/// Holds the place of a deleted form until its new neighbours are known.
const STAND_IN: &str = "()";

/// The new text, and the spans of the old one that the splices cover.
pub(crate) fn join(
    source: &Source,
    mut splices: Vec<Splice>,
    respellings: &[Respelling],
) -> Result<(String, Vec<Range<usize>>), Refusal> {
    let covered = covered(&splices)?;
    let is_covered = |part: &Range<usize>| {
        let before = &covered[..covered.partition_point(|span| span.start <= part.start)];
        before.last().is_some_and(|span| part.start < span.end && part.end <= span.end)
    };
    let free = Vec::from_iter(respellings.iter().filter(|it| !is_covered(&it.span)));
    for splice in &splices {
        let next = free.get(free.partition_point(|it| it.span.end <= splice.span.start));
        if next.is_some_and(|it| it.span.start < splice.span.end) {
            return Err(Refusal { edit: Some(splice.edit), reason: Reason::InRefactored });
        }
    }
    for Respelling { span, text } in free {
        // Pieces meet between tokens, so the rest of a symbol is written again with the part that changes.
        let around = |at: usize| source.token_before(at).filter(|token| at < token.end);
        let start = around(span.start).map_or(span.start, |token| token.start);
        let end = around(span.end).map_or(span.end, |token| token.end);
        let action = match text.is_empty() && (start..end) == *span {
            true => Action::Delete,
            false => Action::Replace([&source.text[start..span.start], text, &source.text[span.end..end]].concat()),
        };
        splices.push(Splice { edit: usize::MAX, anchor: span.clone(), span: start..end, action });
    }
    splices.sort_by_key(|splice| (splice.span.start, splice.span.end, matches!(splice.action, Action::Before(_))));

    let (mut writer, mut from, mut gaps) = (Writer::new(source), 0, Vec::new());
    for Splice { span, action, .. } in &splices {
        writer.push(&source.text[from..span.start.max(from)]);
        from = span.end.max(from);
        match action {
            Action::After(text) | Action::Before(text) | Action::Replace(text) => writer.push(text),
            Action::Delete => {
                writer.push(STAND_IN);
                gaps.push(writer.text.len() - STAND_IN.len());
            }
        }
    }
    writer.push(&source.text[from..]);
    if gaps.is_empty() {
        return Ok((writer.text, covered));
    }

    let (draft, mut writer, mut from) = (writer.text, Writer::new(source), 0);
    for gap in gaps {
        writer.push(&draft[from..gap]);
        from = draft.len() - writer.close_gap(&draft[gap + STAND_IN.len()..]).len();
    }
    writer.push(&draft[from..]);
    Ok((writer.text, covered))
}

/// The bytes that are replaced or deleted, in order, once it is sure that no other edit depends on them.
fn covered(splices: &[Splice]) -> Result<Vec<Range<usize>>, Refusal> {
    let clash = |this: &Splice, other: &Splice| Refusal { edit: Some(this.edit), reason: Reason::Overlaps(other.edit) };
    let (mut removals, insertions): (Vec<_>, Vec<_>) = splices.iter().partition(|splice| !splice.span.is_empty());
    removals.sort_by_key(|splice| (splice.span.start, usize::MAX - splice.span.end));
    if let Some(pair) = removals.windows(2).find(|pair| pair[1].span.start < pair[0].span.end) {
        return Err(clash(pair[1], pair[0]));
    }
    for insertion in insertions {
        let at = insertion.span.start;
        let around = removals[..removals.partition_point(|removal| removal.span.start < at)].last();
        if let Some(removal) = around.filter(|removal| at < removal.span.end && removal.anchor != insertion.anchor) {
            return Err(clash(insertion, removal));
        }
    }
    Ok(removals.into_iter().map(|splice| splice.span.clone()).collect())
}

struct Writer<'s, 't> {
    source: &'s Source<'t>,
    text: String,
    last: Option<Token>,
}

impl<'s, 't> Writer<'s, 't> {
    fn new(source: &'s Source<'t>) -> Self {
        Writer { source, text: String::with_capacity(source.text.len() + 256), last: None }
    }

    /// Adds `piece`, set off from the last token if that would swallow its start.
    fn push(&mut self, piece: &str) {
        let seam = self.text.len();
        self.text.push_str(piece);
        // Where a quote may be missing, tokens say nothing.
        if !self.source.broken.is_empty() {
            return;
        }
        if let Some(last) = self.last.filter(|last| last.end == seam || last.kind == Kind::Comment)
            && let Some(grown) = lexer::tokens_from(&self.text, last.start).next().filter(|grown| grown.end > seam)
        {
            let swallowed = self.text[seam..grown.end].trim_start_matches([' ', '\t', ',']);
            if last.kind != Kind::Comment {
                self.text.insert(seam, ' ');
            } else if !swallowed.is_empty() && !swallowed.starts_with(';') {
                let line = last_line(&self.text[..last.start]);
                let indentation = &line[..line.len() - line.trim_start_matches(BLANKS).len()];
                let line_break = [self.source.line_ending, indentation].concat();
                self.text.replace_range(seam..grown.end - swallowed.len(), &line_break);
            }
        }
        self.last = lexer::tokens_from(&self.text, self.last.map_or(bom_len(&self.text), |last| last.start)).last();
    }

    /// The length of the text without the given characters at its end, never cutting into a token such as `\,`.
    fn length_without(&self, characters: &[char]) -> usize {
        self.text.trim_end_matches(characters).len().max(self.last.map_or(0, |last| last.end))
    }

    fn trim(&mut self, characters: &[char]) {
        self.text.truncate(self.length_without(characters));
    }

    /// Takes away the blanks that a deleted form leaves behind, and gives what is still to be written of `rest`.
    fn close_gap<'r>(&mut self, rest: &'r str) -> &'r str {
        const SPACE: [char; 5] = [' ', '\t', ',', '\n', '\r'];
        let rest = rest.trim_start_matches([' ', '\t', ',']);
        let before = &self.text[..self.length_without(&BLANKS)];
        let is_first = before.len() == bom_len(before);
        let starts_line = is_first || before.ends_with(LINE_ENDS);
        let next = rest.trim_start_matches(SPACE);
        let (below, margin) = rest[..rest.len() - next.len()].rsplit_once(LINE_ENDS).unwrap_or_default();

        if rest.is_empty() || rest.starts_with([')', ']', '}']) {
            // A closer cannot move up into a comment.
            if rest.is_empty() || self.last.is_none_or(|last| last.kind != Kind::Comment) {
                self.trim(&SPACE);
            }
            return rest;
        }
        if !rest.starts_with(LINE_ENDS) {
            return rest;
        }
        if !starts_line {
            let was_above_the_next = last_line(&self.text).chars().count() == margin.len() && !below.contains('\n');
            if was_above_the_next && !next.is_empty() && !next.starts_with(';') {
                return next;
            }
            self.trim(&BLANKS);
            return rest;
        }
        let empty_lines_above = line_breaks(&before[self.length_without(&SPACE).min(before.len())..]) > 1;
        if next.is_empty() && !is_first {
            self.trim(&SPACE);
            return rest;
        }
        self.trim(&BLANKS);
        if is_first || empty_lines_above {
            return &rest[rest.len() - next.len() - margin.len()..];
        }
        rest.strip_prefix("\r\n").unwrap_or(&rest[1..])
    }
}
