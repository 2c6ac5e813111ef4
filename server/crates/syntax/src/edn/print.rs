//! Writes a value as Clojure text, on one line.

use std::fmt::{self, Display, Formatter, Write};

use super::Value;

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Value::Nil => f.write_str("nil"),
            Value::Bool(b) => write!(f, "{b}"),
            Value::Integer(n) => write!(f, "{n}"),
            Value::Float(x) if x.is_nan() => f.write_str("##NaN"),
            Value::Float(x) if x.is_infinite() => f.write_str(if *x > 0.0 { "##Inf" } else { "##-Inf" }),
            Value::Float(x) => write!(f, "{x:?}"),
            Value::BigNumber(token) | Value::Symbol(token) => f.write_str(token),
            Value::String(text) => string(f, text),
            Value::Char(c) => char(f, *c),
            Value::Keyword(name) => write!(f, ":{}", name.0),
            Value::Regex(pattern) => write!(f, "#\"{}\"", pattern.0),
            Value::List(items) => collection(f, "(", items.iter(), ')'),
            Value::Vector(items) => collection(f, "[", items.iter(), ']'),
            Value::Set(items) => collection(f, "#{", items.iter(), '}'),
            Value::Map(entries) => collection(f, "{", entries.iter().flat_map(|(key, value)| [key, value]), '}'),
            Value::Tagged(tag, value) => write!(f, "#{} {value}", tag.0),
        }
    }
}

fn collection<'v>(f: &mut Formatter, open: &str, items: impl Iterator<Item = &'v Value>, close: char) -> fmt::Result {
    f.write_str(open)?;
    for (n, item) in items.enumerate() {
        if n > 0 {
            f.write_char(' ')?;
        }
        item.fmt(f)?;
    }
    f.write_char(close)
}

/// Other control characters stay raw, as with `pr`: basilisp reads any hex digit after `\uXXXX` as part of the escape.
fn string(f: &mut Formatter, text: &str) -> fmt::Result {
    f.write_char('"')?;
    for c in text.chars() {
        match c {
            '"' => f.write_str("\\\""),
            '\\' => f.write_str("\\\\"),
            '\n' => f.write_str("\\n"),
            '\r' => f.write_str("\\r"),
            '\t' => f.write_str("\\t"),
            _ => f.write_char(c),
        }?;
    }
    f.write_char('"')
}

fn char(f: &mut Formatter, c: char) -> fmt::Result {
    match c {
        '\n' => f.write_str("\\newline"),
        ' ' => f.write_str("\\space"),
        '\t' => f.write_str("\\tab"),
        '\r' => f.write_str("\\return"),
        _ if c.is_control() || c.is_whitespace() => write!(f, "\\u{:04x}", c as u32),
        _ => write!(f, "\\{c}"),
    }
}
