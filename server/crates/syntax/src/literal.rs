//! The values of names, strings, characters and numbers, as Clojure's own reader takes their text.

use std::borrow::Cow;
use std::fmt;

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
pub(crate) fn string(literal: &str) -> Option<Cow<'_, str>> {
    let mut rest = literal.strip_circumfix('"', '"')?;
    if !rest.contains('\\') {
        return Some(Cow::Borrowed(rest));
    }
    let mut units = Vec::with_capacity(rest.len());
    while let Some((plain, escaped)) = rest.split_once('\\') {
        let (unit, len) = escape(escaped)?;
        units.extend(plain.encode_utf16().chain([unit]));
        rest = &escaped[len..];
    }
    units.extend(rest.encode_utf16());
    Some(Cow::Owned(String::from_utf16_lossy(&units)))
}

/// The UTF-16 unit that the text after a backslash in a string stands for, and how many bytes say so.
pub(crate) fn escape(text: &str) -> Option<(u16, usize)> {
    let byte = match text.bytes().next()? {
        b't' => b'\t',
        b'r' => b'\r',
        b'n' => b'\n',
        b'b' => 8,
        b'f' => 12,
        byte @ (b'\\' | b'"') => byte,
        b'u' => return Some((code(text.get(1..5)?, 16)?, 5)),
        _ => {
            // An octal escape ends after three characters or where a number would, so `\0a` is none.
            let start = &text[..text.ceil_char_boundary(3)];
            let digits = &start[..crate::lexer::number_len(start)];
            return Some((octal(digits)?, digits.len()));
        }
    };
    Some((byte.into(), 1))
}

pub(crate) fn char(literal: &str) -> Option<char> {
    let body = literal.strip_prefix('\\')?;
    let mut chars = body.chars();
    let (first, rest) = (chars.next()?, chars.as_str());
    match body {
        _ if rest.is_empty() => Some(first).filter(|first| first.len_utf16() == 1),
        "newline" => Some('\n'),
        "space" => Some(' '),
        "tab" => Some('\t'),
        "return" => Some('\r'),
        "backspace" => Some('\u{8}'),
        "formfeed" => Some('\u{c}'),
        _ if first == 'u' && rest.len() == 4 => char::from_u32(code(rest, 16)?.into()),
        _ if first == 'o' => char::from_u32(octal(rest)?.into()),
        _ => None,
    }
}

fn code(digits: &str, radix: u32) -> Option<u16> {
    u16::from_str_radix(digits, radix).ok().filter(|_| is_digits(digits, radix))
}

fn octal(digits: &str) -> Option<u16> {
    code(digits, 8).filter(|&code| digits.len() <= 3 && code <= 0o377)
}

pub(crate) fn is_digits(text: &str, radix: u32) -> bool {
    !text.is_empty() && text.bytes().all(|byte| char::from(byte).is_digit(radix))
}

pub(crate) fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// The parts of a number, without its sign.
#[derive(Clone, Copy)]
pub(crate) enum Number<'t> {
    Integer { digits: &'t str, radix: u32 },
    Ratio(&'t str, &'t str),
    Float(&'t str),
    Decimal(&'t str),
}

pub(crate) fn number(literal: &str) -> Option<Number<'_>> {
    let text = unsigned(literal);
    let integer = |digits, radix| is_digits(digits, radix).then_some(Number::Integer { digits, radix });
    let whole = text.trim_suffix('N');
    if is_digits(whole, 10) {
        return integer(whole, if whole.starts_with('0') { 8 } else { 10 });
    }
    if let Some(hex) = whole.strip_prefix("0x").or(whole.strip_prefix("0X")) {
        return integer(hex, 16);
    }
    if let Some((radix, digits)) = text.split_once(['r', 'R']) {
        return integer(digits, radix.parse().ok().filter(|r| (2..=36).contains(r) && !radix.starts_with('0'))?);
    }
    if let Some((above, below)) = text.split_once('/') {
        let is_ratio = is_digits(above, 10) && is_digits(below, 10) && below.contains(|c| c != '0');
        return is_ratio.then_some(Number::Ratio(above, below));
    }
    let decimal = text.trim_suffix('M');
    let (mantissa, exponent) = decimal.split_once(['e', 'E']).unwrap_or((decimal, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let is_valid =
        is_digits(whole, 10) && (fraction.is_empty() || is_digits(fraction, 10)) && is_digits(unsigned(exponent), 10);
    is_valid.then_some(if decimal == text { Number::Float(text) } else { Number::Decimal(decimal) })
}
