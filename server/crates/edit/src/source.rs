//! The text being edited, with the tables that targeting and placing look things up in.

use std::cell::OnceCell;
use std::ops::Range;

use super::name::Definition;
use pillion_syntax::form::{Form, Tree};
use pillion_syntax::lexer::{self, Kind, Token, Tokens};
use pillion_syntax::position::{Lines, bom_len};

pub(crate) const BLANKS: [char; 2] = [' ', '\t'];
pub(crate) const LINE_ENDS: [char; 2] = ['\n', '\r'];

pub(crate) struct Source<'t> {
    pub text: &'t str,
    /// Of the text with its broken forms masked, as are the tokens.
    pub tree: &'t Tree<'t>,
    /// Where each token starts.
    tokens: Vec<u32>,
    /// The top-level forms that do not balance.
    pub broken: &'t [Range<usize>],
    pub line_ending: &'static str,
    lines: OnceCell<Lines<'t>>,
    definitions: OnceCell<Vec<Form<'t>>>,
}

/// The line ending that most of the text's lines have.
pub fn line_ending(text: &str) -> &'static str {
    let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count();
    let both = memchr::memmem::find_iter(text.as_bytes(), b"\r\n").count();
    let counts = [(count(b'\r') - both, "\r"), (both, "\r\n"), (count(b'\n') - both, "\n")];
    counts.into_iter().max_by_key(|(count, _)| *count).map_or("\n", |(_, ending)| ending)
}

pub(crate) fn last_line(text: &str) -> &str {
    &text[text.rfind(LINE_ENDS).map_or(bom_len(text), |end| end + 1)..]
}

pub(crate) fn line_breaks(gap: &str) -> usize {
    Lines::new(gap).count() - 1
}

impl<'t> Source<'t> {
    pub fn new(text: &'t str, tree: &'t Tree<'t>, broken: &'t [Range<usize>]) -> Self {
        let tokens = lexer::tokens(tree.text()).map(|token| token.start as u32).collect();
        let (lines, definitions) = Default::default();
        Source { text, tree, tokens, broken, line_ending: line_ending(text), lines, definitions }
    }

    pub fn lines(&self) -> &Lines<'t> {
        self.lines.get_or_init(|| Lines::new(self.text))
    }

    pub fn definitions(&self) -> impl Iterator<Item = Definition<'t>> {
        let all = || self.tree.root().descendants().filter(|&form| Definition::of(form).is_some()).collect();
        self.definitions.get_or_init(all).iter().copied().filter_map(Definition::of)
    }

    pub fn is_broken_at(&self, offset: usize) -> bool {
        self.broken.iter().any(|form| form.contains(&offset))
    }

    /// The tokens that start before `offset`, the last first.
    pub fn tokens_before(&self, offset: usize) -> impl Iterator<Item = Token> {
        let starts = self.tokens[..self.token_index(offset)].iter().rev();
        starts.filter_map(|&start| lexer::tokens_from(self.tree.text(), start as usize).next())
    }

    /// The tokens that start at or after `offset`.
    pub fn tokens_after(&self, offset: usize) -> Tokens<'t> {
        let text = self.tree.text();
        lexer::tokens_from(text, self.tokens.get(self.token_index(offset)).map_or(text.len(), |&start| start as usize))
    }

    fn token_index(&self, offset: usize) -> usize {
        self.tokens.partition_point(|&start| (start as usize) < offset)
    }

    pub fn starts_token(&self, offset: usize) -> bool {
        self.tokens.binary_search(&(offset as u32)).is_ok()
    }

    pub fn token_before(&self, offset: usize) -> Option<Token> {
        self.tokens_before(offset).next()
    }

    pub fn token_after(&self, offset: usize) -> Option<Token> {
        self.tokens_after(offset).next()
    }

    pub fn starts_line(&self, offset: usize) -> bool {
        let before = self.text[..offset].trim_end_matches(BLANKS);
        before.len() == bom_len(self.text) || before.ends_with(LINE_ENDS)
    }

    /// The end of the line, if only blanks, commas and a comment follow `offset` on it.
    pub fn end_of_line_after(&self, offset: usize) -> Option<usize> {
        let from = self.comment_after(offset).map_or(offset, |comment| comment.end);
        let rest = self.text[from..].trim_start_matches([' ', '\t', ',']);
        (rest.is_empty() || rest.starts_with(LINE_ENDS)).then_some(self.text.len() - rest.len())
    }

    /// The blanks that put another line at the column of `offset`.
    pub fn indentation(&self, offset: usize) -> String {
        last_line(&self.text[..offset]).chars().map(|c| if c == '\t' { c } else { ' ' }).collect()
    }

    /// The comment that follows `offset` on its line.
    pub fn comment_after(&self, offset: usize) -> Option<Token> {
        let next = self.token_after(offset)?;
        (next.kind == Kind::Comment && !self.text[offset..next.start].contains(LINE_ENDS)).then_some(next)
    }

    /// Where the comments begin that belong to the form at `offset`: the lines right above it, headings aside.
    pub fn start_with_comments(&self, mut offset: usize) -> usize {
        while let Some(above) = self.token_before(offset)
            && above.kind == Kind::Comment
            && self.starts_line(above.start)
            && line_breaks(&self.text[above.end..offset]) == 1
            && !is_heading(above.text(self.text))
        {
            offset = above.start;
        }
        offset
    }
}

/// `;;; Section`, a ruled line and `#!` speak of more than the next form.
fn is_heading(comment: &str) -> bool {
    let words = comment.trim_start_matches([';', ' ']);
    comment.starts_with(";;;")
        || comment.starts_with("#!")
        || ["---", "===", "***"].iter().any(|r| words.starts_with(r))
}
