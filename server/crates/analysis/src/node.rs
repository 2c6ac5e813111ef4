//! Code as one platform's reader hands it to the compiler. Macros take and give the same nodes.
//!
//! Reader conditionals are chosen, `'x`, `@x`, `#'x` and `#(...)` are lists, and comments are gone.

use bumpalo::Bump;
use pillion_syntax::form::{self, Form, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Symbol,
    Keyword,
    String,
    Number,
    Nil,
    Bool,
    /// A character, a regex, or any other value that has no parts and names nothing.
    Constant,
    List,
    Vector,
    Map,
    Set,
    SyntaxQuote,
    Unquote,
    UnquoteSplicing,
    /// Its text is the tag.
    Tagged,
    /// A form that a macro computes in a way that cannot be followed. Its items are what went into it.
    Unknown,
    /// The same for any number of forms.
    Gap,
    /// One of its two items; which one depends on something unknown.
    Either,
    /// A function inside a macro's source.
    Function,
}

const NOWHERE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    pub kind: Kind,
    /// It is what a macro's source calls its `body`.
    pub(crate) is_body: bool,
    start: u32,
    end: u32,
    /// A token as written. A string has no quotes.
    pub text: &'a str,
    pub items: &'a [Node<'a>],
    /// What follows each `^`.
    pub meta: &'a [Node<'a>],
}

impl<'a> Node<'a> {
    pub(crate) const NIL: Node<'static> = Node::token(Kind::Nil, "nil");
    pub(crate) const UNKNOWN: Node<'static> = Node::token(Kind::Unknown, "");
    /// Stands for some value in code that is put together here.
    pub(crate) const VALUE: Node<'static> = Node::token(Kind::Constant, "");

    pub(crate) const fn token(kind: Kind, text: &'a str) -> Self {
        Node { kind, is_body: false, start: NOWHERE, end: NOWHERE, text, items: &[], meta: &[] }
    }

    pub(crate) const fn symbol(text: &'a str) -> Self {
        Self::token(Kind::Symbol, text)
    }

    pub(crate) const fn of(kind: Kind, items: &'a [Node<'a>]) -> Self {
        Node { items, ..Self::token(kind, "") }
    }

    pub(crate) fn bool(truth: bool) -> Self {
        Self::token(Kind::Bool, if truth { "true" } else { "false" })
    }

    /// The function with this number, among those that one expansion has met.
    pub(crate) fn function(index: usize) -> Self {
        Node { end: index as u32, ..Self::token(Kind::Function, "") }
    }

    pub(crate) fn function_index(&self) -> usize {
        self.end as usize
    }

    /// The same place in the file, with other items.
    pub(crate) fn with_items(self, items: &'a [Node<'a>]) -> Self {
        Node { items, ..self }
    }

    pub(crate) fn with_meta(self, meta: &'a [Node<'a>]) -> Self {
        Node { meta, ..self }
    }

    pub(crate) fn placed_at(self, other: &Node) -> Self {
        Node { start: other.start, end: other.end, ..self }
    }

    /// Where it starts in the file, after its metadata. Nothing for what a macro made.
    pub fn at(&self) -> Option<usize> {
        (self.start != NOWHERE).then_some(self.start as usize)
    }

    pub fn span(&self) -> Option<std::ops::Range<usize>> {
        Some(self.at()?..self.end as usize)
    }

    pub fn name(&self) -> Name<'a> {
        Name::parse(if self.kind == Kind::Keyword { self.text.trim_start_matches(':') } else { self.text })
    }

    pub fn is_symbol(&self, text: &str) -> bool {
        self.kind == Kind::Symbol && self.text == text
    }

    pub fn is_keyword(&self, text: &str) -> bool {
        self.kind == Kind::Keyword && self.text == text
    }

    /// The symbol that a list starts with.
    pub fn head(&self) -> Option<&'a str> {
        self.items.first().filter(|first| self.kind == Kind::List && first.kind == Kind::Symbol).map(|first| first.text)
    }

    /// The `x` of `'x`.
    pub fn quoted(&self) -> Option<&'a Node<'a>> {
        self.items.get(1).filter(|_| self.head() == Some("quote"))
    }

    pub fn is_truthy(&self) -> bool {
        !(self.kind == Kind::Nil || self.kind == Kind::Bool && self.text == "false")
    }

    /// Whether even its kind is unknown.
    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown | Kind::Gap | Kind::Either)
    }

    pub fn pairs(&self) -> &'a [[Node<'a>; 2]] {
        self.items.as_chunks().0
    }

    /// A map's value under a keyword such as `":doc"`.
    pub fn get(&self, key: &str) -> Option<&'a Node<'a>> {
        let entry = self.pairs().iter().find(|[found, _]| self.kind == Kind::Map && found.is_keyword(key));
        entry.map(|[_, value]| value)
    }

    /// Whether its metadata has a true value under a keyword such as `":private"`.
    pub fn is_marked(&self, key: &str) -> bool {
        self.meta.iter().any(|meta| meta.is_keyword(key) || meta.get(key).is_some_and(Node::is_truthy))
    }

    /// Whether `test` holds for it or for anything inside it.
    pub fn any(&self, test: &mut impl FnMut(&Node<'a>) -> bool) -> bool {
        test(self) || self.items.iter().any(|item| item.any(test))
    }
}

/// Whether a macro left their number unknown.
pub fn has_gap(nodes: &[Node]) -> bool {
    nodes.iter().any(|node| node.kind == Kind::Gap)
}

