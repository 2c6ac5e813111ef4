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
    let bytes = &text.as_bytes()[..range.end.max(start)];
    Layout {
        bytes,
        tokens,
        at: start,
        plain_end: plain_end(bytes, start),
        line: start as u32,
        column: 0,
        last_end: None,
    }
}

pub(super) struct Layout<'a> {
    bytes: &'a [u8],
    tokens: Tokens<'a>,
    /// The offset that `line` and `column` describe.
    at: usize,
    plain_end: usize,
    line: u32,
    column: u32,
    last_end: Option<usize>,
}

/// The first byte from `at` on that is not printable ASCII. Up to there, a byte is a column.
fn plain_end(bytes: &[u8], at: usize) -> usize {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let (words, rest) = bytes[at..].as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let odd = (word.wrapping_sub(EACH * 0x20) | word) & (EACH * 0x80);
        if odd != 0 {
            return at + 8 * index + odd.trailing_zeros() as usize / 8;
        }
    }
    at + 8 * words.len() + rest.iter().take_while(|byte| (0x20..0x80).contains(*byte)).count()
}

impl Layout<'_> {
    #[inline(always)]
    fn advance(&mut self, to: usize) {
        while self.plain_end < to {
            let offset = self.plain_end;
            self.column += (offset - self.at) as u32;
            match self.bytes[offset] {
                b'\n' | b'\r' => (self.line, self.column) = (offset as u32 + 1, 0),
                b'\t' => self.column = (self.column + 1).next_multiple_of(TAB_WIDTH),
                0x80..0xc0 => {}
                _ => self.column += 1,
            }
            (self.at, self.plain_end) = (offset + 1, plain_end(self.bytes, offset + 1));
        }
        self.column += (to - self.at) as u32;
        self.at = to;
    }
}

impl Iterator for Layout<'_> {
    type Item = Placed;

    #[inline(always)]
    fn next(&mut self) -> Option<Placed> {
        let token = loop {
            let token = self.tokens.next()?;
            if token.kind != Kind::Comment {
                break token;
            }
        };
        // Docstrings and comments are half of many files, and only their last line bears on the next token.
        if token.start > self.plain_end + 64
            && let Some(found) = memchr::memrchr2(b'\n', b'\r', &self.bytes[self.at..token.start])
        {
            self.at += found;
            self.plain_end = self.at;
        }
        self.advance(token.start);
        let starts_line = self.last_end.is_none_or(|end| self.line as usize > end);
        self.last_end = Some(token.end);
        Some(Placed { token, line: self.line, column: self.column, starts_line })
    }
}
