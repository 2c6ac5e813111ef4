//! Decides whether a use names one given var.

use super::{Role, is_core};
use crate::munge;
use crate::outline::{Namespace, Require};
use pillion_syntax::form::Name;

/// A var whose uses are wanted.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    /// The protocol that it is a method of. Its implementations then count as uses.
    pub protocol: Option<&'a str>,
}

/// A namespace, as far as it decides what a symbol in it means.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub namespace: &'a Namespace,
    /// Whether it has a var of the target's name itself, which hides one from the core or from `:refer :all`.
    pub has_namesake: bool,
}

impl Target<'_> {
    pub fn is_meant_by(&self, symbol: Name, role: Role, context: Context) -> bool {
        let Name { namespace: qualifier, name } = symbol;
        match role {
            Role::Code | Role::Var | Role::Template => self.is_named(symbol, context),
            Role::Core => is_core(self.namespace) && self.is_named(symbol, Context { has_namesake: false, ..context }),
            Role::Sought(namespace) => symbol == Name::parse(self.name) && namespace == Name::parse(self.namespace),
            Role::Quoted => name == self.name && qualifier == Some(self.namespace),
            Role::Definition => name == self.name && context.namespace.name == self.namespace,
            Role::Method(owner) => {
                name == self.name
                    && self.protocol.is_some_and(|protocol| {
                        let interface = self.class(protocol);
                        let is_imported = owner.name == protocol && context.namespace.imports.contains(&interface);
                        let protocol = Target { name: protocol, protocol: None, ..*self };
                        is_imported || owner.name == interface || protocol.is_named(owner, context)
                    })
            }
        }
    }

    /// The full name of the class that a protocol, record or type called `name` makes in the target's namespace.
    pub fn class(&self, name: &str) -> String {
        format!("{}.{name}", munge::package_of(self.namespace))
    }

    /// Whether `require` is of the target's namespace.
    pub fn is_from(&self, require: &Require) -> bool {
        self.is_in(&require.namespace)
    }

    fn is_in(&self, namespace: &str) -> bool {
        namespace == self.namespace || (is_core(namespace) && is_core(self.namespace))
    }

    fn is_named(&self, symbol: Name, Context { namespace, has_namesake }: Context) -> bool {
        if let Some(qualifier) = symbol.namespace {
            let mut aliased = namespace.aliased(qualifier).peekable();
            return symbol.name == self.name
                && match aliased.peek() {
                    Some(_) => aliased.any(|require| self.is_from(require)),
                    None => self.is_in(qualifier),
                };
        }
        if symbol.name == self.name && namespace.name == self.namespace {
            return true;
        }
        let requires = || namespace.requires.iter().chain(&namespace.core);
        let mut referred = requires().filter_map(|require| Some((require, require.refers(symbol.name)?))).peekable();
        if referred.peek().is_some() {
            return referred.any(|(require, name)| self.is_from(require) && name == self.name);
        }
        symbol.name == self.name
            && !has_namesake
            && ((is_core(self.namespace) && namespace.core.is_none())
                || requires().any(|require| self.is_from(require) && require.may_refer(symbol.name)))
    }
}
