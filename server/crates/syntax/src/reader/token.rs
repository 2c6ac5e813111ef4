//! Whether a single token is well formed on a platform.

use super::Platform;
use super::fault::{FaultKind, excerpt};
use crate::lexer::{self, Kind, Prefix};
use crate::literal::{self, is_digits, unsigned};

/// What is wrong with a token that is not a string, if anything.
#[inline]
pub(super) fn fault(kind: Kind, text: &str, platform: Platform) -> Option<FaultKind> {
    let fault = match kind {
        Kind::Symbol if !is_name(text, platform) => FaultKind::BadSymbol,
        Kind::Keyword if !is_name(text, platform) => FaultKind::BadKeyword,
        Kind::Number if !is_number(text, platform) => FaultKind::BadNumber,
        Kind::Character if !is_character(text, platform) => FaultKind::BadCharacter,
        Kind::Regex if !matches!(platform, Platform::Basilisp | Platform::Other) => {
            return super::regex::fault(text.strip_circumfix("#\"", '"')?).map(FaultKind::BadRegex);
        }
        Kind::SymbolicValue if !matches!(name_after(text, "##"), "Inf" | "-Inf" | "NaN") => FaultKind::BadDispatch,
        Kind::Prefix(Prefix::Tag) if !is_tag(text, platform) => FaultKind::BadDispatch,
        Kind::Prefix(Prefix::NamespacedMap) if !is_map_prefix(text, platform) => FaultKind::BadDispatch,
        Kind::BadDispatch => FaultKind::BadDispatch,
        _ => return None,
    };
    Some(fault(excerpt(text)))
}

/// The reader allows blanks between `#` or `##` and the name.
pub(super) fn name_after<'t>(text: &'t str, mark: &str) -> &'t str {
    &text[lexer::skip_blanks(text, mark.len())..]
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn is_number(text: &str, platform: Platform) -> bool {
    let is_valid = |text| literal::number(text).is_some();
    is_valid(text)
        || match platform {
            // `3J` is imaginary, and `+1a` and `1-a` are symbols.
            Platform::Basilisp => is_valid(text.trim_suffix('J')) || text.starts_with('+') || text[1..].contains('-'),
            // A colon ends a number.
            Platform::Babashka | Platform::Other => text.split_once(':').is_some_and(|(number, _)| is_valid(number)),
            Platform::Clojure | Platform::ClojureScript => false,
        }
}

fn is_character(text: &str, platform: Platform) -> bool {
    let is_pythons = || text.chars().count() == 2 || text.strip_prefix("\\u").is_some_and(|hex| is_digits(hex, 16));
    literal::char(text).is_some() || (platform == Platform::Basilisp && is_pythons())
}

/// Whether a symbol or keyword is well formed.
#[inline]
fn is_name(text: &str, platform: Platform) -> bool {
    let is_plain =
        matches!(text.trim_prefix(':').as_bytes(), name @ [_, ..] if !name.iter().any(|b| b":/".contains(b)));
    is_plain
        || is_name_in_clojure(text)
        || match platform {
            Platform::Clojure => false,
            Platform::Basilisp => text.matches('/').count() <= 1,
            _ => is_name_in_tools_reader(text.trim_prefix(':')),
        }
}

fn is_name_in_clojure(text: &str) -> bool {
    // Clojure tries a keyword with its colon too, which is how `:1` comes to read.
    match text.strip_prefix(':').and_then(split_name).or_else(|| split_name(text)) {
        Some((namespace, name)) => {
            let has_double_colon = text.as_bytes()[1..].array_windows().any(|pair| pair == b"::");
            !namespace.ends_with(':') && !name.ends_with(':') && !has_double_colon
        }
        // `String/1` is an array class.
        None => matches!(text.as_bytes(), [first, .., b'/', b'1'..=b'9'] if !b":/".contains(first)),
    }
}

/// The namespace, which may be empty, and the name. Neither may start with a digit.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let (namespace, name) = match text.strip_suffix("//") {
        _ if text == "/" => return Some(("", text)),
        Some(namespace) => (namespace, "/"),
        None => text.rsplit_once('/').unwrap_or(("", text)),
    };
    let is_valid = !text.starts_with('/') && !starts_with_digit(text) && !name.is_empty() && !starts_with_digit(name);
    is_valid.then_some((namespace, name))
}

/// Beyond what Clojure reads, `::` may stand inside a name, and a keyword may end as an array class does.
fn is_name_in_tools_reader(text: &str) -> bool {
    let is_whole = |part: &str| !part.is_empty() && !part.ends_with(':');
    !text.starts_with("::")
        && match text.split_once('/') {
            None => is_whole(text),
            Some((namespace, name)) => {
                let is_plain = is_whole(name) && !name.contains('/') && !starts_with_digit(name);
                is_whole(namespace) && (is_plain || matches!(name.as_bytes(), [b'/' | b'1'..=b'9']))
            }
        }
}

fn is_symbol(text: &str, platform: Platform) -> bool {
    let is_a_word = lexer::tokens_from(text, 0).next().is_some_and(|first| first.kind == Kind::Symbol);
    is_a_word && !matches!(text, "nil" | "true" | "false") && is_name(text, platform)
}

fn is_tag(text: &str, platform: Platform) -> bool {
    // Clojure looks the character after `#` up in a table of 256.
    let is_off_the_table = platform == Platform::Clojure && text[1..].starts_with(|c| c > '\u{ff}');
    !is_off_the_table && is_symbol(name_after(text, "#"), platform)
}

fn is_map_prefix(text: &str, platform: Platform) -> bool {
    let name = text["#:".len()..].trim_prefix(':');
    match platform {
        _ if name.is_empty() => text == "#::",
        Platform::Clojure => is_symbol(name, platform) && (name == "/" || !name.contains('/')),
        _ => is_name(name, platform),
    }
}

/// Whether a symbol that starts with `%` may stand inside `#(`.
pub(super) fn is_argument(text: &str, platform: Platform) -> bool {
    let number = &text[1..];
    matches!(number, "" | "&")
        || match platform {
            Platform::Clojure => is_digits(number, 10) && !number.starts_with('0'),
            Platform::ClojureScript => is_digits(unsigned(number), 10) || number.starts_with('&'),
            Platform::Babashka => is_digits(unsigned(number), 10),
            Platform::Basilisp | Platform::Other => true,
        }
}

/// Each escape in a string that the platform does not know, with its offset in the string.
pub(super) fn bad_escapes(string: &str, platform: Platform) -> impl Iterator<Item = (usize, FaultKind)> {
    let mut next = 0;
    memchr::memchr_iter(b'\\', string.as_bytes()).filter_map(move |at| {
        if at < next {
            return None;
        }
        let escape = &string[at + 1..];
        next = string.ceil_char_boundary(at + 2);
        let is_pythons = || match escape.strip_prefix('U') {
            Some(hex) => hex.get(..4).is_some_and(|hex| is_digits(hex, 16)),
            None => escape.starts_with(['a', 'v']),
        };
        let is_known = literal::escape(escape).is_some() || (platform == Platform::Basilisp && is_pythons());
        (!is_known).then(|| (at, FaultKind::BadEscape(excerpt(&string[at..next]))))
    })
}
