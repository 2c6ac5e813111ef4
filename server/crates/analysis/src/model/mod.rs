//! What analysis knows of the code around a file, and the [`World`] that it asks for it.

mod arities;
mod class;
mod namespace;
mod signature;
pub mod standard;

pub use arities::Arities;
pub use class::{Class, Member, MemberKind};
pub use namespace::{Link, Namespace, Var};
pub use signature::{Signature, Signatures};
pub use standard::{customary_namespace, default_import, namespace as standard_namespace};

use pillion_syntax::form::Name;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Platform {
    Jvm,
    JavaScript,
    Babashka,
}

impl Platform {
    /// Its key in reader conditionals.
    pub fn feature(self) -> &'static str {
        match self {
            Self::Jvm => "clj",
            Self::JavaScript => "cljs",
            Self::Babashka => "bb",
        }
    }

    /// The endings of the files that `require` looks for, in its order.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Jvm => &["clj", "cljc"],
            Self::JavaScript => &["cljs", "cljc"],
            Self::Babashka => &["bb", "clj", "cljc"],
        }
    }

    pub fn core(self) -> &'static str {
        if self == Self::JavaScript { "cljs.core" } else { "clojure.core" }
    }

    /// Where its macros run.
    pub fn of_macros(self) -> Platform {
        if self == Self::JavaScript { Self::Jvm } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known<T> {
    Found(T),
    /// It surely does not exist.
    Missing,
    /// It was not found, but not every place could be looked in.
    Unseen,
}

impl<T> Known<T> {
    pub fn found(self) -> Option<T> {
        match self {
            Self::Found(found) => Some(found),
            _ => None,
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Known<U> {
        match self {
            Self::Found(found) => Known::Found(change(found)),
            Self::Missing => Known::Missing,
            Self::Unseen => Known::Unseen,
        }
    }
}

/// All that one file can load. The defaults are those of a file of which nothing else is known.
pub trait World {
    fn namespace(&self, _name: &str, _platform: Platform) -> Known<Arc<Namespace>> {
        Known::Unseen
    }

    /// A compiled class, by a name such as `java.util.Map$Entry`.
    fn class(&self, _name: &str) -> Known<Arc<Class>> {
        Known::Unseen
    }

    /// The macro that the project's settings say this one is written like.
    fn likeness(&self, _namespace: &str, _name: &str) -> Option<Name<'_>> {
        None
    }

    /// The requires that lead from `required` back to `name`, both included, if there are such.
    fn way_back(&self, _required: &str, _name: &str, _platform: Platform) -> Option<Vec<String>> {
        None
    }

    /// The namespaces that other files give this alias, the likeliest first. It is asked only to word a fix.
    fn namespaces_called(&self, _alias: &str) -> Vec<String> {
        Vec::new()
    }

    /// The namespaces whose names are near this one. It is asked only to word a fix.
    fn namespaces_near(&self, _name: &str) -> Vec<String> {
        Vec::new()
    }
}

/// The world of a text that stands alone.
pub struct Alone;

impl World for Alone {}
