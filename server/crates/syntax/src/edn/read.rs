//! Reads values from text or from forms. Metadata is dropped, and `'x` is `(quote x)`.

use super::{InvalidName, Token, Value};
use crate::form::{Form, Kind, MAX_DEPTH, Tree};
use crate::lexer::{self, Collection, Prefix};
use crate::literal::{self, Number};
use crate::position::Position;
use crate::reader::{self, FaultKind, Readers, excerpt};

/// By [`Form::size`]. A value takes many times the room of its text.
const MAX_SIZE: usize = 1_000_000;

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
    #[error("the value is too large to read as data: it has about a million parts or more")]
    TooLarge,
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
    Value::from_tree(&parse(text)?)
}

/// Reads every value in a text.
pub fn read_all(text: &str) -> Result<Vec<Value>, Error> {
    items(within_limit(parse(text)?.root())?)
}

/// The one value in `text` as it is written, if its tokens alone show that it is data. Far quicker than [`read`], for
/// passing a large value on.
pub fn plain(text: &str) -> Option<&str> {
    let value = match reader::read_on(text, Readers::Cljc).ok()?.as_slice() {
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
    Tree::read(text, Readers::Cljc).map_err(|fault| Error::new(text, fault.offset, fault.kind))
}

fn within_limit(form: Form) -> Result<Form, Error> {
    if form.size() > MAX_SIZE { Err(Error::at(form, Problem::TooLarge)) } else { Ok(form) }
}

impl Value {
    /// The one value in a tree that reads.
    pub fn from_tree(tree: &Tree) -> Result<Value, Error> {
        let mut forms = tree.forms();
        let value = Value::from_form(forms.next().ok_or_else(|| Error::new(tree.text(), 0, Problem::Empty))?)?;
        forms.next().map_or(Ok(value), |second| Err(Error::at(second, Problem::SecondValue)))
    }

    /// The value of one form, for callers that walk a tree to keep the place of each part.
    pub fn from_form(form: Form) -> Result<Value, Error> {
        let text = within_limit(form)?.bare_text();
        let bad_literal = || Error::at(form, Problem::BadLiteral(excerpt(text)));
        let named = |name: Result<Value, InvalidName>| name.map_err(|invalid| Error::at(form, invalid));
        let inner = || Value::from_form(form.child(0).ok_or_else(bad_literal)?);
        Ok(match form.kind() {
            Kind::Nil => Value::Nil,
            Kind::Bool => Value::Bool(text == "true"),
            Kind::Number => number(text).ok_or_else(bad_literal)?,
            Kind::SymbolicValue => Value::Float(symbolic(text).ok_or_else(bad_literal)?),
            Kind::String => Value::String(form.string().ok_or_else(bad_literal)?.into_owned()),
            Kind::Char => Value::Char(form.char().ok_or_else(bad_literal)?),
            Kind::Regex => {
                let pattern = text.strip_circumfix("#\"", '"');
                Value::Regex(Token(pattern.ok_or_else(bad_literal)?.into()))
            }
            Kind::Symbol => named(Value::symbol(text))?,
            Kind::Keyword if !form.is_auto_resolved() => named(Value::keyword(text.get(1..).unwrap_or_default()))?,
            Kind::List => Value::List(items(form)?),
            Kind::Vector => Value::Vector(items(form)?),
            Kind::Set => Value::Set(items(form)?),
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

fn map(form: Form) -> Result<Value, Error> {
    if form.children().count() % 2 == 1 {
        return Err(Error::at(form, FaultKind::OddMap));
    }
    let prefix = form.tag().map(Value::from_form).transpose()?;
    let entry = |(key, value)| {
        let qualified = match (Value::from_form(key)?, prefix.as_ref().and_then(Value::as_keyword)) {
            (Value::Keyword(name), Some(namespace)) => Value::keyword(&qualify(&name, namespace)),
            (Value::Symbol(name), Some(namespace)) => Value::symbol(&qualify(&name, namespace)),
            (other, _) => Ok(other),
        };
        Ok((qualified.map_err(|invalid| Error::at(key, invalid))?, Value::from_form(value)?))
    };
    form.pairs().map(entry).collect::<Result<_, _>>().map(Value::Map)
}

fn qualify(name: &str, namespace: &str) -> String {
    match name.strip_prefix("_/") {
        Some(bare) => bare.into(),
        None if name.contains('/') => name.into(),
        None => format!("{namespace}/{name}"),
    }
}

fn symbolic(text: &str) -> Option<f64> {
    match &text[lexer::skip_blanks(text, "##".len())..] {
        "Inf" => Some(f64::INFINITY),
        "-Inf" => Some(f64::NEG_INFINITY),
        "NaN" => Some(f64::NAN),
        _ => None,
    }
}

fn number(text: &str) -> Option<Value> {
    let big = || Value::BigNumber(Token(text.into()));
    Some(match literal::number(text)? {
        Number::Integer { digits, radix } => {
            let sign = if text.starts_with('-') { "-" } else { "" };
            i64::from_str_radix(&format!("{sign}{digits}"), radix).map_or_else(|_| big(), Value::Integer)
        }
        Number::Float(_) => Value::Float(text.parse().ok()?),
        Number::Ratio(..) | Number::Decimal(_) => big(),
    })
}
