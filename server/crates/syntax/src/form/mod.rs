//! The syntax tree: a [`Tree`] holds one parse, and a [`Form`] is a cheap handle on a place in it.
//!
//! Text that does not read has a tree too, and [`Tree::verdict`] says why it does not.
//! No tree is deeper than [`MAX_DEPTH`], so a walk over forms may recurse.

mod build;
mod kind;
mod nodes;
mod parse;
mod print;
mod recover;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

pub use kind::Kind;
use nodes::Nodes;
pub use parse::{MAX_DEPTH, ParseError};
pub use recover::parse_and_discard;

use crate::literal;
pub use crate::literal::Name;
use crate::reader::{Readers, Verdict};

/// One parse of a text.
pub struct Tree<'t> {
    text: &'t str,
    nodes: Nodes,
    readers: Readers,
    verdict: Verdict,
    error: Option<usize>,
}

impl<'t> Tree<'t> {
    pub fn text(&self) -> &'t str {
        self.text
    }

    pub fn root(&self) -> Form<'_> {
        Form { tree: self, index: nodes::ROOT }
    }

    /// The top-level forms.
    pub fn forms(&self) -> Children<'_> {
        self.root().children()
    }

    /// Those that it was parsed for.
    pub fn readers(&self) -> Readers {
        self.readers
    }

    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// The offset of the first fault that leaves the tree's shape a guess, as `(a]` and `(a ')` do and `{:a}` and
    /// `1abc` do not. Such a tree is fit for looking things up, and not for editing.
    pub fn error(&self) -> Option<usize> {
        self.error
    }

    pub fn detach(self) -> Detached {
        let Tree { text: _, nodes, readers, verdict, error } = self;
        Detached(Tree { text: "", nodes, readers, verdict, error })
    }

    /// The form that starts at `offset`, with or without its metadata. Discarded forms are not found.
    pub fn form_at(&self, offset: usize) -> Option<Form<'_>> {
        let latest = Form { tree: self, index: self.nodes.latest_at(offset) };
        let starts_there = |form: &Form| form.span().start == offset || form.bare_span().start == offset;
        let form =
            latest.ancestors().find(|form| starts_there(form) && !matches!(form.kind(), Kind::Meta | Kind::Root));
        form.filter(|form| !form.ancestors().any(|around| around.kind().is_trivia()))
    }
}

/// A tree that does not borrow its text, so that the two can be handed on together.
pub struct Detached(Tree<'static>);

impl Detached {
    /// `text` must be the one that was parsed.
    pub fn attach(self, text: &str) -> Tree<'_> {
        assert_eq!(self.0.root().span().end, text.len(), "a tree goes with its own text");
        Tree { text, ..self.0 }
    }
}

impl fmt::Debug for Detached {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Detached")
    }
}

impl fmt::Debug for Tree<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.forms()).finish()
    }
}

/// A form in a [`Tree`]. Two are equal when they are the same place in the same tree.
#[derive(Clone, Copy)]
pub struct Form<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

