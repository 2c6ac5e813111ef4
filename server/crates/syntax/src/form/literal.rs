//! The values of names, strings and characters, from their text.

use std::borrow::Cow;
use std::fmt;
use std::iter::Peekable;
use std::str::Chars;

/// The two parts of a symbol or keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name<'t> {
    pub namespace: Option<&'t str>,
    pub name: &'t str,
}

impl<'t> Name<'t> {
    /// Splits at the first slash, as Clojure does: `clojure.core//` is `/` in `clojure.core`.
    pub fn parse(text: &'t str) -> Self {
        match text.split_once('/') {
            Some((namespace, name)) if text != "/" => Name { namespace: Some(namespace), name },
            _ => Name { namespace: None, name: text },
        }
    }

    /// The name, when it is bare or qualified with `clojure.core` or `cljs.core`.
    pub fn in_core(self) -> Option<&'t str> {
        matches!(self.namespace, None | Some("clojure.core" | "cljs.core")).then_some(self.name)
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace {
            Some(namespace) => write!(f, "{namespace}/{}", self.name),
            None => f.write_str(self.name),
        }
    }
}

/// Decodes a string literal. Half a surrogate pair, which Rust cannot hold, becomes U+FFFD.
pub(super) fn string(literal: &str) -> Option<Cow<'_, str>> {
    let body = literal.strip_prefix('"')?.strip_suffix('"')?;
    if !body.contains('\\') {
        return Some(Cow::Borrowed(body));
    }
    let mut units = Vec::with_capacity(body.len());
    let mut chars = body.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => units.push(escape(&mut chars)?),
            _ => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
        }
    }
    Some(Cow::Owned(String::from_utf16_lossy(&units)))
}

/// The UTF-16 unit that the text after a backslash stands for.
fn escape(chars: &mut Peekable<Chars>) -> Option<u16> {
    let code = match chars.next()? {
        't' => 9,
        'r' => 13,
        'n' => 10,
        'b' => 8,
        'f' => 12,
        c @ ('\\' | '"') => c as u32,
        'u' => (0..4).try_fold(0, |code, _| Some(code * 16 + chars.next()?.to_digit(16)?))?,
        first => {
            let mut code = first.to_digit(8)?;
            for _ in 0..2 {
                let Some(digit) = chars.next_if(|c| c.is_digit(8)) else { break };
                code = code * 8 + digit.to_digit(8)?;
            }
            (code <= 0o377).then_some(code)?
        }
    };
    u16::try_from(code).ok()
}

pub(super) fn char(literal: &str) -> Option<char> {
    let body = literal.strip_prefix('\\')?;
    let mut chars = body.chars();
    let (first, rest) = (chars.next()?, chars.as_str());
    let code = |radix| rest.chars().try_fold(0, |code, c| Some(code * radix + c.to_digit(radix)?));
    match body {
        _ if rest.is_empty() => Some(first),
        "newline" => Some('\n'),
        "space" => Some(' '),
        "tab" => Some('\t'),
        "return" => Some('\r'),
        "backspace" => Some('\u{8}'),
        "formfeed" => Some('\u{c}'),
        _ if first == 'u' && rest.len() == 4 => char::from_u32(code(16)?),
        _ if first == 'o' && rest.len() <= 3 => char::from_u32(code(8).filter(|&code| code <= 0o377)?),
        _ => None,
    }
}
