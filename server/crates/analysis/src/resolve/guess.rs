//! Macros whose shape is unknown are taken at their names: `p/let` binds as `let` does, and `defthing` as `defn`.
//!
//! That is good enough to tell most locals from vars in a search. Nothing found this way is reported as a fault.

use super::bindings::Receiver;
use super::definitions::{is_arity, start_of_arities};
use super::{Place, Walker};
use crate::model::Var;
use crate::node::{Kind, Node};
use crate::outline::is_definer;

/// The most names that one call is taken to define.
const MOST_STEMS: usize = 2000;

impl<'a> Walker<'a, '_> {
    pub(super) fn guess(&mut self, list: &Node<'a>) {
        if !self.scene.mood.in_function {
            self.may_define_from(list, false);
        }
        self.is_lenient = true;
        self.scoped(|walker| {
            walker.doubt_call();
            walker.by_name(list);
        });
    }

    fn by_name(&mut self, list: &Node<'a>) {
        let (name, arguments) = (list.items[0].name().name, &list.items[1..]);
        let starts_with_vector = arguments.first().is_some_and(|first| first.kind == Kind::Vector);
        match (name, arguments) {
            (
                "fn" | "reify" | "letfn" | "as->" | "->" | "->>" | "extend-type" | "extend-protocol" | "defmethod",
                [_, ..],
            )
            | (
                "defprotocol" | "defrecord" | "deftype" | "if-let" | "if-some" | "binding" | "with-redefs",
                [_, _, ..],
            ) if self.core_form(name, list, Place::Value) => {}
            ("are" | "async", [first, _, ..]) if first.kind != Kind::List && self.test_form(name, list) => {}
            ("catch", [class, name, body @ ..]) if name.kind == Kind::Symbol => self.routed(class, name, body),
            (
                "GET" | "POST" | "PUT" | "PATCH" | "DELETE" | "HEAD" | "OPTIONS" | "ANY" | "context",
                [path, names, body @ ..],
            ) if !body.is_empty() && matches!(names.kind, Kind::Vector | Kind::Map | Kind::Symbol) => {
                self.routed(path, names, body);
            }
            (_, [first, ..]) if is_definer(name) && first.kind == Kind::Symbol && self.scene.locals.len() == 0 => {
                self.guess_definition(list);
            }
            (_, [vector, body @ ..]) if starts_with_vector && binds_pairs(name, body) => {
                self.bind_pairs(vector, true);
                self.values(body);
            }
            _ => self.values(arguments),
        }
    }

    /// A value, then names that are bound for the body.
    fn routed(&mut self, value: &Node<'a>, names: &Node<'a>, body: &[Node<'a>]) {
        self.code(value, Place::Value);
        self.bind(names);
        self.values(body);
    }

    pub(super) fn guess_definition(&mut self, list: &Node<'a>) {
        let [head, name, rest @ ..] = list.items else { return };
        let is_foreign = name.kind != Kind::Symbol || name.name().namespace.is_some();
        // It is a function if it looks like one, and a macro only if its definer says so.
        let is_opaque = head.text.contains("macro") || !is_function_like(rest);
        let var = Var { is_opaque, ..Var::PLAIN };
        self.scoped(|walker| {
            walker.doubt_call();
            if is_foreign {
                // `(export other/name)` makes a namesake here.
                walker.code(name, Place::Value);
                walker.define(list, &Node::symbol(name.name().name), var, false);
            } else {
                walker.define(list, name, var, false);
            }
            if is_function_like(rest) {
                let (before, arities) = rest.split_at(start_of_arities(rest));
                walker.values(before);
                walker.scene.mood.in_function = true;
                walker.arities(list, arities, Receiver::Explicit);
            } else {
                walker.values(rest);
            }
        });
    }

    /// The macro that is being expanded may define names that were not followed, or `surely` does.
    pub(super) fn may_define_from_call(&mut self, surely: bool) {
        let call = self.scene.around.iter().rev().find(|(list, _)| list.at().is_some()).map(|(list, _)| *list);
        call.into_iter().for_each(|call| self.may_define_from(&call, surely));
    }

    /// A macro at the top level may define any name that it makes from the symbols near the top of its call.
    fn may_define_from(&mut self, call: &Node<'a>, surely: bool) {
        fn collect<'n>(nodes: &[Node<'n>], depth: usize, takes_text: bool, stems: &mut Vec<&'n str>) {
            for node in nodes {
                if node.kind == Kind::Symbol || (takes_text && matches!(node.kind, Kind::Keyword | Kind::String)) {
                    stems.push(node.name().name);
                } else if depth > 0 {
                    collect(node.items, depth - 1, takes_text, stems);
                }
            }
        }
        let (head, arguments) = (call.items[0].name().name, &call.items[1..]);
        let is_value = |(list, _): &(Node, _)| matches!(list.items[0].name().name, "def" | "defonce");
        if self.is_sweeping || (!surely && self.scene.around.iter().rev().skip(1).any(is_value)) {
            return;
        }
        let is_generator =
            surely || ["def", "gen", "import", "export", "make", "create"].iter().any(|word| head.contains(word));
        let mut stems = Vec::new();
        match arguments {
            [name, rest @ ..] if name.kind == Kind::Symbol && is_function_like(rest) => stems.push(name.text),
            _ => collect(arguments, 2, is_generator, &mut stems),
        }
        // A definer that is given no name, or only that of a namespace or a table, finds its names elsewhere.
        let is_fed = |stem: &&str| {
            let is_earlier = |var: &Var| !var.is_declared && Some(var.span()) != call.span();
            stem.contains('.') || self.scene.namespace.vars.get(*stem).is_some_and(is_earlier)
        };
        let finds_names = arguments.is_empty()
            || (is_generator && (surely || !stems.is_empty()) && stems.len() <= 2 && stems.iter().all(is_fed));
        let here = &mut self.scene.namespace;
        here.has_unknown_vars |= finds_names || stems.len() > MOST_STEMS;
        stems.retain(|stem| stem.len() > 1 || arguments.first().is_some_and(|first| first.text == *stem));
        here.stems.extend(stems.into_iter().take(MOST_STEMS).map(Box::from));
    }
}

/// Whether a form with this head takes a vector of names and values.
fn binds_pairs(name: &str, body: &[Node]) -> bool {
    match name.trim_end_matches('*') {
        "let" | "loop" | "for" | "doseq" | "dotimes" | "when-some" | "when-first" | "go-loop" | "for-all" | "plet"
        | "mlet" | "let-flow" => true,
        "with-meta" => false,
        name if name.contains("redef") || name.contains("binding") => false,
        name => !body.is_empty() && (name.ends_with("-let") || name.starts_with("with-")),
    }
}

/// Whether what follows the name in an unknown `def...` has parameters and a body, and is not just a value.
fn is_function_like(rest: &[Node]) -> bool {
    let start = rest.iter().position(|node| !matches!(node.kind, Kind::String | Kind::Map)).unwrap_or(rest.len());
    match &rest[start..] {
        [only] => only.kind == Kind::List && is_arity(only),
        [first, ..] => is_arity(first) || first.is_keyword(":-") || first.is_symbol("<"),
        [] => false,
    }
}
