//! What the resolver tells whoever watches it walk a file.

use super::Scene;
use crate::model::{Arities, Class, Var};
use crate::node::Node;

pub trait Observer<'a> {
    fn see(&mut self, scene: &Scene<'a>, event: &Event<'a, '_>);
}

pub enum Event<'a, 'e> {
    /// A symbol that is looked up.
    Symbol { node: &'e Node<'a>, role: Role<'a>, meaning: Meaning<'a> },
    /// A keyword or map prefix that is written with `::alias`, and the namespace that this stands for.
    Alias { at: usize, alias: &'a str, namespace: Option<&'e str> },
    /// A list that is evaluated. `callee` is [`Meaning::Host`] if its head is no symbol.
    Call { list: &'e Node<'a>, callee: Meaning<'a>, place: Place },
    /// Any other form whose value nothing takes. `is_direct` unless it ends a form of which that is so.
    Discarded { node: &'e Node<'a>, is_direct: bool },
    /// A var gets its value. `form` is the list that gives it.
    Defined { form: &'e Node<'a>, name: &'e Node<'a>, var: Var, earlier: Option<Var> },
    /// One parameter vector of a function, and its body.
    Arity { parameters: &'e Node<'a>, body: &'e [Node<'a>] },
    /// A method in `reify`, `extend-type` and their like. `owners` are what it may belong to, if all are known.
    Method { name: &'e Node<'a>, takes: Arities, owners: Option<&'e [&'a Class]>, is_inline: bool },
    /// A library that is required, or only given an alias.
    Required { node: &'e Node<'a>, namespace: &'a str, options: &'e [Node<'a>], loads: bool, is_for_macros: bool },
    /// A local's scope ends.
    Unbound(Local<'a>),
    /// A special form or a macro of the core that the compiler would refuse.
    Malformed { node: &'e Node<'a>, fault: &'e str },
    /// A macro gives one of two expansions. What is seen after `First` and after `Second`, up to `Joined`, is theirs.
    Fork(Fork),
    /// The end of a top-level form.
    Finished,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fork {
    First,
    Second,
    Joined,
}

/// How a symbol is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role<'a> {
    Value,
    /// At the head of a list.
    Head,
    /// `#'x`, or a name in `binding` or `with-redefs`, which no local shadows.
    Var,
    /// Where only a class will do, or in ClojureScript a type.
    Class,
    /// A type hint, and whether the compiler looks at it even if nothing is called on the value.
    Hint {
        is_checked: bool,
    },
    /// A name in `:refer` or `:only`.
    Referred,
    /// A class in `:import`.
    Imported,
    /// Inside a syntax quote, which no local shadows.
    Template,
    /// Inside a plain quote, and written with a namespace. It is not looked up.
    Quoted,
    /// The name in a `def...` or `declare` form, or in a protocol's signature.
    Definition,
    /// The name of a method under this protocol or interface. In `extend` it is a keyword.
    Method(&'a str),
}

/// Where a form's value goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Value,
    /// Nowhere.
    Statement,
    /// Out of the function or loop.
    Tail,
}

#[derive(Clone, Copy, Debug)]
pub enum Meaning<'a> {
    Local(Local<'a>),
    Var(Named<'a>),
    /// With its members, if those could be read.
    Class(&'a str, Option<&'a Class>),
    /// `Class/member`, `Class/.method`, `Class/new` or `Class.`, whose member is `new`.
    Member(&'a Class, &'a str),
    Special,
    /// Something of the host that is no macro and cannot be checked: `js/x`, `.method`.
    Host,
    /// It may be anything, a macro too. With the namespace that it would be in, if that is known.
    Unknown(Option<&'a str>),
    Missing(Missing<'a>),
}

#[derive(Clone, Copy, Debug)]
pub enum Missing<'a> {
    /// A bare name.
    Name,
    /// What stands before the slash.
    Qualifier(&'a str),
    /// A var in this namespace.
    Var(&'a str, &'a str),
    /// A class of this name, short or full.
    Class(&'a str),
}

/// A var and its full name.
#[derive(Clone, Copy, Debug)]
pub struct Named<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub var: Var,
    pub(crate) home: Home<'a>,
}

/// The namespace that has a var's source.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Home<'a> {
    /// The one being walked.
    Here,
    Other(&'a crate::model::Namespace),
}

#[derive(Clone, Copy, Debug)]
pub struct Local<'a> {
    pub name: &'a str,
    /// Where it is bound, which tells it from its namesakes. Nothing for one that a macro made.
    pub at: Option<usize>,
    /// The list that binds it, and so limits its scope.
    pub binder: Option<(usize, usize)>,
    pub arities: Arities,
    pub is_used: bool,
    /// It is there whether or not it is needed, as a field or a method's parameter is.
    pub is_given: bool,
}

impl<'a> Meaning<'a> {
    /// Its name, if it is a var of the core.
    pub fn in_core(&self) -> Option<&'a str> {
        match self {
            Self::Var(named) if crate::model::standard::is_core(named.namespace) => Some(named.name),
            _ => None,
        }
    }

    /// Its name, if it is a var of clojure.test or cljs.test.
    pub fn in_test(&self) -> Option<&'a str> {
        match self {
            Self::Var(named) if matches!(named.namespace, "clojure.test" | "cljs.test") => Some(named.name),
            _ => None,
        }
    }
}
