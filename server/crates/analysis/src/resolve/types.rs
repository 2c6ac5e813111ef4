//! Protocols, records and types, and the forms that implement them.

use super::bindings::{Receiver, count_of, counts};
use super::definitions::is_arity;
use super::{Certainty, Event, Meaning, Place, Reach, Role, Walker};
use crate::model::{Arities, Class, MemberKind, Platform, Var};
use crate::munge;
use crate::node::{Kind, Node, has_gap};
use std::sync::Arc;

impl<'a> Walker<'a, '_> {
    /// Walks `list` as the core's `name`. False if that has nothing to do with types.
    pub(super) fn type_form(&mut self, name: &str, list: &Node<'a>) -> bool {
        match (name, &list.items[1..]) {
            ("defprotocol", [name, rest @ ..]) => self.protocol(list, name, rest),
            ("definterface", [name, ..]) => {
                self.symbol(name, Role::Definition);
                self.seen.note_all(list);
                self.add_class(name, Class { is_interface: true, is_open: true, ..Class::default() }, true);
            }
            ("defrecord" | "deftype", [type_name, fields, rest @ ..]) => {
                self.datatype(list, type_name, fields, rest, name == "defrecord");
            }
            ("reify", specs) => self.implementations(specs, Implementing::Inline),
            ("extend-type", [target, specs @ ..]) => {
                self.extended(target);
                self.implementations(specs, Implementing::Type);
            }
            ("specify" | "specify!", [target, specs @ ..]) => {
                self.code(target, Place::Value);
                self.implementations(specs, Implementing::Type);
            }
            ("extend-protocol", [protocol, specs @ ..]) => {
                self.implementations(specs, Implementing::Protocol(*protocol))
            }
            ("extend", [_, implementations @ ..]) => {
                self.arguments(list);
                for [protocol, methods] in implementations.as_chunks().0 {
                    let keys = methods
                        .pairs()
                        .iter()
                        .filter(|[key, _]| methods.kind == Kind::Map && key.kind == Kind::Keyword);
                    for [node, _] in keys {
                        self.tell(Event::Symbol { node, role: Role::Method(protocol.text), meaning: Meaning::Host });
                    }
                }
            }
            ("proxy", [classes, arguments, methods @ ..]) => self.proxy(classes, arguments, methods),
            _ => return false,
        }
        true
    }

    fn add_class(&mut self, name: &Node<'a>, class: Class, is_imported: bool) {
        if name.kind != Kind::Symbol {
            return self.open(true);
        }
        if self.is_sweeping || self.scene.platform == Platform::JavaScript && is_imported {
            return;
        }
        let here = &mut self.scene.namespace;
        let full = format!("{}.{}", munge::package_of(&here.name), name.text);
        if is_imported {
            here.imports.insert(name.text.into(), full.as_str().into());
        }
        here.types.insert(name.text.into(), Arc::new(Class { name: full, ..class }));
    }

    /// `gen-class` and `gen-interface` name a class and its members, and evaluate nothing.
    pub(super) fn generated(&mut self, list: &Node<'a>) {
        self.seen.note_all(list);
        let name = list.items.iter().skip_while(|node| !node.is_keyword(":name")).nth(1);
        if let Some(short) = name.and_then(|name| name.text.rsplit('.').next()) {
            self.scene.namespace.stems.push(short.into());
        }
    }

    fn protocol(&mut self, list: &Node<'a>, name: &Node<'a>, rest: &[Node<'a>]) {
        self.define(list, name, Var::PLAIN, true);
        let is_open = rest.iter().any(|part| part.is_unknown() || part.items.iter().take(1).any(Node::is_unknown));
        let mut class = Class { is_interface: true, is_open, ..Class::default() };
        self.scene.namespace.has_unknown_vars |= is_open;
        let after_first = rest.iter().skip_while(|part| part.kind != Kind::List);
        for stray in after_first.filter(|part| part.kind != Kind::List) {
            self.malformed(stray, "this is outside any method's signature; the `)` before it may belong after it");
        }
        for signature in rest.iter().filter(|signature| signature.head().is_some()) {
            let (method, parts) = (&signature.items[0], &signature.items[1..]);
            let vectors = || parts.iter().filter(|part| part.kind == Kind::Vector);
            if let Some(empty) = vectors().find(|vector| vector.items.is_empty()) {
                self.malformed(empty, "a protocol's method needs a first parameter, the object");
            }
            let is_known = vectors().next().is_some() && !parts.iter().any(Node::is_unknown) && !self.is_lenient;
            let exact = |vector: &Node| Arities::exactly(vector.items.len()).or(count_of(vector));
            let arities = if is_known { vectors().map(exact).fold(Arities::NONE, Arities::or) } else { Arities::ANY };
            self.define(signature, method, Var { arities, ..Var::PLAIN }, true);
            parts.iter().for_each(|part| self.seen.note_all(part));
            let without_object = |vector: &Node| Arities::exactly(vector.items.len().saturating_sub(1));
            let takes = if is_known { vectors().map(without_object).fold(Arities::NONE, Arities::or) } else { arities };
            class.add(method.text, MemberKind::Method, takes);
        }
        self.add_class(name, class, false);
    }

    fn datatype(&mut self, list: &Node<'a>, name: &Node<'a>, fields: &Node<'a>, specs: &[Node<'a>], is_record: bool) {
        if fields.kind != Kind::Vector {
            self.malformed(fields, "a vector of fields must follow the name");
        }
        let (count, is_counted) = (fields.items.len(), count_of(fields) == Arities::exactly(fields.items.len()));
        let arities = if is_counted { Arities::exactly(count) } else { Arities::ANY };
        // A record's other constructors take its metadata, extra keys and hashes too.
        let all =
            if is_record { arities.or(Arities::exactly(count + 2)).or(Arities::exactly(count + 4)) } else { arities };
        let mut class = Class { is_open: true, ..Class::default() };
        class.add("new", MemberKind::Constructor, all);
        if self.scene.platform == Platform::JavaScript {
            self.define(list, name, Var::PLAIN, true);
        } else {
            self.symbol(name, Role::Definition);
        }
        self.add_class(name, class, true);
        let constructors = [("->", arities), ("map->", Arities::exactly(1))];
        for (prefix, arities) in constructors.into_iter().take(1 + usize::from(is_record)) {
            let constructor = Node::symbol(self.scene.shelf.keep(&format!("{prefix}{}", name.text)));
            self.define(list, &constructor, Var { arities, ..Var::PLAIN }, false);
        }
        self.scoped(|walker| {
            let outer = walker.scene.locals.len();
            walker.bind(fields);
            let hidden = ["__meta", "__extmap", "__hash", "__hasheq"].into_iter().filter(|_| is_record);
            hidden.for_each(|name| walker.bind_given(&Node::symbol(name)));
            walker.scene.locals.excuse_from(outer);
            let first = specs.chunks(2).take_while(|option| option[0].kind == Kind::Keyword).count() * 2;
            let implementing = if is_record { Implementing::Record } else { Implementing::Inline };
            walker.implementations(specs.get(first..).unwrap_or_default(), implementing);
        });
    }

    /// What `extend-type` is given: a class, or code that gives one.
    fn extended(&mut self, target: &Node<'a>) {
        const JS_TYPES: [&str; 9] =
            ["default", "object", "string", "number", "array", "function", "boolean", "symbol", "bigint"];
        if self.scene.platform == Platform::JavaScript && JS_TYPES.contains(&target.text) {
            self.seen.note(target);
        } else {
            self.code(target, Place::Value);
        }
    }

    /// The interface that a protocol or class stands for.
    fn owner(&mut self, node: &Node<'a>) -> Option<&'a Class> {
        if self.scene.platform == Platform::JavaScript && node.is_symbol("Object") {
            return None;
        }
        // A field of the same name does not hide it.
        match self.symbol(node, Role::Var) {
            Meaning::Class(_, class) => class,
            Meaning::Var(named) => {
                let class = self.scene.home(named.home).types.get(named.name)?;
                Some(self.scene.shelf.keep_class(class.clone()))
            }
            _ => None,
        }
    }

    /// Walks protocols or types, each followed by its methods.
    fn implementations(&mut self, specs: &[Node<'a>], implementing: Implementing<'a>) {
        if self.reach == Reach::Definitions {
            return;
        }
        let is_method = |node: &Node| {
            node.kind == Kind::List && node.items.get(1).is_some_and(|it| is_arity(it) || it.is_unknown())
        };
        let is_inline = matches!(implementing, Implementing::Inline | Implementing::Record);
        let shares_methods = is_inline && self.scene.platform != Platform::JavaScript;
        let mut named = Vec::new();
        for spec in specs.iter().filter(|spec| !is_method(spec)) {
            match implementing {
                _ if spec.is_unknown() => self.scoped(|walker| {
                    walker.scene.mood.in_function = true;
                    walker.doubt(Certainty::Unsure);
                    walker.computed(spec);
                }),
                Implementing::Protocol(_) => self.extended(spec),
                _ if spec.kind == Kind::Symbol => named.push(self.owner(spec)),
                _ => {
                    if shares_methods {
                        self.malformed(
                            spec,
                            "a method is written (name [this ...] body), and this form is outside any",
                        );
                    }
                    self.unsure(std::slice::from_ref(spec));
                }
            }
        }
        let (mut owner, mut class, mut classes) = ("", None, named.iter());
        if let Implementing::Protocol(protocol) = &implementing {
            (owner, class) = (protocol.text, self.owner(protocol));
        }
        // On the JVM a method may stand under any of the interfaces.
        let implied = match implementing {
            Implementing::Record => &["java.lang.Object", "clojure.lang.IPersistentMap", "java.util.Map"][..],
            _ => &["java.lang.Object"],
        };
        let implied = implied.iter().map(|name| self.scene.class_named(name).found());
        let shared = shares_methods.then(|| named.iter().copied().chain(implied).collect::<Option<Vec<_>>>()).flatten();
        for spec in specs {
            if is_method(spec) {
                let own = class.map(|class| vec![class]);
                let owners = if shares_methods { &shared } else { &own };
                let owners = owners.as_deref().filter(|_| !has_gap(specs) && !self.is_lenient);
                self.method(spec, owner, owners, shares_methods, is_inline);
            } else if spec.kind == Kind::Symbol && !matches!(implementing, Implementing::Protocol(_)) {
                (owner, class) = (spec.text, classes.next().copied().flatten());
            }
        }
    }

    fn method(
        &mut self,
        spec: &Node<'a>,
        owner: &'a str,
        owners: Option<&[&'a Class]>,
        is_inline: bool,
        is_fixed: bool,
    ) {
        if !self.enter(spec) {
            return;
        }
        let (name, arities) = (&spec.items[0], &spec.items[1..]);
        if !owner.is_empty() {
            self.symbol(name, Role::Method(owner));
        }
        self.tell(Event::Method { name, takes: counts(arities), owners, is_inline });
        self.metadata(name, true);
        self.scene.around.push((*spec, Meaning::Special));
        let is_fixed = is_fixed || self.scene.platform == Platform::JavaScript;
        self.arities(spec, arities, if is_fixed { Receiver::Fixed } else { Receiver::Explicit });
        self.scene.around.pop();
    }

    fn proxy(&mut self, classes: &Node<'a>, arguments: &Node<'a>, methods: &[Node<'a>]) {
        for class in classes.items {
            self.symbol(class, Role::Var);
        }
        self.code(arguments, Place::Value);
        self.scoped(|walker| {
            walker.bind_given(&Node::symbol("this"));
            for method in methods.iter().filter(|method| method.head().is_some()) {
                walker.seen.note(method);
                for owner in classes.items {
                    walker.symbol(&method.items[0], Role::Method(owner.text));
                }
                // A method with no arity at all is allowed, and throws.
                if method.items.len() > 1 {
                    walker.arities(method, &method.items[1..], Receiver::Fixed);
                }
            }
        });
    }
}

#[derive(Clone, Copy)]
enum Implementing<'a> {
    /// In `reify` or `deftype`.
    Inline,
    Record,
    /// Several protocols for one type.
    Type,
    /// This protocol for several types.
    Protocol(Node<'a>),
}
