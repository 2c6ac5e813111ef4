//! Calls of vars: a macro's is walked as what it expands to, as far as its source shows that.

use super::{Certainty, Event, Fork, Meaning, Named, Place, Reach, Walker};
use crate::macros;
use crate::model::standard::is_core;
use crate::node::{Kind, Node};
use pillion_syntax::form::Name;

/// The places in the file that have been walked. It is kept only for [`Reach::Everything`].
pub(super) struct Seen(Vec<u64>);

impl Seen {
    pub fn new(reach: Reach, length: usize) -> Self {
        Self(vec![0; if reach == Reach::Everything { length / 32 + 1 } else { 0 }])
    }

    /// A step of `->` is a list at the place of its symbol, so lists have bits of their own.
    fn bit(node: &Node) -> Option<(usize, u64)> {
        let index = node.at()? * 2 + usize::from(node.kind == Kind::List);
        Some((index / 64, 1 << (index % 64)))
    }

    pub fn note(&mut self, node: &Node) {
        if let Some((word, bit)) = Self::bit(node).filter(|_| !self.0.is_empty()) {
            self.0[word] |= bit;
        }
    }

    pub fn note_all(&mut self, node: &Node) {
        if !self.0.is_empty() {
            self.note(node);
            node.items.iter().for_each(|item| self.note_all(item));
        }
    }

    pub fn has(&self, node: &Node) -> bool {
        Self::bit(node).is_some_and(|(word, bit)| self.0.get(word).is_some_and(|word| word & bit != 0))
    }
}

impl<'a> Walker<'a, '_> {
    /// Whether to walk `node`, which is then noted as seen.
    pub(super) fn enter(&mut self, node: &Node<'a>) -> bool {
        let is_new = !self.is_sweeping || !self.seen.has(node);
        self.seen.note(node);
        is_new
    }

    /// Runs `walk` over what has not been seen yet, if everything is wanted.
    pub(super) fn sweep(&mut self, walk: impl FnOnce(&mut Self)) {
        if self.reach == Reach::Everything {
            let outer = std::mem::replace(&mut self.is_sweeping, true);
            walk(self);
            self.is_sweeping = outer;
        }
    }

    pub(super) fn call_var(&mut self, list: &Node<'a>, named: Named<'a>, place: Place) {
        if named.var.is_opaque && self.configured_form(named.namespace, named.name, list, place) {
            return;
        }
        let named = self.behind(named);
        if self.known_form(named.namespace, named.name, list, place) {
            return;
        }
        let Named { var, .. } = named;
        if var.interns && !self.scene.mood.in_function {
            self.open(!var.is_macro);
        }
        if !var.is_macro && !var.is_opaque {
            // As in `(run! make-function! names)`.
            if self.scene.around.len() == 1 && self.calls_an_interner(list.items) {
                self.open(true);
            }
            return self.arguments(list);
        }
        if is_core(named.namespace) {
            return self.anywhere(&list.items[1..]);
        }
        if self.configured_form(named.namespace, named.name, list, place) || self.may_skip_macro(list) {
            return;
        }
        let can_expand = !var.is_opaque && !self.is_sweeping && self.fuel > 0;
        let Some(expansion) = can_expand.then(|| macros::expand(&self.scene, named, list, &mut self.fuel)).flatten()
        else {
            return self.guess(list);
        };
        self.is_lenient = false;
        self.code(&expansion, place);
        self.sweep(|walker| walker.guess(list));
    }

    /// What a macro inside a function defines is not there until that runs.
    fn may_skip_macro(&self, list: &Node<'a>) -> bool {
        self.scene.mood.in_function && self.may_skip(list) && !list.items[0].name().name.starts_with("def")
    }

    /// A call of something in a library that is not at hand.
    pub(super) fn call_unknown(&mut self, list: &Node<'a>, namespace: Option<&str>, place: Place) {
        let name = list.items[0].name().name;
        if !namespace.is_some_and(|namespace| self.configured_form(namespace, name, list, place)) {
            self.guess(list);
        }
    }

    fn known_form(&mut self, namespace: &str, name: &str, list: &Node<'a>, place: Place) -> bool {
        match namespace {
            "clojure.core" | "cljs.core" => self.core_form(name, list, place),
            "clojure.test" | "cljs.test" => self.test_form(name, list),
            _ => false,
        }
    }

    /// Walks the call as the project's `:lint-as` says. That is only ever roughly true.
    fn configured_form(&mut self, namespace: &str, name: &str, list: &Node<'a>, place: Place) -> bool {
        let world = self.scene.shelf.world;
        let Some(Name { namespace: Some(namespace), name }) = world.likeness(namespace, name) else { return false };
        let mut is_known = true;
        self.is_lenient = true;
        self.scoped(|walker| {
            walker.scene.mood.target = super::Target::Unknown;
            match (is_core(namespace), name) {
                (true, "do") => walker.values(&list.items[1..]),
                (true, "def") | (_, "def-catch-all") => walker.guess_definition(list),
                _ => {
                    is_known = walker.known_form(
                        namespace,
                        name,
                        list,
                        if place == Place::Tail { place } else { Place::Value },
                    )
                }
            }
        });
        is_known
    }

    /// Walks what a macro computes in a way that could not be followed.
    pub(super) fn computed(&mut self, unknown: &Node<'a>) {
        if !self.scene.mood.in_function {
            self.may_define_from_call(false);
        }
        self.scoped(|walker| {
            walker.doubt(Certainty::Likely);
            unknown.items.iter().for_each(|part| walker.escaped(part, 0));
        });
    }

    /// Of what went into such a computation, the macro's `body` and the code that it has built are still code.
    fn escaped(&mut self, node: &Node<'a>, depth: usize) {
        let is_built = |head: &str| matches!(head, "do" | "try" | "if") || head.starts_with("clojure.core/");
        self.fuel = self.fuel.saturating_sub(1);
        if node.is_body || (node.at().is_none() && node.head().is_some_and(is_built)) {
            self.code(node, Place::Value);
        } else if node.at().is_none() && depth < 8 && self.fuel > 0 {
            node.items.iter().for_each(|item| self.escaped(item, depth + 1));
        }
    }

    /// Runs `walk` on each of the two forms that a macro may give.
    pub(super) fn either(&mut self, either: &Node<'a>, walk: impl Fn(&mut Self, &Node<'a>)) {
        for (fork, expansion) in [Fork::First, Fork::Second].into_iter().zip(either.items) {
            self.tell(Event::Fork(fork));
            if self.fuel > 0 {
                walk(self, expansion);
            }
        }
        self.tell(Event::Fork(Fork::Joined));
    }

    /// The macro that `named` re-exports, or else itself.
    fn behind(&self, named: Named<'a>) -> Named<'a> {
        let step = |named: &Named<'a>| {
            let original = self.scene.home(named.home).originals.get(named.name).filter(|_| named.var.is_opaque)?;
            let Name { namespace, name } = Name::parse(self.scene.shelf.keep(original));
            match self.scene.var(namespace?, self.scene.platform, name) {
                Meaning::Var(original) => Some(original),
                _ => None,
            }
        };
        std::iter::successors(Some(named), step).take(4).last().unwrap_or(named)
    }
}
