//! Tokens with their place on the page, as an editor shows it.

use std::ops::Range;

use crate::lexer::{self, Kind, Token, Tokens};
use crate::position::bom_len;

/// Code that mixes tabs with blanks was nearly always aligned at this width.
const TAB_WIDTH: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Placed {
    pub token: Token,
    /// The offset at which the token's line starts, which serves to tell lines apart.
    pub line: u32,
    /// From 0.
    pub column: u32,
    pub starts_line: bool,
}

impl Placed {
    /// Whether the token's column is its line's indentation. Closers are put anywhere.
    pub fn leads_line(&self) -> bool {
        self.starts_line && !matches!(self.token.kind, Kind::Close(_))
    }
}

/// The tokens of `range`, less comments. The range starts at the start of a line.
pub(super) fn placed(text: &str, range: Range<usize>) -> Layout<'_> {
    let start = range.start.max(bom_len(text));
    let tokens = lexer::tokens_from(&text[..range.end], start);
    Layout { bytes: text.as_bytes(), tokens, at: start, line: start as u32, column: 0, last_end: None }
}

pub(super) struct Layout<'a> {
    bytes: &'a [u8],
    tokens: Tokens<'a>,
    /// The offset that `line` and `column` describe.
    at: usize,
    line: u32,
    column: u32,
    last_end: Option<usize>,
}

impl Layout<'_> {
    #[inline]
    fn advance(&mut self, to: usize) {
        for (offset, &byte) in (self.at..).zip(&self.bytes[self.at..to]) {
            match byte {
                b' '..0x80 => self.column += 1,
                b'\n' | b'\r' => (self.line, self.column) = (offset as u32 + 1, 0),
                b'\t' => self.column = (self.column + 1).next_multiple_of(TAB_WIDTH),
                0x80..0xc0 => {}
                _ => self.column += 1,
            }
        }
        self.at = to;
    }
}

impl Iterator for Layout<'_> {
    type Item = Placed;

    #[inline]
    fn next(&mut self) -> Option<Placed> {
        let token = self.tokens.find(|token| token.kind != Kind::Comment)?;
        // Docstrings and comments are half of many files, and only their last line bears on the next token.
        if token.start - self.at > 32
            && let Some(found) = memchr::memrchr2(b'\n', b'\r', &self.bytes[self.at..token.start])
        {
            self.at += found;
        }
        self.advance(token.start);
        let starts_line = self.last_end.is_none_or(|end| self.line as usize > end);
        self.last_end = Some(token.end);
        let placed = Placed { token, line: self.line, column: self.column, starts_line };
        let is_plain = matches!(token.kind, Kind::Open(_) | Kind::Close(_))
            || matches!(token.kind, Kind::Symbol | Kind::Keyword) && self.bytes[token.range()].is_ascii();
        if is_plain {
            (self.at, self.column) = (token.end, self.column + (token.end - token.start) as u32);
        }
        Some(placed)
    }
}