const PARAMETERS: [&str; 20] = [
    "%1", "%2", "%3", "%4", "%5", "%6", "%7", "%8", "%9", "%10", "%11", "%12", "%13", "%14", "%15", "%16", "%17",
    "%18", "%19", "%20",
];

/// Makes nodes of forms.
pub(crate) struct Reader<'a> {
    arena: &'a Bump,
    feature: &'a str,
    /// Whether the forms are those of the file being analysed, so that their places mean something.
    is_placed: bool,
    pending: Vec<Node<'a>>,
    /// Inside `#(...)`: the highest parameter so far, and whether `%&` came.
    parameters: Option<(usize, bool)>,
}

impl<'a> Reader<'a> {
    pub fn new(arena: &'a Bump, feature: &'a str, is_placed: bool) -> Self {
        Self { arena, feature, is_placed, pending: Vec::new(), parameters: None }
    }

    /// `text` is the text of the form's tree, which may outlive that tree.
    pub fn read(&mut self, form: Form, text: &'a str) -> Node<'a> {
        use form::Kind as Syntax;
        let span = form.bare_span();
        let (start, end) = if self.is_placed { (span.start as u32, span.end as u32) } else { (NOWHERE, NOWHERE) };
        let has_meta = form.span().start != span.start;
        let token = |kind| Node::token(kind, &text[span.clone()]);
        let node = match form.kind() {
            Syntax::Symbol => self.note_parameter(token(Kind::Symbol)),
            Syntax::Keyword => token(Kind::Keyword),
            Syntax::String => Node::token(Kind::String, text[span.clone()].strip_circumfix('"', '"').unwrap_or("")),
            Syntax::Number => token(Kind::Number),
            Syntax::Nil => token(Kind::Nil),
            Syntax::Bool => token(Kind::Bool),
            Syntax::List => self.collection(Kind::List, None, form, text),
            Syntax::Vector => self.collection(Kind::Vector, None, form, text),
            Syntax::Map | Syntax::NamespacedMap => self.collection(Kind::Map, None, form, text),
            Syntax::Set => self.collection(Kind::Set, None, form, text),
            Syntax::Quote => self.collection(Kind::List, Some("quote"), form, text),
            Syntax::Var => self.collection(Kind::List, Some("var"), form, text),
            Syntax::Deref => self.collection(Kind::List, Some("clojure.core/deref"), form, text),
            Syntax::SyntaxQuote => self.collection(Kind::SyntaxQuote, None, form, text),
            Syntax::Unquote => self.collection(Kind::Unquote, None, form, text),
            Syntax::UnquoteSplicing => self.collection(Kind::UnquoteSplicing, None, form, text),
            Syntax::Tagged | Syntax::ReadEval => {
                let tag = form.tag().map_or("=", |tag| &text[tag.bare_span()]);
                Node { text: tag, ..self.collection(Kind::Tagged, None, form, text) }
            }
            Syntax::Fn => self.function(form, text, start, end),
            Syntax::Error => self.collection(Kind::Vector, None, form, text),
            _ => token(Kind::Constant),
        };
        let meta = if has_meta { self.metadata(form, text) } else { &[] };
        Node { start, end, meta, ..node }
    }

    fn collection(&mut self, kind: Kind, head: Option<&'a str>, form: Form, text: &'a str) -> Node<'a> {
        let first = self.pending.len();
        self.pending.extend(head.map(Node::symbol));
        form.each_child_for(self.feature, |child| self.push(child, text));
        Node::of(kind, self.finish(first))
    }

    fn metadata(&mut self, form: Form, text: &'a str) -> &'a [Node<'a>] {
        let (first, feature) = (self.pending.len(), self.feature);
        form.meta().flat_map(|meta| meta.read_for(feature)).for_each(|meta| self.push(meta, text));
        self.finish(first)
    }

    fn push(&mut self, form: Form, text: &'a str) {
        let mut node = self.read(form, text);
        // The metadata in `^Tag #?(:clj x)` is that of `x`.
        if let Some(around) = form.parent().filter(|it| it.kind() == form::Kind::Conditional && node.meta.is_empty()) {
            node.meta = self.metadata(around, text);
        }
        self.pending.push(node);
    }

    fn finish(&mut self, first: usize) -> &'a [Node<'a>] {
        let items = self.arena.alloc_slice_copy(&self.pending[first..]);
        self.pending.truncate(first);
        items
    }

    fn function(&mut self, form: Form, text: &'a str, start: u32, end: u32) -> Node<'a> {
        let outer = self.parameters.replace((0, false));
        let body = Node { start, end, ..self.collection(Kind::List, None, form, text) };
        let (count, has_rest) = std::mem::replace(&mut self.parameters, outer).unwrap_or_default();
        let first = self.pending.len();
        let rest = has_rest.then_some(["&", "%&"]).into_iter().flatten();
        self.pending.extend(PARAMETERS[..count].iter().copied().chain(rest).map(Node::symbol));
        let parameters = Node::of(Kind::Vector, self.finish(first));
        Node::of(Kind::List, self.arena.alloc_slice_copy(&[Node::symbol("fn*"), parameters, body]))
    }

    fn note_parameter(&mut self, symbol: Node<'a>) -> Node<'a> {
        let Some(((count, has_rest), number)) = self.parameters.as_mut().zip(symbol.text.strip_prefix('%')) else {
            return symbol;
        };
        *has_rest |= number == "&";
        match if number.is_empty() { Ok(1) } else { number.parse() } {
            Ok(number @ 1..=20) => {
                *count = number.max(*count);
                Node::symbol(PARAMETERS[number - 1])
            }
            _ => symbol,
        }
    }
}
