//! The macros and special forms that the guard sees through. Threading is expanded here, so that each step is checked
//! as the call that it becomes.

use super::interrupts::heed;
use super::{Checked, Checker, call, list, own};
use crate::features::guard::code::{Bracket, Node};
use crate::features::guard::known::{Macro, Side};
use crate::features::guard::refusal::Why;
use pillion_syntax::edn::Value;

/// The local that holds a threaded value. The space keeps it apart from any name that a caller can write.
const THREADED: &str = "threaded value";

impl Checker<'_> {
    /// Each arm is a call, because this frame is on the stack once for every level of nesting.
    pub(super) fn macro_call(&mut self, head: &Node, symbol: Value, kind: Macro, arguments: &[Node]) -> Checked {
        match (kind, arguments) {
            (Macro::Plain, _) if symbol.as_symbol() == Some("recur") => {
                self.expressions(arguments).map(|checked| list([own("do"), heed(), headed(symbol, checked)]))
            }
            (Macro::Fn, _) => self.function_literal(head, arguments),
            (Macro::Thread(side), [value, steps @ ..]) => self.thread_all(side, value, steps),
            (Macro::SomeThread(side), [value, steps @ ..]) => {
                self.thread_when(side, value, steps.iter().map(|step| (None, step)))
            }
            (Macro::CondThread(side), [value, steps @ ..]) if steps.len() % 2 == 0 => {
                self.thread_when(side, value, steps.chunks(2).map(|pair| (Some(&pair[0]), &pair[1])))
            }
            _ => self.operands(head, kind, arguments).map(|checked| headed(symbol, checked)),
        }
    }

    /// The arguments of a macro that keeps its shape.
    fn operands(&mut self, head: &Node, kind: Macro, arguments: &[Node]) -> Checked<Vec<Value>> {
        let (first, body) = self.before_body(head, kind, arguments)?;
        Ok([first, self.expressions(body)?].concat())
    }

    /// Checks the arguments that are no plain expressions, and gives those that follow them.
    fn before_body<'n>(
        &mut self,
        head: &Node,
        kind: Macro,
        arguments: &'n [Node],
    ) -> Checked<(Vec<Value>, &'n [Node])> {
        let expected = |what| head.refuse(Why::Expected(what));
        Ok(match (kind, arguments) {
            (Macro::Plain, body) => (Vec::new(), body),
            (Macro::Quote, [form]) => (vec![self.quoted(form)?], &[]),
            (Macro::Var, [var]) => {
                (vec![self.mentioned(var, var.as_symbol().ok_or_else(|| expected("a symbol"))?)?.symbol], &[])
            }
            (Macro::Let, [bindings, body @ ..]) => (vec![self.bindings(bindings)?], body),
            (Macro::IfLet, [bindings, then, otherwise @ ..]) => {
                let bound =
                    self.deeper(head, |checker| Ok(vec![checker.bindings(bindings)?, checker.expression(then)?]));
                (bound?, otherwise)
            }
            (Macro::For, [clauses, body @ ..]) => (vec![self.clauses(clauses)?], body),
            (Macro::Case, [value, arms @ ..]) => (self.case(value, arms)?, &[]),
            (Macro::AsThread, [value, name, steps @ ..]) => (vec![self.expression(value)?, self.pattern(name)?], steps),
            _ => return Err(expected("another number of arguments")),
        })
    }

    fn thread_all(&mut self, side: Side, value: &Node, steps: &[Node]) -> Checked {
        let expanded = steps.iter().try_fold(value.clone(), |value, step| thread(side, value, step))?;
        self.expression(&expanded)
    }

    fn case(&mut self, value: &Node, arms: &[Node]) -> Checked<Vec<Value>> {
        let mut checked = vec![self.expression(value)?];
        for arm in arms.chunks(2) {
            if let [constant, _] = arm {
                checked.push(self.quoted(constant)?);
            }
            checked.push(self.expression(&arm[arm.len() - 1])?);
        }
        Ok(checked)
    }

    /// Takes each step if its test holds or, without a test, if the value is not nil.
    fn thread_when<'n>(
        &mut self,
        side: Side,
        value: &Node,
        steps: impl Iterator<Item = (Option<&'n Node>, &'n Node)>,
    ) -> Checked {
        let (stand_in, first) = (Node::symbol(value.at, THREADED), self.expression(value)?);
        let local = self.bind(value, THREADED)?;
        let mut bindings = vec![local.clone(), first];
        for (test, step) in steps {
            let test = match test {
                Some(test) => self.expression(test)?,
                None => call("some?", [local.clone()]),
            };
            let step = self.expression(&thread(side, stand_in.clone(), step)?)?;
            bindings.extend([local.clone(), list([own("if"), test, step, local.clone()])]);
        }
        Ok(call("let", [Value::Vector(bindings), local]))
    }

    fn function_literal(&mut self, head: &Node, mut parts: &[Node]) -> Checked {
        let mut checked = Vec::new();
        if let Some((name, rest)) = parts.split_first().filter(|(name, _)| name.as_symbol().is_some()) {
            checked.push(self.pattern(name)?);
            parts = rest;
        }
        if parts.first().is_some_and(|first| first.items(Bracket::List).is_some()) {
            for arity in parts {
                checked.push(self.arity(arity, arity.items(Bracket::List).unwrap_or_default())?);
            }
        } else {
            checked.push(self.arity(head, parts)?);
        }
        Ok(call("fn", checked))
    }

    fn arity(&mut self, place: &Node, parts: &[Node]) -> Checked {
        match parts {
            // `fn` takes the lists in such a map apart, and evaluates the pieces.
            [_, conditions, _, ..] if conditions.items(Bracket::Map).is_some() => {
                Err(conditions.refuse(Why::Syntax("`:pre` and `:post` conditions")))
            }
            [parameters, body @ ..] if parameters.items(Bracket::Vector).is_some() => self.deeper(place, |checker| {
                let parameters = checker.pattern(parameters)?;
                Ok(list([parameters, list([own("do"), heed()].into_iter().chain(checker.expressions(body)?))]))
            }),
            _ => Err(place.refuse(Why::Expected("a vector of parameters"))),
        }
    }
}

fn headed(symbol: Value, arguments: Vec<Value>) -> Value {
    list([symbol].into_iter().chain(arguments))
}

fn thread(side: Side, value: Node, step: &Node) -> Checked<Node> {
    let mut items = step.items(Bracket::List).unwrap_or(std::slice::from_ref(step)).to_vec();
    if items.is_empty() {
        return Err(step.refuse(Why::Expected("a function to thread through")));
    }
    items.insert(if side == Side::First { 1 } else { items.len() }, value);
    Node::collection(step.at, Bracket::List, items)
}
