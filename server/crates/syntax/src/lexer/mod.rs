//! Cuts text into tokens where Clojure's reader does, through 1.12.
//!
//! It never fails, allocates or recurses. Blanks, commas and a leading byte order mark lie between tokens.

mod token;

pub use token::{Bracket, Collection, Kind, Prefix, Token};

use crate::position::bom_len;

/// The tokens of `text`, comments included.
pub fn tokens(text: &str) -> Tokens<'_> {
    tokens_from(text, bom_len(text))
}

/// The tokens from `offset` on, which must lie between two tokens.
pub fn tokens_from(text: &str, offset: usize) -> Tokens<'_> {
    Tokens { bytes: text.as_bytes(), at: offset }
}

/// How far a number would run from the start of `text`.
pub(crate) fn number_len(text: &str) -> usize {
    tokens_from(text, 0).number_end(0)
}

/// The offset of the first byte from `offset` on that is no blank.
pub(crate) fn skip_blanks(text: &str, offset: usize) -> usize {
    tokens_from(text, offset).blanks_end(offset)
}

/// See [`tokens`].
#[derive(Clone, Debug)]
pub struct Tokens<'a> {
    bytes: &'a [u8],
    at: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Plain,
    /// Ends a number, but goes on a symbol.
    Mark,
    /// Ends any token.
    Terminator,
    Blank,
    /// The first byte of the few wide characters that are blanks, and of many that are not.
    MaybeBlank,
}

const CLASSES: [Class; 256] = {
    let mut classes = [Class::Plain; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b'#' | b'\'' | b'%' => Class::Mark,
            b'"' | b';' | b'@' | b'^' | b'`' | b'~' | b'\\' => Class::Terminator,
            b'(' | b')' | b'[' | b']' | b'{' | b'}' => Class::Terminator,
            b' ' | b',' | b'\t'..=b'\r' | 0x1c..=0x1f => Class::Blank,
            0xe1..=0xe3 => Class::MaybeBlank,
            _ => Class::Plain,
        };
        byte += 1;
    }
    classes
};

/// The UTF-8 length of every blank outside ASCII.
const WIDE_BLANK_LEN: usize = 3;

