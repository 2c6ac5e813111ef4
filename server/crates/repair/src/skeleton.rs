//! The brackets and indentation of a text without its words: what the passes over a whole text need, at a fraction of
//! the cost of its tokens. Where a bracket may be hidden, in a string, character or comment, the lexer says how far.

use std::iter::Peekable;

use wide::i8x16;

use super::layout::Spot;
use pillion_syntax::lexer::{self, Bracket, Kind, Token, Tokens};
use pillion_syntax::position::bom_len;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bone {
    /// The first token of a line, unless it is a closer.
    Line,
    /// At the bracket itself, after any `#`.
    Open(Bracket),
    Close(Bracket),
    UnclosedString,
}

/// Hands `take` each bone of `text`, until it gives `None`.
#[inline(always)]
pub(crate) fn walk(text: &str, mut take: impl FnMut(Bone, Spot) -> Option<()>) -> Option<()> {
    let (bytes, mut witness) = (text.as_bytes(), lexer::tokens(text).peekable());
    let mut landmarks = Landmarks { bytes, end: 0, bits: 0 };
    let mut spot = Spot::line_start(bom_len(text));
    loop {
        let Some(first) = first_of_line(text, spot) else { return Some(()) };
        spot = first;
        if !matches!(bytes[spot.offset as usize], b')' | b']' | b'}') {
            take(Bone::Line, spot)?;
        }
        loop {
            let Some(at) = landmarks.next() else { return Some(()) };
            if at < spot.offset as usize {
                landmarks.skip_to(spot.offset as usize);
                continue;
            }
            spot = spot.ahead(at - spot.offset as usize);
            match bytes[at] {
                byte @ (b'(' | b'[' | b'{') => take(Bone::Open(bracket(byte)), spot)?,
                byte @ (b')' | b']' | b'}') => take(Bone::Close(bracket(byte)), spot)?,
                b'\n' | b'\r' => break spot = Spot::line_start(at + 1),
                byte => {
                    let cover = match byte {
                        b'"' | b'\\' | b';' => lexer::tokens_from(text, at).next(),
                        b'!' if text[..at].ends_with('#') => comment_around(&mut witness, at),
                        _ => None,
                    };
                    if cover.is_some_and(|token| token.kind == Kind::UnclosedString) {
                        return take(Bone::UnclosedString, spot);
                    }
                    spot = spot.moved_to(bytes, cover.map_or(at + 1, |token| token.end));
                }
            }
        }
    }
}

fn bracket(byte: u8) -> Bracket {
    match byte >> 5 {
        1 => Bracket::Round,
        2 => Bracket::Square,
        _ => Bracket::Curly,
    }
}

/// The first token from the start of a line on, less `;` comments.
#[inline(always)]
fn first_of_line(text: &str, mut spot: Spot) -> Option<Spot> {
    let bytes = text.as_bytes();
    while let Some(ahead) = bytes[spot.offset as usize..].first_chunk() {
        let blanks = (u128::from_le_bytes(*ahead) ^ u128::from_le_bytes([b' '; 16])).trailing_zeros() as usize / 8;
        spot = spot.ahead(blanks);
        match ahead.get(blanks) {
            None => {}
            Some(b'\n' | b'\r') => spot = Spot::line_start(spot.offset as usize + 1),
            Some(b';' | b',' | ..=b' ' | 0x80..) => break,
            Some(_) => return Some(spot),
        }
    }
    let first = lexer::tokens_from(text, spot.offset as usize).find(|token| bytes[token.start] != b';')?;
    Some(spot.moved_to(bytes, first.start))
}

/// Whether `#!` starts a comment depends on the words before it, so a lexer catches up to say.
#[cold]
fn comment_around(witness: &mut Peekable<Tokens>, at: usize) -> Option<Token> {
    while witness.next_if(|token| token.end <= at).is_some() {}
    witness.peek().copied().filter(|token| token.kind == Kind::Comment)
}

/// Finds the bytes that may be more than one column of a word or a blank, a block at a time.
struct Landmarks<'a> {
    bytes: &'a [u8],
    /// The end of the present block, and a bit for each of its landmarks that is still to come.
    end: usize,
    bits: u64,
}

const BLOCK: usize = 64;

impl Landmarks<'_> {
    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            self.bits = marks(self.bytes.get(self.end..)?);
            self.end += BLOCK;
        }
        let at = self.end - BLOCK + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(at)
    }

    #[inline(always)]
    fn skip_to(&mut self, offset: usize) {
        match offset < self.end {
            true => self.bits &= u64::MAX << (offset + BLOCK - self.end),
            false => (self.end, self.bits) = (offset, 0),
        }
    }
}

/// A bit for each landmark in the first block of `bytes`.
fn marks(bytes: &[u8]) -> u64 {
    let block = bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [b' '; BLOCK];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    });
    let lane_marks = |lane: &[u8; 16]| {
        let each = |byte: u8| i8x16::splat(byte.cast_signed());
        let lane = i8x16::from_array(lane.map(u8::cast_signed));
        // One bit tells `(` from `)`, and another `[` from `{` and `]` from `}`.
        let (round, other) = (lane | each(1), lane | each(0x20));
        let brackets = round.simd_eq(each(b')')) | other.simd_eq(each(b'{')) | other.simd_eq(each(b'}'));
        let is = |byte| lane.simd_eq(each(byte));
        // As signed numbers, all that is not ASCII is below a blank, along with tabs and line ends.
        (brackets | is(b'"') | is(b'\\') | is(b';') | is(b'!') | lane.simd_lt(each(b' '))).to_bitmask()
    };
    block.as_chunks().0.iter().rev().fold(0, |bits, lane| bits << 16 | u64::from(lane_marks(lane)))
}
