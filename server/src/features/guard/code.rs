//! The caller's text as a small tree. Reader syntax that could run or hide code has no way into it.

use super::refusal::{Refusal, Why};
use pillion_syntax::edn::Value;
use pillion_syntax::form::{Form, Kind, Tree};
use std::collections::BTreeSet;
use std::sync::Arc;

/// In bytes.
pub const MAX_LENGTH: usize = 60 * 1024;
/// The deepest nesting, once threading macros are expanded, and the most locals in scope.
pub const MAX_DEPTH: usize = 200;

#[derive(Clone, Debug)]
pub struct Node {
    /// An offset in the caller's text.
    pub at: usize,
    pub shape: Shape,
    depth: usize,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// Nil, a boolean, number, string, character or keyword.
    Literal(Value),
    /// The pattern, which is sent as a string so that no reader has to agree on where it ends.
    Regex(String),
    Symbol(String),
    /// `::name` or `::alias/name`.
    AutoKeyword(Option<String>, String),
    Collection(Bracket, Arc<[Node]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    List,
    Vector,
    Set,
    /// Keys and values in turn.
    Map,
}

impl Bracket {
    pub fn around(self, items: Vec<Value>) -> Value {
        match self {
            Self::List => Value::List(items),
            Self::Vector => Value::Vector(items),
            Self::Set => Value::Set(items),
            Self::Map => {
                let mut items = items.into_iter();
                Value::Map(std::iter::from_fn(|| items.next().zip(items.next())).collect())
            }
        }
    }
}

impl Node {
    pub fn symbol(at: usize, name: &str) -> Self {
        Self { at, shape: Shape::Symbol(name.to_owned()), depth: 0 }
    }

    pub fn collection(at: usize, bracket: Bracket, items: Vec<Node>) -> Result<Self, Refusal> {
        let depth = 1 + items.iter().map(|item| item.depth).max().unwrap_or(0);
        let node = Self { at, shape: Shape::Collection(bracket, items.into()), depth };
        if depth > MAX_DEPTH { Err(node.refuse(Why::TooComplex)) } else { Ok(node) }
    }

    pub fn refuse(&self, why: Why) -> Refusal {
        Refusal { at: self.at, why }
    }

    pub fn as_symbol(&self) -> Option<&str> {
        if let Shape::Symbol(name) = &self.shape { Some(name) } else { None }
    }

    /// The name of a keyword that is written in full.
    pub fn as_keyword(&self) -> Option<&str> {
        if let Shape::Literal(value) = &self.shape { value.as_keyword() } else { None }
    }

    pub fn items(&self, wanted: Bracket) -> Option<&[Node]> {
        match &self.shape {
            Shape::Collection(bracket, items) if *bracket == wanted => Some(items),
            _ => None,
        }
    }
}

/// Whether every Java agrees that `name` holds no white space. Java 8 ends a token at U+180E, for one.
pub fn is_plain(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_graphic() || c.is_alphanumeric())
}

#[derive(Debug, Default)]
pub struct Code {
    pub forms: Vec<Node>,
    /// What the REPL must be asked about.
    pub symbols: BTreeSet<String>,
    pub aliases: BTreeSet<String>,
}

impl Code {
    pub fn read(text: &str) -> Result<Self, Refusal> {
        let unreadable = |at| Refusal { at, why: Why::Expected("text that reads") };
        let tree = Tree::parse(text).map_err(|limit| Refusal { at: limit.offset(), why: Why::TooComplex })?;
        if let Some(at) = tree.error() {
            return Err(unreadable(at));
        }
        let mut reader = Reader::default();
        let forms = reader.children(tree.root())?;
        Ok(Self { forms, ..reader.code })
    }
}

#[derive(Default)]
struct Reader {
    code: Code,
    /// Inside `#()`, the parameters seen so far.
    parameters: Option<Parameters>,
}

#[derive(Default)]
struct Parameters {
    fixed: usize,
    rest: bool,
}

impl Reader {
    fn children(&mut self, form: Form) -> Result<Vec<Node>, Refusal> {
        form.children().map(|child| self.node(child)).collect()
    }