impl Tokens<'_> {
    fn peek(&self, at: usize) -> Option<u8> {
        self.bytes.get(at).copied()
    }

    /// Java's `Character.isWhitespace`, which leaves out the no-break spaces.
    fn is_wide_blank(&self, at: usize) -> bool {
        matches!(
            self.bytes[at..],
            [0xe1, 0x9a, 0x80, ..]
                | [0xe2, 0x80, 0x80..=0x86 | 0x88..=0x8a | 0xa8 | 0xa9, ..]
                | [0xe2, 0x81, 0x9f, ..]
                | [0xe3, 0x80, 0x80, ..]
        )
    }

    #[inline]
    fn blanks_end(&self, mut at: usize) -> usize {
        while let Some(byte) = self.peek(at) {
            match CLASSES[usize::from(byte)] {
                Class::Blank => at += 1,
                Class::MaybeBlank if self.is_wide_blank(at) => at += WIDE_BLANK_LEN,
                _ => break,
            }
        }
        at
    }

    #[inline]
    fn word_end(&self, mut at: usize) -> usize {
        while let Some(byte) = self.peek(at) {
            match CLASSES[usize::from(byte)] {
                Class::Plain | Class::Mark => at += 1,
                Class::MaybeBlank if !self.is_wide_blank(at) => at += 1,
                _ => break,
            }
        }
        at
    }

    fn number_end(&self, mut at: usize) -> usize {
        while let Some(byte) = self.peek(at) {
            match CLASSES[usize::from(byte)] {
                Class::Plain => at += 1,
                Class::MaybeBlank if !self.is_wide_blank(at) => at += 1,
                _ => break,
            }
        }
        at
    }

    fn comment(&self, at: usize) -> (Kind, usize) {
        let end = memchr::memchr2(b'\n', b'\r', &self.bytes[at..]).map_or(self.bytes.len(), |found| at + found);
        (Kind::Comment, end)
    }

    /// `at` is just past the opening quote.
    fn string(&self, kind: Kind, mut at: usize) -> (Kind, usize) {
        while let Some(found) = self.bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
            at += found + 1;
            if self.bytes[at - 1] == b'"' {
                return (kind, at);
            }
            at += 1;
        }
        (Kind::UnclosedString, self.bytes.len())
    }

    /// `at` is just past the `#`.
    fn dispatch(&self, at: usize) -> (Kind, usize) {
        let prefix = |prefix| (Kind::Prefix(prefix), at + 1);
        match self.peek(at) {
            Some(b'(') => (Kind::Open(Collection::Function), at + 1),
            Some(b'{') => (Kind::Open(Collection::Set), at + 1),
            Some(b'"') => self.string(Kind::Regex, at + 1),
            Some(b'!') => self.comment(at),
            Some(b'\'') => prefix(Prefix::Var),
            Some(b'^') => prefix(Prefix::Metadata),
            Some(b'_') => prefix(Prefix::Discard),
            Some(b'=') => prefix(Prefix::Eval),
            Some(b'?') if self.peek(at + 1) == Some(b'@') => (Kind::Prefix(Prefix::ConditionalSplicing), at + 2),
            Some(b'?') => prefix(Prefix::Conditional),
            Some(b':') => (Kind::Prefix(Prefix::NamespacedMap), self.word_end(at)),
            Some(b'#') => (Kind::SymbolicValue, self.name_end(at + 1).unwrap_or(at + 1)),
            Some(b'<') => (Kind::BadDispatch, at + 1),
            _ => self.name_end(at).map_or((Kind::BadDispatch, at), |end| (Kind::Prefix(Prefix::Tag), end)),
        }
    }

    /// The end of the name after `#` or `##`, before which the reader allows blanks.
    fn name_end(&self, at: usize) -> Option<usize> {
        let start = self.blanks_end(at);
        Some(self.word_end(start)).filter(|&end| end > start)
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    // Inlined, a caller's match on the kind merges with this one on the byte.
    #[inline(always)]
    fn next(&mut self) -> Option<Token> {
        let start = self.blanks_end(self.at);
        let next = start + 1;
        let (kind, end) = match self.peek(start)? {
            b'(' => (Kind::Open(Collection::List), next),
            b'[' => (Kind::Open(Collection::Vector), next),
            b'{' => (Kind::Open(Collection::Map), next),
            b')' => (Kind::Close(Bracket::Round), next),
            b']' => (Kind::Close(Bracket::Square), next),
            b'}' => (Kind::Close(Bracket::Curly), next),
            b'"' => self.string(Kind::String, next),
            b';' => self.comment(next),
            b'#' => self.dispatch(next),
            b'\'' => (Kind::Prefix(Prefix::Quote), next),
            b'`' => (Kind::Prefix(Prefix::SyntaxQuote), next),
            b'@' => (Kind::Prefix(Prefix::Deref), next),
            b'^' => (Kind::Prefix(Prefix::Metadata), next),
            b'~' if self.peek(next) == Some(b'@') => (Kind::Prefix(Prefix::UnquoteSplicing), next + 1),
            b'~' => (Kind::Prefix(Prefix::Unquote), next),
            // Whatever follows the backslash belongs to the token, even a bracket or a blank.
            b'\\' => (Kind::Character, self.word_end((next + 1).min(self.bytes.len()))),
            b':' => (Kind::Keyword, self.word_end(next)),
            b'0'..=b'9' => (Kind::Number, self.number_end(next)),
            b'+' | b'-' if matches!(self.peek(next), Some(b'0'..=b'9')) => (Kind::Number, self.number_end(next)),
            _ => (Kind::Symbol, self.word_end(next)),
        };
        self.at = end;
        Some(Token { kind, start, end })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_end_where_the_reader_ends_them() {
        let cases: &[(&str, &[&str])] = &[
            ("\u{feff}(a,b)", &["(", "a", "b", ")"]),
            (r#"[\( \" \; \\ \a\b \é]"#, &["[", r"\(", r#"\""#, r"\;", r"\\", r"\a", r"\b", r"\é", "]"]),
            ("; a \" (\rb #! c\nd", &["; a \" (", "b", "#! c", "d"]),
            (r#""a\"(" #"\\"x"#, &[r#""a\"(""#, r#"#"\\""#, "x"]),
            ("a'b# 1'c x@y", &["a'b#", "1", "'", "c", "x", "@", "y"]),
            ("#?@(~@a)#::{}#:a{}", &["#?@", "(", "~@", "a", ")", "#::", "{", "}", "#:a", "{", "}"]),
            ("#_#js[##-Inf]#{", &["#_", "#js", "[", "##-Inf", "]", "#{"]),
            ("a\u{2003}b\u{a0}c→d", &["a", "b\u{a0}c→d"]),
            ("a \"b\\", &["a", "\"b\\"]),
        ];
        for (text, expected) in cases {
            assert_eq!(tokens(text).map(|token| token.text(text)).collect::<Vec<_>>(), *expected);
        }
    }
}
