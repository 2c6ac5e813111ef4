//! What tree-sitter is given: the text with each token spelt in the plainest way of the same length.
//!
//! The grammar cuts some tokens otherwise than Clojure does: `true/x`, `:/'a`, `1abc`, a comment that a lone CR ends.
//! In this spelling it only has to find the nesting, so the tree cannot hide a form that the reader would see.

use super::{MAX_DEPTH, ParseError};
use crate::lexer::{self, Kind, Prefix};

/// Tree-sitter's tree takes some thirty times its text, so it gets the top-level forms about this many bytes at a time.
const PIECE: usize = if cfg!(test) { 1 } else { 8 * 1024 };

pub(super) struct Plain {
    bytes: Vec<u8>,
    /// Where each piece but the last ends.
    cuts: Vec<usize>,
}

impl Plain {
    pub fn of(text: &str) -> Result<Self, ParseError> {
        let (mut bytes, mut cuts) = (vec![b' '; text.len()], Vec::new());
        // `owed` counts the top-level forms that a `^` or `#_` has yet to take.
        let (mut depth, mut owed, mut last_cut) = (0_usize, 0_usize, 0);
        let mut prefixes_in_a_row = 0;
        for token in lexer::tokens(text) {
            prefixes_in_a_row = if matches!(token.kind, Kind::Prefix(_)) { prefixes_in_a_row + 1 } else { 0 };
            spell(token.kind, token.text(text), &mut bytes[token.range()]);
            match token.kind {
                Kind::Comment => bytes.get_mut(token.end).into_iter().for_each(|line_end| *line_end = b'\n'),
                Kind::Open(_) if depth == MAX_DEPTH => return Err(ParseError::TooDeep { offset: token.start }),
                Kind::Open(_) => depth += 1,
                _ if prefixes_in_a_row > MAX_DEPTH => return Err(ParseError::TooDeep { offset: token.start }),
                Kind::Prefix(prefix) => {
                    owed += usize::from(depth == 0 && matches!(prefix, Prefix::Metadata | Prefix::Discard));
                }
                _ => {
                    depth = depth.saturating_sub(usize::from(matches!(token.kind, Kind::Close(_))));
                    if depth == 0 && owed > 0 {
                        owed -= 1;
                    } else if depth == 0 && token.end - last_cut >= PIECE {
                        last_cut = token.end;
                        cuts.push(last_cut);
                    }
                }
            }
        }
        Ok(Self { bytes, cuts })
    }

    /// Runs of whole top-level forms, each with its offset. There is at least one.
    pub fn pieces(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let cuts = || self.cuts.iter().copied();
        let bounds = [0].into_iter().chain(cuts()).zip(cuts().chain([self.bytes.len()]));
        bounds.map(|(start, end)| (start, &self.bytes[start..end]))
    }
}

fn spell(kind: Kind, source: &str, target: &mut [u8]) {
    let (first, rest, last): (&[u8], u8, &[u8]) = match kind {
        Kind::Symbol if !matches!(source, "nil" | "true" | "false") => (b"", b'x', b""),
        Kind::Keyword => (b":", b'x', b""),
        Kind::Number => (b"", b'1', b""),
        Kind::String | Kind::Character => (b"\"", b'x', b"\""),
        Kind::UnclosedString => (b"\"", b'x', b""),
        Kind::Regex => (b"#\"", b'x', b"\""),
        Kind::SymbolicValue => (b"##", b'x', b""),
        Kind::Prefix(Prefix::Tag) => (b"#", b'x', b""),
        Kind::Prefix(Prefix::NamespacedMap) => (b"#:", b'x', b""),
        Kind::Prefix(Prefix::Eval) => (b"#'", b' ', b""),
        Kind::Comment => (b"", b';', b""),
        _ => return target.copy_from_slice(source.as_bytes()),
    };
    target.fill(rest);
    target.iter_mut().zip(first).for_each(|(byte, new)| *byte = *new);
    target.iter_mut().rev().zip(last).for_each(|(byte, new)| *byte = *new);
}
