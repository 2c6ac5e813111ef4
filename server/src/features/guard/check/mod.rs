//! Checks code and prints it afresh. Pure: what it needs of the REPL comes in as [`Names`].
//!
//! Any value may be held and passed around, but only what the checker has seen written out is ever called. In what it
//! gives back every var has its full name and every local a new one, so no name can mean more than it was taken for.

mod bindings;
mod calls;
mod interrupts;
mod macros;
#[cfg(test)]
mod tests;

use super::code::{Bracket, Code, MAX_DEPTH, Node, Shape, is_plain};
use super::known::{BLOCKED, KNOWN, Known, Macro, Role, SPECIAL_FORMS, Takes, among};
use super::names::{Holds, Names};
use super::refusal::{Refusal, Why};
use pillion_syntax::edn::Value;
use pillion_syntax::form::Name;
use std::collections::BTreeSet;

type Checked<T = Value> = Result<T, Refusal>;

/// What may be called.
#[derive(Clone, Copy)]
pub enum Allowed<'a> {
    PureReads,
    Listed(&'a BTreeSet<String>),
}

/// The forms to send in place of `code`.
pub fn check(code: &Code, names: &Names, allowed: Allowed) -> Checked<Vec<Value>> {
    if let Some(namespace) = &names.hidden {
        return Err(Refusal { at: 0, why: Why::Hidden(namespace.clone()) });
    }
    Checker { names, allowed, locals: Vec::new(), renamed: 0, depth: 0 }.expressions(&code.forms)
}

struct Checker<'a> {
    names: &'a Names,
    allowed: Allowed<'a>,
    /// The locals in scope, innermost last: the caller's name, and ours.
    locals: Vec<(String, Value)>,
    renamed: usize,
    depth: usize,
}

/// A var or special form that has been looked up.
struct Global<'a> {
    /// As the tables and the policy have it.
    key: &'a str,
    symbol: Value,
    holds: Holds,
}

impl<'a> Checker<'a> {
    fn expressions(&mut self, nodes: &[Node]) -> Checked<Vec<Value>> {
        nodes.iter().map(|node| self.expression(node)).collect()
    }

    /// A form whose value is data.
    fn expression(&mut self, node: &Node) -> Checked {
        match &node.shape {
            Shape::Symbol(name) => self.value_of(node, name),
            Shape::Regex(pattern) => Ok(call("re-pattern", [pattern.as_str().into()])),
            Shape::Literal(_) | Shape::AutoKeyword(..) => self.quoted(node),
            Shape::Collection(bracket, items) => self.deeper(node, |checker| match (bracket, &items[..]) {
                (Bracket::List, [head, arguments @ ..]) => checker.application(head, arguments),
                _ => Ok(bracket.around(checker.expressions(items)?)),
            }),
        }
    }

    /// A form that is not evaluated.
    fn quoted(&self, node: &Node) -> Checked {
        match &node.shape {
            Shape::Literal(value) => Ok(value.clone()),
            Shape::Symbol(name) => name_at(node, Value::symbol, name),
            Shape::Regex(_) => Err(node.refuse(Why::Syntax("a regex in quoted data"))),
            Shape::AutoKeyword(alias, name) => {
                let namespace = match alias {
                    Some(alias) => self.names.aliases.get(alias),
                    None => Some(&self.names.ns),
                };
                let namespace = namespace.ok_or_else(|| node.refuse(Why::Expected("an alias of this namespace")))?;
                name_at(node, Value::keyword, &format!("{namespace}/{name}"))
            }
            Shape::Collection(bracket, items) => {
                Ok(bracket.around(items.iter().map(|item| self.quoted(item)).collect::<Checked<_>>()?))
            }
        }
    }

    /// Runs `check` one level down. The locals that it binds end with it.
    fn deeper<T>(&mut self, node: &Node, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth >= MAX_DEPTH {
            return Err(node.refuse(Why::TooComplex));
        }
        let outer = self.locals.len();
        self.depth += 1;
        let checked = check(self);
        self.depth -= 1;
        self.locals.truncate(outer);
        checked
    }

    fn local(&self, name: &str) -> Option<&Value> {
        self.locals.iter().rev().find(|(written, _)| written == name).map(|(_, ours)| ours)
    }

