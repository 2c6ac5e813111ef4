//! Constructors, members and the names of classes.

use super::{Event, Meaning, Missing, Place, Role, Walker};
use crate::model::Platform;
use crate::node::{Kind, Node};

/// The type hints that are no class names.
const HINTS: [&str; 18] = [
    "long", "double", "int", "float", "char", "short", "byte", "boolean", "void", "longs", "doubles", "ints", "floats",
    "chars", "shorts", "bytes", "booleans", "objects",
];

impl<'a> Walker<'a, '_> {
    /// What a symbol means at the head of a list, where `.method` and `Class.` are calls to the host.
    pub(super) fn head(&self, symbol: &'a str) -> Meaning<'a> {
        if symbol.starts_with('.') && symbol != ".." && !self.scene.locals.contains(symbol) {
            return Meaning::Host;
        }
        let Some(class) = symbol.strip_suffix('.').filter(|class| !class.ends_with('.') && !class.is_empty()) else {
            return self.scene.meaning(symbol);
        };
        match self.type_named(class) {
            Meaning::Class(_, Some(class)) => Meaning::Member(class, "new"),
            missing @ Meaning::Missing(_) => missing,
            _ => Meaning::Host,
        }
    }

    /// What a symbol means where only a class will do. In ClojureScript any value does.
    pub(super) fn type_named(&self, symbol: &'a str) -> Meaning<'a> {
        if self.scene.platform == Platform::JavaScript {
            return self.scene.meaning(symbol);
        }
        match symbol.split_once('/') {
            _ if HINTS.contains(&symbol) => Meaning::Host,
            Some((_, dimensions)) if dimensions.parse::<u8>().is_ok() => self.scene.global(symbol),
            Some(("js", _)) => Meaning::Missing(Missing::Qualifier("js")),
            // A macro's template may have put its own namespace in front.
            Some(_) => Meaning::Host,
            None => self.scene.class(symbol),
        }
    }

    /// `(new Class ...)`
    pub(super) fn construct(&mut self, list: &Node<'a>, class: &Node<'a>, arguments: &[Node<'a>]) {
        if class.kind != Kind::Symbol {
            self.code(class, Place::Value);
        } else if let Meaning::Class(_, Some(found)) = self.symbol(class, Role::Class) {
            let call = list.with_items(&list.items[1..]);
            self.tell(Event::Call { list: &call, callee: Meaning::Member(found, "new"), place: Place::Value });
        }
        self.values(arguments);
    }

    /// `(. target member ...)` or `(. target (member ...))`
    pub(super) fn dot(&mut self, list: &Node<'a>, target: &Node<'a>, member: &Node<'a>, rest: &[Node<'a>]) {
        let call = if member.kind == Kind::List { *member } else { list.with_items(&list.items[2..]) };
        let [name, arguments @ ..] = call.items else { return };
        self.seen.note(member);
        self.seen.note(name);
        if name.text == "setMacro" {
            self.make_macro(target);
        }
        let meaning = (target.kind == Kind::Symbol).then(|| self.scene.meaning(target.text));
        self.code(target, Place::Value);
        if let Some(Meaning::Class(_, Some(class))) = meaning.filter(|_| name.kind == Kind::Symbol) {
            let meaning = Meaning::Member(class, name.text.trim_prefix('-'));
            self.tell(Event::Symbol { node: name, role: Role::Head, meaning });
            self.tell(Event::Call { list: &call, callee: meaning, place: Place::Value });
        }
        self.values(arguments);
        if member.kind == Kind::List {
            self.values(rest);
        }
    }

    /// `(.setMacro #'x)`
    pub(super) fn make_macro(&mut self, var: &Node<'a>) {
        let name = var.items.get(1).filter(|_| var.head() == Some("var")).map(|name| name.name().name);
        if let Some(var) = name.and_then(|name| self.scene.namespace.vars.get_mut(name)) {
            *var = crate::model::Var { is_macro: true, arities: crate::model::Arities::ANY, has_source: false, ..*var };
        }
    }

    /// Whether an imported class exists.
    pub(super) fn imported(&self, full: &'a str) -> Meaning<'a> {
        match self.scene.class_named(full) {
            crate::model::Known::Missing => Meaning::Missing(Missing::Class(full)),
            found => Meaning::Class(full, found.found()),
        }
    }
}
