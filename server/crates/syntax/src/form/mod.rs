//! The syntax tree: a [`Tree`] holds one parse, and a [`Form`] is a cheap handle on a place in it.
//!
//! The tree is no validator: it takes `{:a}` and `1abc`. Whether text reads is for the lexer and the reader to say.
//! No tree is deeper than [`MAX_DEPTH`], so a walk over forms may recurse.

mod kind;
mod literal;
mod parse;
mod plain;
mod print;
mod reuse;
mod salvage;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

pub use kind::Kind;
pub use literal::Name;
pub use parse::{MAX_DEPTH, ParseError, parse_and_discard};

/// What a node is to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Child,
    Trivia,
    Meta,
    Tag,
}

/// Nodes lie in one vector in source order, each followed by its descendants.
#[derive(Clone, Copy, Debug)]
struct Node {
    kind: Kind,
    role: Role,
    start: u32,
    /// Where the form begins once its metadata is passed.
    bare_start: u32,
    end: u32,
    parent: u32,
    /// The index just past the last descendant.
    after: u32,
}

/// One parse of a text.
#[derive(Debug)]
pub struct Tree<'t> {
    text: &'t str,
    nodes: Vec<Node>,
    error: Option<usize>,
}

impl<'t> Tree<'t> {
    pub fn text(&self) -> &'t str {
        self.text
    }

    pub fn root(&self) -> Form<'_> {
        Form { tree: self, index: 0 }
    }

    /// The top-level forms.
    pub fn forms(&self) -> Children<'_> {
        self.root().children()
    }

    /// The offset of the first text that did not parse. Around it, the tree is tree-sitter's guess.
    pub fn error(&self) -> Option<usize> {
        self.error
    }
}

/// A form in a [`Tree`]. Two are equal when they are the same place in the same tree.
#[derive(Clone, Copy)]
pub struct Form<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

