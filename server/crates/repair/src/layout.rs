//! Tokens with their place on the page, as an editor shows it.

use std::ops::Range;

use pillion_syntax::lexer::{self, Kind, Token};
use pillion_syntax::position::bom_len;

/// Code that mixes tabs with blanks was nearly always aligned at this width.
const TAB_WIDTH: u32 = 8;

/// An offset and where it is on the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spot {
    pub offset: u32,
    /// The offset at which the line starts, which serves to tell lines apart.
    pub line: u32,
    /// From 0.
    pub column: u32,
}

impl Spot {
    pub fn line_start(offset: usize) -> Spot {
        Spot { offset: offset as u32, line: offset as u32, column: 0 }
    }

    /// After bytes that are a column each.
    pub fn ahead(self, count: usize) -> Spot {
        Spot { offset: self.offset + count as u32, column: self.column + count as u32, ..self }
    }

    #[inline]
    pub fn moved_to(mut self, bytes: &[u8], to: usize) -> Spot {
        let from = self.offset as usize;
        // Docstrings and comments are half of many files, and only their last line bears on what follows.
        if to - from > 32 {
            let line_end = memchr::memrchr2(b'\n', b'\r', &bytes[from..to]);
            self = line_end.map_or(self, |found| Spot::line_start(from + found + 1));
            let rest = &bytes[self.offset as usize..to];
            if rest.is_ascii() && memchr::memchr(b'\t', rest).is_none() {
                return self.ahead(rest.len());
            }
        }
        for byte in &bytes[self.offset as usize..to] {
            self.offset += 1;
            match byte {
                b' '..0x80 => self.column += 1,
                b'\n' | b'\r' => (self.line, self.column) = (self.offset, 0),
                b'\t' => self.column = (self.column + 1).next_multiple_of(TAB_WIDTH),
                0x80..0xc0 => {}
                _ => self.column += 1,
            }
        }
        self
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Placed {
    pub token: Token,
    /// As in [`Spot`].
    pub line: u32,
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
pub(crate) fn placed(text: &str, range: Range<usize>) -> impl Iterator<Item = Placed> {
    placed_from(&text[..range.end], Spot::line_start(range.start.max(bom_len(text))))
}

/// The tokens from `spot` on, less comments.
pub(crate) fn placed_from(text: &str, mut spot: Spot) -> impl Iterator<Item = Placed> {
    let mut last_end = None;
    lexer::tokens_from(text, spot.offset as usize).filter(|token| token.kind != Kind::Comment).map(move |token| {
        spot = spot.moved_to(text.as_bytes(), token.start);
        let starts_line = last_end.replace(token.end).is_none_or(|end| spot.line as usize > end);
        Placed { token, line: spot.line, column: spot.column, starts_line }
    })
}
