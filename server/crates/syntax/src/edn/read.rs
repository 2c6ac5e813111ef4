//! Reads values from text or from forms. Metadata is dropped, and `'x` is `(quote x)`.

use std::collections::HashSet;

use super::{InvalidName, Token, Value};
use crate::form::{Form, Kind, MAX_DEPTH, ParseError, Tree};
use crate::lexer::{self, Collection, Prefix};
use crate::position::Position;
use crate::reader::{self, FaultKind};

/// What is wrong with some EDN, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {problem}")]
pub struct Error {
    pub offset: usize,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Unreadable(#[from] FaultKind),
    #[error(transparent)]
    Limit(#[from] ParseError),
    #[error(transparent)]
    Name(#[from] InvalidName),
    #[error("there is no value")]
    Empty,
    #[error("a second value follows the first")]
    SecondValue,
    #[error("{0} is not a valid literal")]
    BadLiteral(String),
    #[error("{0} is code, not data")]
    NotData(String),
}

impl Error {
    fn new(text: &str, offset: usize, problem: impl Into<Problem>) -> Self {
        let Position { line, column } = Position::of(text, offset);
        Error { offset, line, column, problem: problem.into() }
    }

    fn at(form: Form, problem: impl Into<Problem>) -> Self {
        Error::new(form.source(), form.bare_span().start, problem)
    }
}

/// Reads a text that holds exactly one value.
pub fn read(text: &str) -> Result<Value, Error> {
    let tree = parse(text)?;
    let mut forms = tree.forms();
    let value = Value::from_form(forms.next().ok_or_else(|| Error::new(text, 0, Problem::Empty))?)?;
    forms.next().map_or(Ok(value), |second| Err(Error::at(second, Problem::SecondValue)))
}

/// Reads every value in a text.
pub fn read_all(text: &str) -> Result<Vec<Value>, Error> {
    items(parse(text)?.root())
}

/// The one value in `text` as it is written, if its tokens alone show that it is data. Far quicker than [`read`], for
/// passing a large value on.
pub fn plain(text: &str) -> Option<&str> {
    let value = match reader::read(text).ok()?.as_slice() {
        [value] => &text[value.clone()],
        _ => return None,
    };
    let mut depth = 0;
    for token in lexer::tokens(value) {
        match token.kind {
            lexer::Kind::Open(collection) if collection != Collection::Function && depth < MAX_DEPTH => depth += 1,
            lexer::Kind::Close(_) => depth -= 1,
            lexer::Kind::Prefix(Prefix::Tag | Prefix::Metadata) => {}
            lexer::Kind::Open(_) | lexer::Kind::Prefix(_) => return None,
            _ if token.text(value).starts_with("::") => return None,
            _ => {}
        }
    }
    Some(value)
}

fn parse(text: &str) -> Result<Tree<'_>, Error> {
    reader::read(text).map_err(|fault| Error::new(text, fault.offset, fault.kind))?;
    let tree = Tree::parse(text).map_err(|limit| Error::new(text, limit.offset(), limit))?;
    match tree.error() {
        Some(offset) => Err(Error::new(text, offset, Problem::NotData(excerpt(&text[offset..])))),
        None => Ok(tree),
    }
}

impl Value {
    /// The value of one form, for callers that walk a tree to keep the place of each part.
    pub fn from_form(form: Form) -> Result<Value, Error> {
        let text = form.bare_text();
        let bad_literal = || Error::at(form, Problem::BadLiteral(excerpt(text)));
        let named = |name: Result<Value, InvalidName>| name.map_err(|invalid| Error::at(form, invalid));
        let inner = || Value::from_form(form.child(0).ok_or_else(bad_literal)?);
        Ok(match form.kind() {
            Kind::Nil => Value::Nil,
            Kind::Bool => Value::Bool(text == "true"),
            Kind::Number => number(text).ok_or_else(bad_literal)?,
            Kind::SymbolicValue => Value::Float(symbolic(form).ok_or_else(bad_literal)?),
            Kind::String => Value::String(form.string().ok_or_else(bad_literal)?.into_owned()),
            Kind::Char => Value::Char(form.char().ok_or_else(bad_literal)?),
            Kind::Regex => {
                let pattern = text.strip_prefix("#\"").and_then(|rest| rest.strip_suffix('"'));
                Value::Regex(Token(pattern.ok_or_else(bad_literal)?.into()))
            }
            Kind::Symbol => named(Value::symbol(text))?,
            Kind::Keyword if !form.is_auto_resolved() => named(Value::keyword(text.get(1..).unwrap_or_default()))?,
            Kind::List => Value::List(items(form)?),
            Kind::Vector => Value::Vector(items(form)?),
            Kind::Set => Value::Set(distinct(form.children(), Value::from_form)?),
            Kind::Map | Kind::NamespacedMap => map(form)?,
            Kind::Quote => Value::List(vec![Value::Symbol(Token("quote".into())), inner()?]),
            Kind::Tagged => match Value::from_form(form.tag().ok_or_else(bad_literal)?)? {
                Value::Symbol(tag) if tag.starts_with(char::is_alphabetic) => Value::Tagged(tag, Box::new(inner()?)),
                _ => return Err(bad_literal()),
            },
            _ => return Err(Error::at(form, Problem::NotData(excerpt(text)))),
        })
    }
}

fn items(form: Form) -> Result<Vec<Value>, Error> {
    form.children().map(Value::from_form).collect()
}

fn distinct<'t>(
    forms: impl Iterator<Item = Form<'t>>,
    read: impl Fn(Form<'t>) -> Result<Value, Error>,
) -> Result<Vec<Value>, Error> {
    let mut seen = HashSet::new();
    let unseen = |form| match read(form)? {
        value if seen.insert(value.to_string()) => Ok(value),
        _ => Err(Error::at(form, FaultKind::DuplicateKey(excerpt(form.bare_text())))),
    };
    forms.map(unseen).collect()
}

fn map(form: Form) -> Result<Value, Error> {
    if form.children().count() % 2 == 1 {
        return Err(Error::at(form, FaultKind::OddMap));
    }
    let prefix = form.tag().map(Value::from_form).transpose()?;
    let keys = distinct(form.pairs().map(|(key, _)| key), |key| {
        let qualified = match (Value::from_form(key)?, prefix.as_ref().and_then(Value::as_keyword)) {
            (Value::Keyword(name), Some(namespace)) => Value::keyword(&qualify(&name, namespace)),
            (Value::Symbol(name), Some(namespace)) => Value::symbol(&qualify(&name, namespace)),
            (other, _) => Ok(other),
        };
        qualified.map_err(|invalid| Error::at(key, invalid))
    })?;
    let entries = keys.into_iter().zip(form.pairs()).map(|(key, (_, value))| Ok((key, Value::from_form(value)?)));
    entries.collect::<Result<_, _>>().map(Value::Map)
}

fn qualify(name: &str, namespace: &str) -> String {
    match name.strip_prefix("_/") {
        Some(bare) => bare.into(),
        None if name.contains('/') => name.into(),
        None => format!("{namespace}/{name}"),
    }
}

fn symbolic(form: Form) -> Option<f64> {
    match form.child(0)?.bare_text() {
        "Inf" => Some(f64::INFINITY),
        "-Inf" => Some(f64::NEG_INFINITY),
        "NaN" => Some(f64::NAN),
        _ => None,
    }
}

fn number(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let all_digits = |digits: &str, radix| !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix));
    let big = || Value::BigNumber(Token(text.into()));
    if let Some((numerator, denominator)) = unsigned.split_once('/') {
        return (all_digits(numerator, 10) && all_digits(denominator, 10)).then(big);
    }
    if let Some(decimal) = unsigned.strip_suffix('M').filter(|decimal| decimal.parse::<f64>().is_ok()) {
        return decimal.starts_with(|c: char| c.is_ascii_digit()).then(big);
    }
    let whole = unsigned.strip_suffix('N').unwrap_or(unsigned);
    let (radix, digits) = if let Some(hex) = whole.strip_prefix("0x").or_else(|| whole.strip_prefix("0X")) {
        (16, hex)
    } else if let Some((radix, digits)) = unsigned.split_once(['r', 'R']) {
        (radix.parse().ok().filter(|radix| (2..=36).contains(radix))?, digits)
    } else if all_digits(whole, 10) {
        (if whole.starts_with('0') { 8 } else { 10 }, whole)
    } else {
        return text.parse().ok().map(Value::Float);
    };
    let sign = if text.starts_with('-') { "-" } else { "" };
    all_digits(digits, radix)
        .then(|| i64::from_str_radix(&format!("{sign}{digits}"), radix).map_or_else(|_| big(), Value::Integer))
}

fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text.into(),
    }
}
