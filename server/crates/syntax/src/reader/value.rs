//! As much of a value as the reader's own checks need: what sort it is, and which others it equals.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::token::name_after;
use crate::lexer::{Collection, Kind, Prefix};
use crate::literal::{self, Name, Number};

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub sort: Sort,
    /// Its bytes, without metadata.
    pub start: usize,
    pub end: usize,
    /// The same for equal values. Nothing where it equals no other, where that is not known, or where nobody asks.
    pub identity: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Symbol,
    Keyword,
    String,
    /// A number or a character.
    Constant,
    /// `nil`, a boolean, a regex, an instant and their like.
    Opaque,
    /// Also what `'`, `@` and `#(` stand for.
    List,
    Unquote,
    UnquoteSplicing,
    Vector,
    Map,
    Set,
    /// What a tag's reader or `#=` gives.
    Unknown,
    /// Any number of values, from a splice that was not followed.
    Several,
}

impl Sort {
    #[inline]
    pub fn of_token(kind: Kind, text: &str) -> Sort {
        match kind {
            Kind::Symbol if !matches!(text, "nil" | "true" | "false") => Sort::Symbol,
            Kind::Keyword => Sort::Keyword,
            Kind::String => Sort::String,
            Kind::Number | Kind::Character | Kind::SymbolicValue => Sort::Constant,
            Kind::Symbol | Kind::Regex => Sort::Opaque,
            _ => Sort::Unknown,
        }
    }

    pub fn of_collection(collection: Collection) -> Sort {
        match collection {
            Collection::List | Collection::Function => Sort::List,
            Collection::Vector => Sort::Vector,
            Collection::Map => Sort::Map,
            Collection::Set => Sort::Set,
        }
    }

    pub fn is_unknown(self) -> bool {
        matches!(self, Sort::Unknown | Sort::Several)
    }

    pub fn is_list(self) -> bool {
        matches!(self, Sort::List | Sort::Unquote | Sort::UnquoteSplicing)
    }

    pub fn can_be_metadata(self) -> bool {
        self.is_unknown() || matches!(self, Sort::Symbol | Sort::Keyword | Sort::String | Sort::Vector | Sort::Map)
    }

    pub fn can_carry_metadata(self) -> bool {
        !matches!(self, Sort::Keyword | Sort::String | Sort::Constant | Sort::Opaque)
    }
}

pub(super) fn hash(parts: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(parts)
}

pub(super) fn of_token(kind: Kind, text: &str) -> Option<u64> {
    match kind {
        Kind::Symbol | Kind::Keyword => Some(hash(text)),
        Kind::Number => of_number(text),
        Kind::Character => Some(hash(('\\', literal::char(text)?))),
        Kind::String => {
            // Halves of surrogate pairs all decode alike.
            let decoded = literal::string(text).filter(|decoded| !decoded.contains('\u{fffd}'));
            Some(decoded.map_or_else(|| hash(text), |decoded| hash(('"', decoded))))
        }
        Kind::SymbolicValue => Some(hash(('#', name_after(text, "##")))),
        _ => None,
    }
}

/// Integers and ratios are equal by value, and so are floats and decimals, each among themselves.
fn of_number(text: &str) -> Option<u64> {
    /// Two decimals that are no longer than this differ as floats too.
    const EXACT_LEN: usize = 15;
    let fraction = |above: &str, below: &str, radix| {
        let (above, below) = (u128::from_str_radix(above, radix).ok()?, u128::from_str_radix(below, radix).ok()?);
        let (mut divisor, mut rest) = (above, below);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Some(hash((text.starts_with('-') && above != 0, above / divisor, below / divisor)))
    };
    let float = |mark: char, digits: &str| {
        let size = digits.parse::<f64>().ok()?;
        let is_exact = mark == '.' || (digits.len() <= EXACT_LEN && !digits.contains(['e', 'E']));
        is_exact.then(|| hash((mark, text.starts_with('-') && size != 0.0, size.to_bits())))
    };
    let by_value = match literal::number(text)? {
        Number::Integer { digits, radix } => fraction(digits, "1", radix),
        Number::Ratio(above, below) => fraction(above, below, 10),
        Number::Float(digits) => float('.', digits),
        Number::Decimal(digits) => float('M', digits),
    };
    by_value.or(Some(hash(text)))
}

/// The identity of a collection that holds nothing yet. Lists and vectors may equal each other.
pub(super) fn of_empty(collection: Collection) -> u64 {
    match collection {
        Collection::List | Collection::Vector => 1,
        Collection::Map => 2,
        Collection::Set => 3,
        Collection::Function => 4,
    }
}

/// Of the list that a mark such as `'` stands for.
pub(super) fn of_wrapped(prefix: Prefix, inner: u64) -> u64 {
    let head = match prefix {
        Prefix::Var => "var",
        Prefix::Deref => "clojure.core/deref",
        Prefix::Unquote => "clojure.core/unquote",
        Prefix::UnquoteSplicing => "clojure.core/unquote-splicing",
        _ => "quote",
    };
    hash((hash((of_empty(Collection::List), hash(head))), inner))
}

/// Of a symbol or keyword as a key of the map that has `prefix`, such as `#:shop` or `#::`.
pub(super) fn of_qualified(key: &str, prefix: &str) -> u64 {
    let colon = if key.starts_with(':') { ":" } else { "" };
    let namespace = &prefix["#:".len()..];
    match Name::parse(&key[colon.len()..]) {
        _ if key.starts_with("::") => hash(key),
        Name { namespace: Some("_"), name } => hash(format!("{colon}{name}")),
        Name { namespace: Some(_), .. } => hash(key),
        Name { name, .. } if prefix == "#::" && !colon.is_empty() => hash(format!("::{name}")),
        Name { name, .. } if colon.is_empty() && namespace.starts_with(':') => hash((prefix, name)),
        Name { name, .. } => hash(format!("{colon}{namespace}/{name}")),
    }
}
