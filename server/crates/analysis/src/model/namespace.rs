//! A namespace as loading its file leaves it.

use super::{Arities, Class};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

type Names<T> = FxHashMap<Box<str>, T>;

#[derive(Clone, Debug, Default)]
pub struct Namespace {
    pub name: String,
    pub vars: Names<Var>,
    /// The classes that it defines, by their short names.
    pub types: Names<Arc<Class>>,
    /// What loading it loads.
    pub requires: Vec<Box<str>>,
    pub(crate) aliases: Names<Link>,
    /// ClojureScript has aliases and refers for macros apart from the others.
    pub(crate) macro_aliases: Names<Box<str>>,
    /// By the name that it has here: the namespace and the var's own name.
    pub(crate) refers: Names<(Link, Box<str>)>,
    /// Each namespace that is referred whole, with the names that are left out.
    pub(crate) refers_all: Vec<(Box<str>, Vec<Box<str>>)>,
    pub(crate) core_excluded: Vec<Box<str>>,
    /// `(:refer-clojure :only ...)` leaves just the refers.
    pub(crate) lacks_core: bool,
    pub(crate) imports: Names<Box<str>>,
    /// By a var's name: the full name of the var that it re-exports.
    pub originals: Names<Box<str>>,
    /// The heads that it teaches `is`.
    pub(crate) assertions: Vec<Box<str>>,
    /// It may have any var besides these, as after `intern`, `eval` or `load`.
    pub has_unknown_vars: bool,
    /// It may have any alias, refer or import besides these.
    pub(crate) has_unknown_links: bool,
    /// What macros of unknown shape were given. They may have defined any name that has one of these in it.
    pub(crate) stems: Vec<Box<str>>,
    /// It was read from a version of its library that may not be the one in use.
    pub is_doubtful: bool,
    /// The text of its file, which is kept if it has macros.
    pub(crate) text: Option<Arc<str>>,
}

/// Where an alias or a referred name leads.
#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    Namespace(Box<str>),
    /// To the namespace's macros for ClojureScript.
    Macros(Box<str>),
    /// To a JavaScript module.
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var {
    pub arities: Arities,
    pub is_macro: bool,
    pub is_private: bool,
    pub is_dynamic: bool,
    /// ClojureScript puts its value in a `case` test.
    pub is_const: bool,
    /// It is only declared so far.
    pub is_declared: bool,
    /// It may be a macro or a function: it was made by a macro of unknown shape, or from another var.
    pub is_opaque: bool,
    /// Calling it may add names to the caller's namespace.
    pub interns: bool,
    /// It is defined once and for sure: not under a condition, in a function or by `defonce`.
    pub is_settled: bool,
    pub in_comment: bool,
    /// One of Clojure's own that the older releases lack.
    pub is_recent: bool,
    /// The form that defines it, or the call of the macro that does.
    pub(crate) span: (u32, u32),
    /// Whether that form is its own `def`, `defn` or `defmacro`.
    pub(crate) has_source: bool,
}

impl Var {
    pub const PLAIN: Var = Var {
        arities: Arities::ANY,
        is_macro: false,
        is_private: false,
        is_dynamic: false,
        is_const: false,
        is_declared: false,
        is_opaque: false,
        interns: false,
        is_settled: false,
        in_comment: false,
        is_recent: false,
        span: (0, 0),
        has_source: false,
    };

    pub fn span(&self) -> Range<usize> {
        self.span.0 as usize..self.span.1 as usize
    }
}

impl Namespace {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// One whose file could not be read.
    pub fn unread(name: &str) -> Self {
        Self { is_doubtful: true, ..Self::new(name) }
    }

    /// The namespace that an alias stands for.
    pub fn aliased(&self, alias: &str) -> Option<&str> {
        match self.aliases.get(alias) {
            Some(Link::Namespace(name) | Link::Macros(name)) => Some(name),
            _ => self.macro_aliases.get(alias).map(|name| &**name),
        }
    }

    /// Whether it may have a var of this name that analysis did not see.
    pub(crate) fn may_define(&self, name: &str) -> bool {
        let has_stem = |stem: &str| name.contains(stem) || name.contains(&stem.to_lowercase());
        self.has_unknown_vars || self.is_doubtful || self.stems.iter().any(|stem| has_stem(stem))
    }

    /// The names whose users may be judged differently with `other` in its place. Nothing if all users may.
    pub fn changes(&self, other: &Namespace) -> Option<Vec<String>> {
        let frame = |it: &Namespace| (it.name.clone(), it.has_unknown_vars);
        if frame(self) != frame(other) {
            return None;
        }
        let signature = |it: &Namespace, name: &str| {
            let var = it.vars.get(name).filter(|var| !var.in_comment);
            // A macro may call anything in its file.
            var.map(|var| (Var { span: (0, 0), ..*var }, it.text.clone().filter(|_| var.is_macro)))
        };
        // A name that is only added breaks nothing.
        let vars = self.vars.keys().filter(|it| signature(self, it) != signature(other, it));
        let mut names = Vec::from_iter(vars.map(|name| name.to_string()));
        for name in self.types.keys().chain(other.types.keys()) {
            names.extend((self.types.get(name) != other.types.get(name)).then(|| name.to_string()));
        }
        names.extend(self.stems.iter().filter(|stem| !other.stems.contains(stem)).map(|stem| stem.to_string()));
        names.sort();
        names.dedup();
        Some(names)
    }
}