    fn value_of(&self, node: &Node, name: &str) -> Checked {
        if let Some(local) = self.local(name) {
            return Ok(local.clone());
        }
        if let Some((Holds::Class, _)) = self.names.symbols.get(name) {
            // Naming the class would initialise it. The namespace's table has it without that.
            let quote = |name| Ok(list([own("quote"), name_at(node, Value::symbol, name)?]));
            return Ok(call("get", [call("ns-map", [quote(&self.names.ns)?]), quote(name)?]));
        }
        match self.mentioned(node, name)? {
            Global { holds: Holds::Macro, key, .. } => Err(node.refuse(Why::MacroAsValue(key.to_owned()))),
            global => Ok(global.symbol),
        }
    }

    fn global(&self, node: &Node, name: &str) -> Checked<Global<'a>> {
        let Some((holds, full)) = self.names.symbols.get(name) else {
            return Err(node.refuse(unresolved(name)));
        };
        let key = full.strip_prefix("clojure.core/").unwrap_or(full);
        match holds {
            _ if among(BLOCKED, key) => Err(node.refuse(Why::Blocked(key.to_owned()))),
            Holds::Class => Err(node.refuse(Why::Interop(name.to_owned()))),
            Holds::Hidden => Err(node.refuse(Why::Hidden(name.to_owned()))),
            _ => Ok(Global { key, symbol: name_at(node, Value::symbol, full)?, holds: *holds }),
        }
    }

    /// A var that is read and not called. A policy's own functions may call what they find in their arguments, so
    /// under a policy a function cannot even be named unless it is listed.
    fn mentioned(&self, node: &Node, name: &str) -> Checked<Global<'a>> {
        let global = self.global(node, name)?;
        if global.holds != Holds::Data {
            self.listed(node, global.key)?;
        }
        Ok(global)
    }

    fn listed(&self, node: &Node, key: &str) -> Checked<()> {
        match self.allowed {
            Allowed::Listed(names) if !names.contains(key) => Err(node.refuse(Why::NotListed(key.to_owned()))),
            _ => Ok(()),
        }
    }

    /// What the symbol `node` stands for at the head of a list, if it is allowed there.
    fn operator(&self, node: &Node, name: &str) -> Checked<(Global<'a>, Known)> {
        let global = match SPECIAL_FORMS.split_ascii_whitespace().find(|special| *special == name) {
            Some(key) if among(BLOCKED, key) => return Err(node.refuse(Why::Blocked(key.to_owned()))),
            Some(key) => Global { key, symbol: own(key), holds: Holds::Macro },
            None if self.local(name).is_some() => return Err(node.refuse(Why::LocalCalled(name.to_owned()))),
            None => self.global(node, name)?,
        };
        let known = KNOWN.get(global.key).copied();
        if !matches!(known, Some(Known::Macro(Macro::Quote | Macro::Var | Macro::Fn))) {
            self.listed(node, global.key)?;
        }
        match (known, global.holds == Holds::Macro, self.allowed) {
            (Some(known @ Known::Macro(_)), true, _) | (Some(known @ Known::Function(_)), false, _) => {
                Ok((global, known))
            }
            (_, true, _) => Err(node.refuse(Why::UnknownMacro(global.key.to_owned()))),
            (_, false, Allowed::PureReads) if global.holds == Holds::Data => {
                Err(node.refuse(Why::DataCalled(global.key.to_owned())))
            }
            (_, false, Allowed::PureReads) => Err(node.refuse(Why::NotPure(global.key.to_owned()))),
            (_, false, Allowed::Listed(_)) => Ok((global, Known::Function(Takes::Then(&[], Role::Unknown)))),
        }
    }
}

fn unresolved(name: &str) -> Why {
    let Name { namespace, name: last } = Name::parse(name);
    let is_class = |path: &str| path.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_uppercase));
    if among(BLOCKED, name) {
        Why::Blocked(name.to_owned())
    } else if namespace.map_or(last.contains('.'), is_class) {
        Why::Interop(name.to_owned())
    } else {
        Why::Unresolved(name.to_owned())
    }
}

/// The symbol or keyword for a name that came from the caller or the REPL.
fn name_at<E>(node: &Node, make: fn(&str) -> Result<Value, E>, name: &str) -> Checked {
    let made = make(name).ok().filter(|_| is_plain(name));
    made.ok_or_else(|| node.refuse(Why::Expected("a name that can be printed")))
}

/// A symbol of the checker's own making.
fn own(name: &str) -> Value {
    Value::symbol(name).expect("the checker writes valid symbols")
}

fn list(items: impl IntoIterator<Item = Value>) -> Value {
    Value::List(items.into_iter().collect())
}

/// A call to a function or macro of clojure.core.
fn call(name: &str, arguments: impl IntoIterator<Item = Value>) -> Value {
    list([own(&format!("clojure.core/{name}"))].into_iter().chain(arguments))
}
