//! EDN values: read from the syntax tree, and printed as Clojure text that reads back as the same data.
//!
//! A [`Value`] cannot hold code: its symbols and keywords are checked when they are made.

mod print;
mod read;
#[cfg(test)]
mod tests;

use std::ops::Deref;

pub use read::{Error, Problem, plain, read, read_all};

use crate::form::Name;

/// A value. `to_string` gives its Clojure text; put a `'` in front for it to evaluate to itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Nil,
    Bool(bool),
    Integer(i64),
    Float(f64),
    /// A ratio, a big decimal or an integer too large for 64 bits, as it was written.
    BigNumber(Token),
    String(String),
    Char(char),
    Symbol(Token),
    /// Without its colon.
    Keyword(Token),
    /// The pattern as written between the quotes.
    Regex(Token),
    List(Vec<Value>),
    Vector(Vec<Value>),
    Set(Vec<Value>),
    /// In the order written.
    Map(Vec<(Value, Value)>),
    Tagged(Token, Box<Value>),
}

/// Text that has been checked to read as one token.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token(String);

impl Deref for Token {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// Text that cannot be the symbol or keyword it was meant for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not a valid {wanted}")]
pub struct InvalidName {
    pub text: String,
    pub wanted: &'static str,
}

impl Value {
    pub fn symbol(text: &str) -> Result<Value, InvalidName> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let valid = is_name(text)
            && !text.starts_with(['#', '\''])
            && !unsigned.starts_with(char::is_numeric)
            && !matches!(text, "nil" | "true" | "false");
        valid
            .then(|| Value::Symbol(Token(text.into())))
            .ok_or_else(|| InvalidName { text: text.into(), wanted: "symbol" })
    }

    /// The keyword named `text`, which is given without the colon.
    pub fn keyword(text: &str) -> Result<Value, InvalidName> {
        is_name(text)
            .then(|| Value::Keyword(Token(text.into())))
            .ok_or_else(|| InvalidName { text: text.into(), wanted: "keyword" })
    }

    /// A map's value under the keyword `key`, which is given without the colon.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_map()?.iter().find(|(k, _)| k.as_keyword() == Some(key)).map(|(_, value)| value)
    }

    pub fn as_map(&self) -> Option<&[(Value, Value)]> {
        if let Value::Map(entries) = self { Some(entries) } else { None }
    }

    /// The items of a list, vector or set.
    pub fn as_items(&self) -> Option<&[Value]> {
        if let Value::List(items) | Value::Vector(items) | Value::Set(items) = self { Some(items) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = self { Some(text) } else { None }
    }

    pub fn as_symbol(&self) -> Option<&str> {
        if let Value::Symbol(name) = self { Some(name) } else { None }
    }

    pub fn as_keyword(&self) -> Option<&str> {
        if let Value::Keyword(name) = self { Some(name) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Value::Integer(n) = self { Some(*n) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(b) = self { Some(*b) } else { None }
    }
}

/// The rules that symbols and keywords share.
fn is_name(text: &str) -> bool {
    let ends_token = |c: char| c.is_whitespace() || c.is_control() || "\",;@^`~()[]{}\\".contains(c);
    let Name { namespace, name } = Name::parse(text);
    !text.contains(ends_token)
        && !text.contains("::")
        && !text.starts_with(':')
        && !name.is_empty()
        && !name.ends_with(':')
        && (name == "/" || !name.ends_with('/'))
        && namespace.is_none_or(|ns| !ns.is_empty() && !ns.ends_with(':') && !name.starts_with(char::is_numeric))
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Value::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Value::String(text)
    }
}

impl From<bool> for Value {
    fn from(b: bool) -> Self {
        Value::Bool(b)
    }
}

impl From<i64> for Value {
    fn from(n: i64) -> Self {
        Value::Integer(n)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Value::Nil, Into::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Value::Vector(items.into_iter().map(Into::into).collect())
    }
}
