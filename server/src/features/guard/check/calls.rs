//! Calls: what may stand at the head of a list, and what may be handed to a function that will call it.

use super::interrupts::{heeding, unheeding};
use super::{Checked, Checker, Global, call, list, own};
use crate::features::guard::code::{Bracket, Node, Shape};
use crate::features::guard::known::{
    BARE_TRANSDUCERS, COMBINATORS, GENERATORS, IDENTIFIERS, Known, Macro, Role, TRANSDUCERS, Takes, among,
};
use crate::features::guard::names::Holds;
use crate::features::guard::refusal::Why;
use pillion_syntax::edn::{self, Value};
use std::sync::LazyLock;

static DATA_ONLY: LazyLock<Value> =
    LazyLock::new(|| edn::read(include_str!("data_only.clj")).expect("data_only.clj is one form"));

impl<'a> Checker<'a> {
    pub(super) fn application(&mut self, head: &Node, arguments: &[Node]) -> Checked {
        let Some(name) = head.as_symbol() else {
            return Ok(list([self.function(head)?].into_iter().chain(self.expressions(arguments)?)));
        };
        match self.operator(head, name)? {
            (global, Known::Macro(kind)) => self.macro_call(head, global.symbol, kind, arguments),
            (global, Known::Function(takes)) => {
                let checked = match self.forwarded(&global, arguments)? {
                    Some(checked) => checked,
                    None => {
                        let wrong_arity = || head.refuse(Why::Arity(global.key.to_owned(), arguments.len()));
                        self.arguments(&takes.roles(arguments.len()).ok_or_else(wrong_arity)?, arguments)?
                    }
                };
                let as_wanted = if among(IDENTIFIERS, global.key) { unheeding } else { std::convert::identity };
                let form = list([global.symbol].into_iter().chain(checked.into_iter().map(as_wanted)));
                Ok(if among(GENERATORS, global.key) { heeding(form) } else { form })
            }
        }
    }

    /// The arguments of `(apply merge-with + maps)` and its like, where all that will be called is written out.
    fn forwarded(&mut self, outer: &Global, arguments: &[Node]) -> Checked<Option<Vec<Value>>> {
        let Some((inner, rest)) = arguments.split_first() else { return Ok(None) };
        let (written_out, name) = match (outer.key, inner.as_symbol()) {
            ("apply", Some(name)) => (rest.len().saturating_sub(1), name),
            ("partial", Some(name)) => (rest.len(), name),
            _ => return Ok(None),
        };
        match self.operator(inner, name)? {
            (global, Known::Function(takes @ Takes::Then(first, Role::Data))) if first.len() <= written_out => {
                let roles = takes.roles(rest.len()).unwrap_or_default();
                let function =
                    if among(GENERATORS, global.key) { self.heeding_function(global.symbol) } else { global.symbol };
                Ok(Some([vec![function], self.arguments(&roles, rest)?].concat()))
            }
            _ => Ok(None),
        }
    }

    fn arguments(&mut self, roles: &[Role], nodes: &[Node]) -> Checked<Vec<Value>> {
        roles.iter().zip(nodes).map(|(role, node)| self.argument(*role, node)).collect()
    }

    fn argument(&mut self, role: Role, node: &Node) -> Checked {
        match (role, &node.shape) {
            (Role::Data, _) => self.expression(node).map(heeding),
            (Role::Replacement | Role::Unknown, Shape::Literal(_)) => self.expression(node),
            (Role::Replacement, _) if self.called(node).is_some_and(|(global, ..)| global.key == "str") => {
                self.expression(node)
            }
            (Role::Function | Role::Replacement, _) => self.function(node),
            (Role::Transducer, _) => self.transducer(node),
            (Role::Copied, _) => Ok(call("seq", [heeding(self.expression(node)?)])),
            (Role::Unknown, _) if self.is_written_function(node) => self.function(node),
            (Role::Unknown, _) => Ok(list([DATA_ONLY.clone(), self.expression(node)?])),
        }
    }

