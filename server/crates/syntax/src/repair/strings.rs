//! Finds where a quote mark went missing.
//!
//! From there on strings and code trade places, so the string that the reader finds unclosed is merely the last. The
//! fault lies where quote marks begin to look like the opposite of what they are read as.

use std::ops::Range;

use super::blocks::Chunk;
use crate::lexer::{self, Kind, Token};
use crate::position::bom_len;

fn strings(text: &str, range: Range<usize>) -> impl Iterator<Item = Token> {
    lexer::tokens_from(&text[..range.end], range.start.max(bom_len(text)))
        .filter(|token| matches!(token.kind, Kind::String | Kind::Regex | Kind::UnclosedString))
}

fn may_precede_string(byte: Option<&u8>) -> bool {
    byte.is_none_or(|byte| byte.is_ascii_whitespace() || b"([{,#^'`~_\xbf".contains(byte))
}

fn may_follow_string(byte: Option<&u8>) -> bool {
    byte.is_none_or(|byte| byte.is_ascii_whitespace() || b")]},;".contains(byte))
}

/// Positive if the quote mark at `at` looks like the start of a string, negative if like the end.
fn looks_opening(text: &str, at: usize) -> i32 {
    let bytes = text.as_bytes();
    i32::from(may_precede_string(bytes[..at].last())) - i32::from(may_follow_string(bytes.get(at + 1)))
}

/// How many more of a string's quote marks look the wrong way round than the right way.
fn reversal(text: &str, string: Token) -> i32 {
    let opening = string.start + usize::from(text.as_bytes()[string.start] == b'#');
    let closing = if string.kind == Kind::UnclosedString { 1 } else { looks_opening(text, string.end - 1) };
    closing - looks_opening(text, opening)
}

/// Whether a string spans lines and a word touches it, as happens when it is really the code between two strings.
fn is_inside_out(text: &str, string: Token) -> bool {
    let is_word = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    let bytes = text.as_bytes();
    (is_word(bytes[..string.start].last()) || is_word(bytes.get(string.end)))
        && string.text(text).contains(['\n', '\r'])
}

/// The offset of the string that most likely lacks a quote mark, if one in `range` is unclosed or inside out.
/// A `;` that falls out of its string can hide a quote mark, so a text may lack one and still end outside a string.
pub(super) fn missing_quote(text: &str, chunks: &[Chunk]) -> Option<usize> {
    let is_certain = |string: Token| string.kind == Kind::UnclosedString || is_inside_out(text, string);
    let mut broken = chunks.iter().filter(|chunk| !chunk.balances);
    broken.find_map(|chunk| strings(text, chunk.range.clone()).find(|&string| is_certain(string)))?;
    let range = 0..text.len();
    let mut suspect = None;
    let mut evidence = 0;
    for string in strings(text, range) {
        let reversal = reversal(text, string);
        if evidence + reversal < 0 || (evidence == 0 && suspect.is_some_and(|end: Token| is_far(text, end, string))) {
            suspect = None;
        }
        evidence = (evidence + reversal).max(0);
        let is_certain = is_certain(string);
        if reversal >= 0 || is_certain {
            suspect.get_or_insert(string);
        }
        if is_certain {
            return suspect.map(|first| first.start);
        }
    }
    None
}

/// Between two reversed strings lies what was a string, which seldom holds a top-level form.
fn is_far(text: &str, earlier: Token, later: Token) -> bool {
    text[earlier.end..later.start].contains("\n(")
}