impl<'t> Form<'t> {
    #[inline]
    fn parts(self, keep: Keep) -> Children<'t> {
        let nodes = &self.tree.nodes;
        Children { tree: self.tree, next: nodes.first_part(self.index), end: nodes.after(self.index), keep }
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.tree.nodes.kind(self.index)
    }

    /// Its bytes, metadata included.
    #[inline]
    pub fn span(self) -> Range<usize> {
        self.tree.nodes.start(self.index)..self.tree.nodes.end(self.index)
    }

    /// Its bytes without the metadata in front.
    #[inline]
    pub fn bare_span(self) -> Range<usize> {
        self.tree.nodes.bare_start(self.index)..self.tree.nodes.end(self.index)
    }

    /// A measure that costs nothing: one for each token in it, and two for each collection or prefix.
    pub fn size(self) -> usize {
        (self.tree.nodes.after(self.index) - self.index) as usize
    }

    #[inline]
    pub fn text(self) -> &'t str {
        &self.tree.text[self.span()]
    }

    #[inline]
    pub fn bare_text(self) -> &'t str {
        &self.tree.text[self.bare_span()]
    }

    /// The whole text that it was parsed from.
    pub fn source(self) -> &'t str {
        self.tree.text
    }

    /// The enclosing form: [`Kind::Root`] for a top-level form, and nothing for the root.
    pub fn parent(self) -> Option<Form<'t>> {
        (self.index != nodes::ROOT).then(|| Form { tree: self.tree, index: self.tree.nodes.parent(self.index) })
    }

    /// This form, then each that encloses it, out to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Form<'t>> {
        std::iter::successors(Some(self), |form| form.parent())
    }

    /// The forms inside, without comments, discards, metadata or tag. `'x`, `@x` and their like have one.
    #[inline]
    pub fn children(self) -> Children<'t> {
        self.parts(Keep::Children)
    }

    /// The children with the comments and discards between them.
    pub fn children_with_trivia(self) -> Children<'t> {
        self.parts(Keep::WithTrivia)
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
        self.below(false).filter(|form| !form.kind().is_trivia())
    }

    /// [`Self::descendants`] with the comments, the discards and what is in those: all that a reader reads.
    pub fn descendants_with_trivia(self) -> impl Iterator<Item = Form<'t>> + Clone + use<'t> {
        self.below(true)
    }

    fn below(self, enters_trivia: bool) -> impl Iterator<Item = Form<'t>> + Clone + use<'t> {
        let Children { tree, mut next, end, .. } = self.parts(Keep::All);
        let nodes = std::iter::from_fn(move || {
            let form = (next < end).then_some(Form { tree, index: next })?;
            let enters = enters_trivia || !form.kind().is_trivia();
            next = if enters { tree.nodes.first_part(next) } else { tree.nodes.after(next) };
            Some(form)
        });
        nodes.filter(|form| form.kind() != Kind::Meta)
    }

    /// The value of each `^` in front of the form, in source order.
    pub fn meta(self) -> impl Iterator<Item = Form<'t>> + Clone + use<'t> {
        let bare_start = self.bare_span().start;
        self.parts(Keep::All)
            .take_while(move |part| part.span().start < bare_start)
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
        let has_tag = matches!(self.kind(), Kind::Tagged | Kind::NamespacedMap);
        has_tag.then(|| self.parts(Keep::All).find(|part| self.tree.nodes.is_tag(part.index)))?
    }

    /// A reader conditional's arms as feature (`"clj"`, `"default"`) and form.
    pub fn arms(self) -> impl Iterator<Item = (&'t str, Form<'t>)> + Clone + use<'t> {
        let count = if self.kind().is_conditional() { usize::MAX } else { 0 };
        self.pairs().take(count).map(|(feature, form)| (feature.bare_text().trim_start_matches(':'), form))
    }

    /// The children as a reader for `feature` (`"clj"`, `"cljs"`) sees them: conditionals chosen and spliced.
    pub fn children_for(self, feature: &str) -> Vec<Form<'t>> {
        let mut forms = Vec::new();
        self.each_child_for(feature, |form| forms.push(form));
        forms
    }

    /// Hands `take` each of [`Self::children_for`], and keeps none.
    pub fn each_child_for(self, feature: &str, mut take: impl FnMut(Form<'t>)) {
        let mut discards = 0;
        self.children_with_trivia().for_each(|child| child.read_into(feature, &mut discards, &mut take));
    }

    /// What a reader for `feature` makes of this form: itself, or for a conditional any number of forms.
    pub fn read_for(self, feature: &str) -> Vec<Form<'t>> {
        let mut forms = Vec::new();
        self.read_into(feature, &mut 0, &mut |form| forms.push(form));
        forms
    }

    /// `discards` counts each `#_` that has had no form yet: one before a conditional that gives none takes the next.
    fn read_into(self, feature: &str, discards: &mut usize, take: &mut impl FnMut(Form<'t>)) {
        let is_taken = |name: &str| name == feature || name == "default" || (feature, name) == ("bb", "clj");
        let chosen = || self.arms().find(|(name, _)| is_taken(name)).map(|(_, arm)| arm);
        let unpacked = match self.kind() {
            Kind::Comment => return,
            Kind::Conditional => return chosen().into_iter().for_each(|arm| arm.read_into(feature, discards, take)),
            Kind::SplicingConditional => chosen(),
            Kind::Discard => {
                *discards += 1;
                Some(self)
            }
            _ if *discards > 0 => return *discards -= 1,
            _ => return take(self),
        };
        unpacked.into_iter().flat_map(Form::children_with_trivia).for_each(|it| it.read_into(feature, discards, take));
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
    keep: Keep,
}

#[derive(Clone, Copy)]
enum Keep {
    Children,
    WithTrivia,
    All,
}

impl<'t> Iterator for Children<'t> {
    type Item = Form<'t>;

    #[inline]
    fn next(&mut self) -> Option<Form<'t>> {
        while self.next < self.end {
            let (form, nodes) = (Form { tree: self.tree, index: self.next }, &self.tree.nodes);
            self.next = nodes.after(form.index);
            let is_kept = match self.keep {
                Keep::All => true,
                _ if form.kind() == Kind::Meta || nodes.is_tag(form.index) => false,
                Keep::WithTrivia => true,
                Keep::Children => !form.kind().is_trivia(),
            };
            if is_kept {
                return Some(form);
            }
        }
        None
    }
}