    fn node(&mut self, form: Form) -> Result<Node, Refusal> {
        let at = form.span().start;
        let refuse = |why| Refusal { at, why };
        let leaf = |shape| Node { at, shape, depth: 0 };
        if form.span() != form.bare_span() {
            return Err(refuse(Why::Syntax("metadata or type hints")));
        }
        if matches!(form.kind(), Kind::Symbol | Kind::Keyword) && !is_plain(form.text()) {
            return Err(refuse(Why::Expected("a name of letters, digits and ASCII signs")));
        }
        let value = || Value::from_form(form).map_err(|_| refuse(Why::Expected("a valid name or literal")));
        match form.kind() {
            Kind::List => Node::collection(at, Bracket::List, self.children(form)?),
            Kind::Vector => Node::collection(at, Bracket::Vector, self.children(form)?),
            Kind::Set => Node::collection(at, Bracket::Set, self.children(form)?),
            Kind::Map | Kind::NamespacedMap => self.map(form),
            Kind::Fn => self.function(form),
            Kind::Quote => self.prefixed("quote", form),
            Kind::Var => self.prefixed("var", form),
            Kind::Deref => self.prefixed("clojure.core/deref", form),
            Kind::Symbol => value().map(|_| self.symbol(at, form.text())),
            Kind::Keyword if form.is_auto_resolved() => {
                let name = form.keyword().ok_or_else(|| refuse(Why::Expected("a keyword")))?;
                if name.namespace == Some("") {
                    return Err(refuse(Why::Expected("an alias")));
                }
                self.code.aliases.extend(name.namespace.map(str::to_owned));
                Ok(leaf(Shape::AutoKeyword(name.namespace.map(str::to_owned), name.name.to_owned())))
            }
            Kind::Nil | Kind::Bool | Kind::Number | Kind::SymbolicValue => Ok(leaf(Shape::Literal(value()?))),
            Kind::String | Kind::Char | Kind::Keyword | Kind::Regex => Ok(leaf(match value()? {
                Value::Regex(pattern) => Shape::Regex(pattern.to_string()),
                literal => Shape::Literal(literal),
            })),
            Kind::ReadEval => Err(refuse(Why::Syntax("`#=`"))),
            Kind::Tagged => Err(refuse(Why::Syntax("tagged literals; `parse-uuid` and `inst-ms` may serve"))),
            Kind::Conditional | Kind::SplicingConditional => Err(refuse(Why::Syntax("reader conditionals"))),
            Kind::SyntaxQuote | Kind::Unquote | Kind::UnquoteSplicing => Err(refuse(Why::Syntax("syntax-quote"))),
            Kind::Root | Kind::Meta | Kind::Comment | Kind::Discard | Kind::Error => {
                Err(refuse(Why::Expected("a form")))
            }
        }
    }

    fn symbol(&mut self, at: usize, name: &str) -> Node {
        if let Some((parameters, suffix)) = self.parameters.as_mut().zip(name.strip_prefix('%')) {
            parameters.rest |= suffix == "&";
            if let Ok(number @ 1..=20) = if suffix.is_empty() { Ok(1) } else { suffix.parse() } {
                parameters.fixed = parameters.fixed.max(number);
                return Node::symbol(at, &format!("%{number}"));
            }
        }
        self.code.symbols.insert(name.to_owned());
        Node::symbol(at, name)
    }

    fn prefixed(&mut self, operator: &str, form: Form) -> Result<Node, Refusal> {
        let at = form.span().start;
        let items = [vec![self.symbol(at, operator)], self.children(form)?].concat();
        Node::collection(at, Bracket::List, items)
    }

    fn function(&mut self, form: Form) -> Result<Node, Refusal> {
        let at = form.span().start;
        if self.parameters.replace(Parameters::default()).is_some() {
            return Err(Refusal { at, why: Why::Syntax("`#()` inside `#()`") });
        }
        let body = Node::collection(at, Bracket::List, self.children(form)?)?;
        let Parameters { fixed, rest } = self.parameters.take().unwrap_or_default();
        let mut names: Vec<_> = (1..=fixed).map(|number| Node::symbol(at, &format!("%{number}"))).collect();
        if rest {
            names.extend(["&", "%&"].map(|name| Node::symbol(at, name)));
        }
        let names = Node::collection(at, Bracket::Vector, names)?;
        Node::collection(at, Bracket::List, vec![Node::symbol(at, "fn*"), names, body])
    }

    fn map(&mut self, form: Form) -> Result<Node, Refusal> {
        let at = form.span().start;
        let mut items = self.children(form)?;
        if items.len() % 2 == 1 {
            return Err(Refusal { at, why: Why::Expected("a value for each key") });
        }
        if let Some(prefix) = form.tag() {
            let prefix = self.node(prefix)?;
            for key in items.iter_mut().step_by(2) {
                let name = key.as_keyword().filter(|name| !name.contains('/'));
                let full = prefix.as_keyword().zip(name).map(|(namespace, name)| format!("{namespace}/{name}"));
                let keyword = full.and_then(|full| Value::keyword(&full).ok());
                key.shape = Shape::Literal(keyword.ok_or_else(|| key.refuse(Why::Expected("the keys in full")))?);
            }
        }
        Node::collection(at, Bracket::Map, items)
    }
}