impl<'t> Form<'t> {
    fn node(self) -> &'t Node {
        &self.tree.nodes[self.index as usize]
    }

    fn parts(self, keep: fn(Role) -> bool) -> Children<'t> {
        Children { tree: self.tree, next: self.index + 1, end: self.node().after, keep }
    }

    pub fn kind(self) -> Kind {
        self.node().kind
    }

    /// Its bytes, metadata included.
    pub fn span(self) -> Range<usize> {
        self.node().start as usize..self.node().end as usize
    }

    /// Its bytes without the metadata in front.
    pub fn bare_span(self) -> Range<usize> {
        self.node().bare_start as usize..self.node().end as usize
    }

    pub fn text(self) -> &'t str {
        &self.tree.text[self.span()]
    }

    pub fn bare_text(self) -> &'t str {
        &self.tree.text[self.bare_span()]
    }

    /// The whole text that it was parsed from.
    pub fn source(self) -> &'t str {
        self.tree.text
    }

    /// The enclosing form: [`Kind::Root`] for a top-level form, and nothing for the root.
    pub fn parent(self) -> Option<Form<'t>> {
        (self.index != 0).then(|| Form { tree: self.tree, index: self.node().parent })
    }

    /// This form, then each that encloses it, out to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Form<'t>> {
        std::iter::successors(Some(self), |form| form.parent())
    }

    /// The forms inside, without comments, discards, metadata or tag. `'x`, `@x` and their like have one.
    pub fn children(self) -> Children<'t> {
        self.parts(|role| role == Role::Child)
    }

    /// The children with the comments and discards between them.
    pub fn children_with_trivia(self) -> Children<'t> {
        self.parts(|role| matches!(role, Role::Child | Role::Trivia))
    }

    pub fn child(self, n: usize) -> Option<Form<'t>> {
        self.children().nth(n)
    }

    /// The children two at a time; an odd last one is left out.
    pub fn pairs(self) -> impl Iterator<Item = (Form<'t>, Form<'t>)> + Clone + use<'t> {
        let mut children = self.children();
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// Every form below this one in source order, metadata and tags included, comments and discarded forms not.
    pub fn descendants(self) -> impl Iterator<Item = Form<'t>> + Clone + use<'t> {
        let (tree, end, mut next) = (self.tree, self.node().after, self.index + 1);
        std::iter::from_fn(move || {
            while next < end {
                let form = Form { tree, index: next };
                next = if form.kind().is_trivia() { form.node().after } else { next + 1 };
                if !form.kind().is_trivia() && form.kind() != Kind::Meta {
                    return Some(form);
                }
            }
            None
        })
    }

    /// The value of each `^` in front of the form, in source order.
    pub fn meta(self) -> impl Iterator<Item = Form<'t>> + Clone + use<'t> {
        let bare_start = self.node().bare_start;
        self.parts(|_| true)
            .take_while(move |part| part.node().start < bare_start)
            .filter(|part| part.kind() == Kind::Meta)
            .filter_map(|meta| meta.child(0))
    }

    /// The metadata under a keyword such as `":doc"`. For the short `^:private`, that keyword itself.
    pub fn meta_value(self, key: &str) -> Option<Form<'t>> {
        self.meta().find_map(|meta| if meta.is_keyword(key) { Some(meta) } else { meta.get(key) })
    }

    /// A map's value under a keyword such as `":doc"`.
    pub fn get(self, key: &str) -> Option<Form<'t>> {
        if self.kind() != Kind::Map {
            return None;
        }
        self.pairs().find(|(k, _)| k.is_keyword(key)).map(|(_, value)| value)
    }

    /// The form after a keyword among a call's arguments, as in `(s/keys :req [...])`.
    pub fn option(self, key: &str) -> Option<Form<'t>> {
        self.children().skip_while(|form| !form.is_keyword(key)).nth(1)
    }

    /// The tag of a tagged literal, or the prefix of a namespaced map (a keyword, perhaps just `::`).
    pub fn tag(self) -> Option<Form<'t>> {
        self.parts(|role| role == Role::Tag).next()
    }

    /// A reader conditional's arms as feature (`"clj"`, `"default"`) and form.
    pub fn arms(self) -> impl Iterator<Item = (&'t str, Form<'t>)> + Clone + use<'t> {
        let count = if self.kind().is_conditional() { usize::MAX } else { 0 };
        self.pairs().take(count).map(|(feature, form)| (feature.bare_text().trim_start_matches(':'), form))
    }

    /// The children as a reader for `feature` (`"clj"`, `"cljs"`) sees them: conditionals chosen and spliced.
    pub fn children_for(self, feature: &str) -> Vec<Form<'t>> {
        let mut forms = Vec::new();
        self.children().for_each(|child| child.read_into(feature, &mut forms));
        forms
    }

    /// What a reader for `feature` makes of this form: itself, or for a conditional any number of forms.
    pub fn read_for(self, feature: &str) -> Vec<Form<'t>> {
        let mut forms = Vec::new();
        self.read_into(feature, &mut forms);
        forms
    }

    fn read_into(self, feature: &str, forms: &mut Vec<Form<'t>>) {
        if !self.kind().is_conditional() {
            return forms.push(self);
        }
        match self.arms().find(|(name, _)| *name == feature || *name == "default") {
            Some((_, arm)) if self.kind() == Kind::Conditional => arm.read_into(feature, forms),
            Some((_, arm)) => arm.children().for_each(|child| child.read_into(feature, forms)),
            None => {}
        }
    }

    pub fn symbol(self) -> Option<Name<'t>> {
        (self.kind() == Kind::Symbol).then(|| Name::parse(self.bare_text()))
    }

    /// A keyword's parts without its colons. For `::alias/name` the namespace is the alias.
    pub fn keyword(self) -> Option<Name<'t>> {
        (self.kind() == Kind::Keyword).then(|| Name::parse(self.bare_text().trim_start_matches(':')))
    }

    /// Whether it is a keyword written with `::`.
    pub fn is_auto_resolved(self) -> bool {
        self.kind() == Kind::Keyword && self.bare_text().starts_with("::")
    }

    /// Whether it is the symbol written `text`.
    pub fn is_symbol(self, text: &str) -> bool {
        self.kind() == Kind::Symbol && self.bare_text() == text
    }

    /// Whether it is the keyword written `text`, colon included.
    pub fn is_keyword(self, text: &str) -> bool {
        self.kind() == Kind::Keyword && self.bare_text() == text
    }

    /// The symbol that a list or `#(...)` starts with.
    pub fn head(self) -> Option<Name<'t>> {
        matches!(self.kind(), Kind::List | Kind::Fn).then(|| self.child(0)?.symbol())?
    }

    /// The name of [`Self::head`], if it may be the core's: see [`Name::in_core`].
    pub fn core_head(self) -> Option<&'t str> {
        self.head()?.in_core()
    }

    /// The `x` of `'x` or `(quote x)`.
    pub fn quoted(self) -> Option<Form<'t>> {
        match self.kind() {
            Kind::Quote => self.child(0),
            Kind::List if self.child(0)?.is_symbol("quote") => self.child(1),
            _ => None,
        }
    }

    /// A string's value. Nothing for another kind, or when the reader would reject an escape.
    pub fn string(self) -> Option<Cow<'t, str>> {
        (self.kind() == Kind::String).then(|| literal::string(self.bare_text()))?
    }

    /// A character's value. Nothing for another kind, or when the reader would reject it.
    pub fn char(self) -> Option<char> {
        (self.kind() == Kind::Char).then(|| literal::char(self.bare_text()))?
    }
}

impl PartialEq for Form<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.index == other.index
    }
}

impl Eq for Form<'_> {}

impl fmt::Debug for Form<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}@{:?} {}", self.kind(), self.span(), self.text())
    }
}

/// The forms directly inside a form. Cloning it is free.
#[derive(Clone)]
pub struct Children<'t> {
    tree: &'t Tree<'t>,
    next: u32,
    end: u32,
    keep: fn(Role) -> bool,
}

impl<'t> Iterator for Children<'t> {
    type Item = Form<'t>;

    fn next(&mut self) -> Option<Form<'t>> {
        while self.next < self.end {
            let form = Form { tree: self.tree, index: self.next };
            self.next = form.node().after;
            if (self.keep)(form.node().role) {
                return Some(form);
            }
        }
        None
    }
}
