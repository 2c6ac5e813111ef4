//! The symbols of one file that may name vars, on any of its platforms. No other file is read for that.

mod mentions;
mod target;
#[cfg(test)]
mod tests;

pub use crate::model::standard::{is_core, is_special};
pub use mentions::{Meant, Mention, mentions};
pub use target::{Context, Target};

use crate::model::{Alone, Platform, World};
use crate::node::{Kind, Node};
use crate::resolve::{self, Event, Locals, Meaning, Observer, Reach, Scene, Store, Walk};
use pillion_syntax::form::{Form, Name, Tree};
use std::collections::BTreeSet;
use std::ops::Range;

/// One symbol that is not a local.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use<'t> {
    pub name: Name<'t>,
    pub role: Role<'t>,
    /// The offset just past the symbol.
    pub end: usize,
}

impl Use<'_> {
    /// The bytes of the name alone, without namespace or metadata.
    pub fn name_span(&self) -> Range<usize> {
        self.end - self.name.name.len()..self.end
    }
}

/// How a symbol is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role<'t> {
    /// Evaluated, or called as a macro.
    Code,
    /// `#'x`, or a name in `binding` or `with-redefs`, which no local shadows.
    Var,
    /// Inside a syntax quote, which resolves it and which no local shadows.
    Template,
    /// Inside a plain quote, and written with a namespace. No alias applies to it.
    Quoted,
    /// The name in a `def...` or `declare` form, or in a protocol's signature.
    Definition,
    /// The name of a method in `reify`, `defrecord`, `extend-type` and the like, under this protocol or interface.
    /// In `extend` it is a keyword.
    Method(Name<'t>),
    /// A name of the core's, whatever the namespace defines further down.
    Core,
    /// The second name in `(ns-resolve 'namespace 'name)`, with the first.
    Sought(Name<'t>),
}

/// The uses in source order, from every arm of reader conditionals. `ns` forms are left to the outline.
pub fn uses<'t>(tree: &'t Tree, world: &dyn World) -> Vec<Use<'t>> {
    let mut found = Vec::new();
    walk(tree, world, |found_use, _| found.push(found_use));
    found.sort_by_key(|found_use| found_use.end);
    found.dedup();
    found
}

/// [`uses`], with other files' macros taken at their names.
pub fn uses_alone<'t>(tree: &'t Tree) -> Vec<Use<'t>> {
    uses(tree, &Alone)
}

/// Gives each use with the locals in scope there. One may come more than once.
pub fn walk<'t>(tree: &'t Tree, world: &dyn World, visit: impl FnMut(Use<'t>, &Locals)) {
    on_each_platform(tree, world, &mut Collector { text: tree.text(), visit });
}

fn on_each_platform(tree: &Tree, world: &dyn World, observer: &mut impl for<'a> Observer<'a>) {
    for feature in features(tree) {
        let platform = match feature {
            "cljs" | "org.babashka/nbb" => Platform::JavaScript,
            "bb" => Platform::Babashka,
            _ => Platform::Jvm,
        };
        Walk { tree, platform, feature, reach: Reach::Everything, world }.run(&Store::default(), observer);
    }
}

/// In ClojureScript `Table.` and `options.size` start with a name of their own, and so does `Box/new` anywhere.
fn stem<'s>(symbol: &'s str, platform: Platform, meaning: &Meaning) -> Option<&'s str> {
    let Name { namespace, name } = Name::parse(symbol);
    let is_class = |qualifier: &&str| qualifier.rsplit('.').next().is_some_and(|it| it.starts_with(char::is_uppercase));
    match meaning {
        Meaning::Var(_) | Meaning::Local(_) | Meaning::Special => None,
        _ if let Some(class) = namespace.filter(is_class) => Some(class),
        _ if platform != Platform::JavaScript || namespace == Some("js") => None,
        _ => name.find('.').filter(|dot| *dot > 0).map(|dot| &symbol[..symbol.len() - name.len() + dot]),
    }
}

/// The platforms for which the file may read differently.
fn features<'t>(tree: &'t Tree) -> BTreeSet<&'t str> {
    /// No real file comes near this, and each one costs a walk.
    const MOST: usize = 8;
    let mut features = BTreeSet::new();
    if tree.text().contains("#?") {
        for (feature, _) in tree.root().descendants().flat_map(Form::arms) {
            features.extend((features.len() < MOST).then_some(feature));
        }
    }
    let is_cljs = tree.readers() == pillion_syntax::reader::Readers::Cljs;
    if features.is_empty() { BTreeSet::from([if is_cljs { "cljs" } else { "clj" }]) } else { features }
}

struct Collector<'t, F> {
    text: &'t str,
    visit: F,
}

impl<F> Collector<'_, F> {
    fn quoted(&self, node: &Node) -> Option<Range<usize>> {
        node.quoted().filter(|it| it.kind == Kind::Symbol)?.span()
    }
}

impl<'a, 't, F: FnMut(Use<'t>, &Locals)> Observer<'a> for Collector<'t, F> {
    fn see(&mut self, scene: &Scene<'a>, event: &Event<'a, '_>) {
        if let Event::Call { list, callee, .. } = event
            && let (Some("ns-resolve"), [_, namespace, .., name]) = (callee.in_core(), list.items)
            && let Some((namespace, name)) = self.quoted(namespace).zip(self.quoted(name))
        {
            let (role, end) = (Role::Sought(Name::parse(&self.text[namespace])), name.end);
            (self.visit)(Use { name: Name::parse(&self.text[name]), role, end }, &scene.locals);
        }
        let Event::Symbol { node, role, meaning } = event else { return };
        let Some(mut span) = node.span().filter(|_| !matches!(meaning, Meaning::Local(_))) else { return };
        if let Some(stem) = stem(node.text, scene.platform, meaning).filter(|_| *role != resolve::Role::Quoted) {
            span.end = span.start + stem.len();
            if scene.locals.contains(stem) {
                return;
            }
        }
        let role = match *role {
            resolve::Role::Referred | resolve::Role::Imported => return,
            resolve::Role::Var => Role::Var,
            resolve::Role::Template => Role::Template,
            resolve::Role::Quoted => Role::Quoted,
            resolve::Role::Definition => Role::Definition,
            // The owner is a piece of the same text, unless a macro made it.
            resolve::Role::Method(owner) => match self.text.substr_range(owner) {
                Some(range) => Role::Method(Name::parse(&self.text[range])),
                None => return,
            },
            _ if meaning.in_core().is_some() && scene.has_only_known_refers() && node.name().namespace.is_none() => {
                Role::Core
            }
            _ => Role::Code,
        };
        let name = Name::parse(self.text[span.clone()].trim_start_matches(':'));
        (self.visit)(Use { name, role, end: span.end }, &scene.locals);
    }
}