    /// A form whose value may be called with any arguments at all.
    fn function(&mut self, node: &Node) -> Checked {
        match &node.shape {
            Shape::Symbol(name) => self.named_function(node, name),
            Shape::Literal(Value::Keyword(_)) | Shape::AutoKeyword(..) => self.expression(node),
            Shape::Collection(Bracket::Map | Bracket::Set | Bracket::Vector, _) => self.expression(node),
            _ if self.is_written_function(node) || self.is_quoted_collection(node) => self.expression(node),
            // What is wrong inside the form says more than that it is computed.
            _ => self.expression(node).and(Err(node.refuse(Why::ComputedCalled))),
        }
    }

    /// Whoever calls it chooses the arguments, so it must be, or be made, a function that calls none of them.
    fn named_function(&mut self, node: &Node, name: &str) -> Checked {
        let (Global { key, symbol, .. }, known) = self.operator(node, name)?;
        let passes_on = || node.refuse(Why::PassesOnCalls(key.to_owned()));
        match known {
            Known::Macro(_) => Err(node.refuse(Why::MacroAsValue(key.to_owned()))),
            Known::Function(Takes::Then([], Role::Data)) if among(GENERATORS, key) => Ok(self.heeding_function(symbol)),
            Known::Function(Takes::Then([], Role::Data)) => Ok(symbol),
            Known::Function(Takes::Then([], Role::Unknown)) => {
                let all = self.fresh("all");
                let body = call("apply", [symbol, call("mapv", [DATA_ONLY.clone(), all.clone()])]);
                Ok(list([own("fn*"), Value::Vector(vec![own("&"), all]), body]))
            }
            Known::Function(Takes::Then(..)) => Err(passes_on()),
            Known::Function(Takes::OneOf(arities)) => {
                let harmless =
                    arities.iter().filter(|roles| roles.iter().all(|r| matches!(r, Role::Data | Role::Copied)));
                let arities: Vec<_> = harmless.map(|roles| self.arity_calling(&symbol, roles)).collect();
                if arities.is_empty() { Err(passes_on()) } else { Ok(list([own("fn*")].into_iter().chain(arities))) }
            }
        }
    }

    fn arity_calling(&mut self, function: &Value, roles: &[Role]) -> Value {
        let parameters: Vec<_> = roles.iter().map(|_| self.fresh("argument")).collect();
        let arguments = roles.iter().zip(parameters.clone()).map(|(role, parameter)| match role {
            Role::Copied => call("seq", [parameter]),
            _ => parameter,
        });
        let body = list([function.clone()].into_iter().chain(arguments));
        list([Value::Vector(parameters), body])
    }

    /// A transducer's result is called in turn, so no `fn` literal, map or keyword can be one.
    fn transducer(&mut self, node: &Node) -> Checked {
        if let Some(name) = node.as_symbol().filter(|name| self.local(name).is_none())
            && let Global { key: "cat", symbol, .. } = self.mentioned(node, name)?
        {
            return Ok(symbol);
        }
        match self.called(node) {
            Some((Global { key: "comp", symbol, .. }, _, parts)) => self.deeper(node, |checker| {
                let parts: Vec<_> = parts.iter().map(|part| checker.transducer(part)).collect::<Checked<_>>()?;
                Ok(list([symbol].into_iter().chain(parts)))
            }),
            Some((global, _, [_])) if among(TRANSDUCERS, global.key) => self.expression(node),
            Some((global, _, [])) if among(BARE_TRANSDUCERS, global.key) => self.expression(node),
            _ => self.expression(node).and(Err(node.refuse(Why::NotTransducer))),
        }
    }

    /// The operator and arguments of `node`, if it is a call of an allowed name.
    fn called<'n>(&self, node: &'n Node) -> Option<(Global<'a>, Known, &'n [Node])> {
        let (head, arguments) = node.items(Bracket::List)?.split_first()?;
        let (global, known) = self.operator(head, head.as_symbol()?).ok()?;
        Some((global, known, arguments))
    }

    fn is_written_function(&self, node: &Node) -> bool {
        if let Some(name) = node.as_symbol() {
            return self.local(name).is_none() && matches!(self.names.symbols.get(name), Some((Holds::Function, _)));
        }
        self.called(node).is_some_and(|(global, known, _)| {
            matches!(known, Known::Macro(Macro::Fn)) || among(COMBINATORS, global.key)
        })
    }

    fn is_quoted_collection(&self, node: &Node) -> bool {
        matches!(self.called(node), Some((_, Known::Macro(Macro::Quote), [Node { shape: Shape::Collection(..), .. }])))
    }
}
