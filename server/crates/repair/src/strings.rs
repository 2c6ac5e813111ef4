//! Finds where a quote mark went missing.
//!
//! From there on strings and code trade places, so the string that the reader finds unclosed is merely the last. The
//! fault lies where quote marks begin to look like the opposite of what they are read as.

use std::ops::Range;

use super::chunks::Chunks;
use pillion_syntax::lexer::{self, Kind, Token};
use pillion_syntax::position::bom_len;

fn tokens(text: &str, range: Range<usize>) -> impl Iterator<Item = Token> {
    lexer::tokens_from(&text[..range.end], range.start.max(bom_len(text)))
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

/// Positive if a string looks more like the code between two strings, negative if like a string.
fn reversal(text: &str, string: Token) -> i32 {
    let opening = string.start + usize::from(text.as_bytes()[string.start] == b'#');
    let closing = if string.kind == Kind::UnclosedString { 1 } else { looks_opening(text, string.end - 1) };
    // Few strings end a line with closers, or end inside a call.
    let holds_code =
        string.text(text).lines().rev().skip(1).any(|line| line.ends_with("))") || line.starts_with("(def"));
    let last_line = string.text(text).rsplit_once(['\n', '\r']).map_or("", |(_, last)| last);
    let ends_in_call = last_line.matches('(').count() > last_line.matches(')').count() && closing >= 0;
    closing - looks_opening(text, opening) + i32::from(holds_code) + 2 * i32::from(ends_in_call)
}

/// Whether a token gives away that strings and code have traded places.
fn is_inside_out(text: &str, token: Token) -> bool {
    let is_word = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    let (bytes, own) = (text.as_bytes(), token.text(text));
    match token.kind {
        Kind::UnclosedString => true,
        Kind::String | Kind::Regex if spans_lines(own) => {
            is_word(bytes[..token.start].last()) || is_word(bytes.get(token.end)) || reversal(text, token) > 1
        }
        // The rest of a line whose `;` fell out of its string, as in `&amp;")`.
        Kind::Comment => {
            !own[1..].starts_with([' ', ';']) && own.ends_with([')', ']', '}']) && own.matches('"').count() % 2 == 1
        }
        _ => false,
    }
}

fn spans_lines(text: &str) -> bool {
    text.contains(['\n', '\r'])
}

/// The offset of the string that most likely lacks a quote mark, if a broken chunk shows that one does. A `;` that
/// falls out of its string can hide a quote mark, so a text may lack one and still end outside a string.
pub(crate) fn missing_quote(text: &str, chunks: &Chunks) -> Option<usize> {
    let mut suspects = chunks.broken().flat_map(|chunk| tokens(text, chunk.range.clone()));
    let last = suspects.find(|&token| is_inside_out(text, token))?;
    // The run of strings up to the last in which the most quote marks look the wrong way round.
    let (mut first, mut evidence, mut previous_end) = (last, 0, 0);
    let is_string = |token: &Token| matches!(token.kind, Kind::String | Kind::Regex | Kind::UnclosedString);
    for string in tokens(text, 0..last.end).filter(is_string) {
        let gap = &text[previous_end..string.start];
        if evidence < 0 || evidence == 0 && spans_lines(gap) || previous_end == 0 {
            (first, evidence) = (string, 0);
        }
        evidence += reversal(text, string);
        previous_end = string.end;
    }
    let is_apart = last.kind == Kind::Comment && evidence <= 0;
    Some(if is_apart { last.start } else { first.start })
}
