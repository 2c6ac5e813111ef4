//! Whether a single token is well formed. What any one of the dialects accepts is accepted.

use super::fault::{FaultKind, excerpt};
use crate::lexer::{Kind, Prefix};

/// What is wrong with a token that is not a string, if anything.
pub(super) fn fault(kind: Kind, text: &str) -> Option<FaultKind> {
    let fault = match kind {
        Kind::Number if !is_number(text) => FaultKind::BadNumber,
        Kind::Character if !is_character(&text[1..]) => FaultKind::BadCharacter,
        Kind::Keyword if !is_keyword(text) => FaultKind::BadKeyword,
        Kind::Symbol if !is_symbol(text) => FaultKind::BadSymbol,
        Kind::SymbolicValue if !matches!(name(&text[2..]), "Inf" | "-Inf" | "NaN") => FaultKind::BadDispatch,
        Kind::Prefix(Prefix::Tag) if !is_tag(name(&text[1..])) => FaultKind::BadDispatch,
        Kind::Prefix(Prefix::NamespacedMap) if text == "#:" || text.contains('/') => FaultKind::BadDispatch,
        Kind::BadDispatch => FaultKind::BadDispatch,
        _ => return None,
    };
    Some(fault(excerpt(text)))
}

fn name(after_hash: &str) -> &str {
    after_hash.trim_start_matches(|c: char| c.is_whitespace() || c == ',')
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn is_digits(text: &str, radix: u32) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_digit(radix))
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn is_number(text: &str) -> bool {
    let text = unsigned(text);
    let integer = text.strip_suffix('N').unwrap_or(text);
    if is_digits(integer, 10) {
        return !integer.starts_with('0') || is_digits(integer, 8);
    }
    if let Some(hex) = integer.strip_prefix("0x").or(integer.strip_prefix("0X")) {
        return is_digits(hex, 16);
    }
    if let Some((radix, digits)) = text.split_once(['r', 'R']) {
        return !radix.starts_with('0') && radix.parse().is_ok_and(|r| (2..=36).contains(&r) && is_digits(digits, r));
    }
    if let Some((above, below)) = text.split_once('/') {
        return is_digits(above, 10) && is_digits(below, 10) && below.contains(|c| c != '0');
    }
    // `J` makes an imaginary number in basilisp.
    let decimal = text.strip_suffix(['M', 'J']).unwrap_or(text);
    let (mantissa, exponent) = decimal.split_once(['e', 'E']).unwrap_or((decimal, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    is_digits(whole, 10) && (fraction.is_empty() || is_digits(fraction, 10)) && is_digits(unsigned(exponent), 10)
}

fn is_octal_byte(digits: &str) -> bool {
    digits.len() <= 3 && is_digits(digits, 8) && u8::from_str_radix(digits, 8).is_ok()
}

fn is_character(name: &str) -> bool {
    let is_scalar = |hex: &str| u32::from_str_radix(hex, 16).ok().and_then(char::from_u32).is_some();
    name.chars().count() == 1
        || matches!(name, "newline" | "space" | "tab" | "backspace" | "formfeed" | "return")
        || name.strip_prefix('u').is_some_and(|hex| hex.len() == 4 && is_digits(hex, 16) && is_scalar(hex))
        || name.strip_prefix('o').is_some_and(is_octal_byte)
}

/// The rule that symbols and keywords share, for the part after any leading colons.
fn is_name(text: &str) -> bool {
    if !text.bytes().any(|byte| matches!(byte, b':' | b'/')) {
        return !text.is_empty();
    }
    if text.ends_with(':') || text.contains("::") {
        return false;
    }
    match text.strip_suffix("//").map(|namespace| (namespace, "/")).or(text.rsplit_once('/')) {
        Some((namespace, name)) if text != "/" => {
            !text.starts_with('/') && !namespace.ends_with(':') && !name.is_empty() && !starts_with_digit(name)
        }
        _ => true,
    }
}

fn is_symbol(text: &str) -> bool {
    // `String/1` is an array class since Clojure 1.12.
    is_name(text) || matches!(text.as_bytes(), [_, .., b'/', b'1'..=b'9'] if is_name(&text[..text.len() - 2]))
}

fn is_keyword(text: &str) -> bool {
    let name = text.strip_prefix("::").unwrap_or(&text[1..]);
    // basilisp reads a bare `::`.
    text == "::" || !name.starts_with(':') && is_name(name)
}

fn is_tag(name: &str) -> bool {
    !starts_with_digit(name) && !name.starts_with([':', '#', '\'']) && is_symbol(name)
}

/// Whether a symbol that starts with `%` may stand inside `#(`.
pub(super) fn is_argument(text: &str) -> bool {
    matches!(text, "%" | "%&") || is_digits(unsigned(&text[1..]), 10)
}

/// Each escape in a string that no dialect knows, with its offset in the string.
pub(super) fn bad_escapes(string: &str) -> impl Iterator<Item = (usize, FaultKind)> {
    let mut next = 0;
    memchr::memchr_iter(b'\\', string.as_bytes()).filter_map(move |at| {
        if at < next {
            return None;
        }
        let escape = &string[at + 1..];
        let letter = escape.chars().next()?;
        next = at + 1 + letter.len_utf8();
        let has_hex = |count: usize| escape.get(1..=count).is_some_and(|hex| is_digits(hex, 16));
        let known = match letter {
            't' | 'r' | 'n' | 'b' | 'f' | '\\' | '"' => true,
            'u' => has_hex(4),
            '0'..='7' => is_octal_byte(&escape[..escape.bytes().take(3).take_while(u8::is_ascii_digit).count()]),
            // These three are basilisp's.
            'a' | 'v' => true,
            'U' => has_hex(8),
            _ => false,
        };
        (!known).then(|| (at, FaultKind::BadEscape(excerpt(&string[at..next]))))
    })
}
