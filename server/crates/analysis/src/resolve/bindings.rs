//! Binding vectors, destructuring, and the parameters of functions.

use super::{Certainty, Event, Local, Place, Target, Walker};
use crate::model::Arities;
use crate::node::{Kind, Node, has_gap};

impl<'a> Walker<'a, '_> {
    pub(super) fn bind_name(&mut self, symbol: &Node<'a>, name: &'a str, arities: Arities, is_given: bool) {
        self.seen.note(symbol);
        let binder = self.scene.around.iter().rev().take(8).find_map(|(list, _)| list.span());
        let binder = binder.map(|span| (span.start, span.end));
        self.scene.locals.push(Local { name, at: symbol.at(), binder, arities, is_used: false, is_given });
    }

    /// Binds a name that is there whether or not it is needed.
    pub(super) fn bind_given(&mut self, symbol: &Node<'a>) {
        match symbol.kind {
            Kind::Symbol => self.bind_name(symbol, symbol.text, Arities::ANY, true),
            _ => self.bind(symbol),
        }
    }

    /// Binds the names of a symbol or a destructuring form.
    pub(super) fn bind(&mut self, pattern: &Node<'a>) {
        match pattern.kind {
            Kind::Symbol => {
                if pattern.name().namespace.is_some() {
                    self.malformed(pattern, &format!("`{}` has a namespace, so it cannot be a local", pattern.text));
                }
                self.metadata(pattern, false);
                self.bind_name(pattern, pattern.text, Arities::ANY, false);
            }
            Kind::Vector => self.bind_vector(pattern),
            Kind::Map => self.bind_map(pattern),
            _ if pattern.is_unknown() => self.doubt(Certainty::Likely),
            _ => {
                self.malformed(pattern, "only a symbol, a vector or a map can be bound; a name or a value is missing");
                // The macro around it was taken for one that binds here, and does not.
                self.unsure(std::slice::from_ref(pattern));
                self.doubt(Certainty::Likely);
            }
        }
    }

    fn bind_vector(&mut self, pattern: &Node<'a>) {
        self.seen.note(pattern);
        let mut rest = pattern.items;
        while let [first, after @ ..] = rest {
            rest = after;
            if first.is_symbol("&") {
                let names = after.iter().take_while(|node| !node.is_keyword(":as")).count();
                if names != 1 && !has_gap(after) {
                    self.malformed(first, "`&` must be followed by one name");
                }
            } else if first.is_keyword(":-") && self.is_lenient {
                // A schema, as in `[x :- Int]`.
                rest = after.get(1..).unwrap_or_default();
                self.unsure(&after[..after.len().min(1)]);
            } else if !first.is_keyword(":as") {
                self.bind(first);
            }
        }
    }

    fn bind_map(&mut self, pattern: &Node<'a>) {
        self.seen.note(pattern);
        if pattern.items.iter().any(Node::is_unknown) {
            self.doubt(Certainty::Likely);
        }
        let mut defaults = &[][..];
        for [key, value] in pattern.pairs() {
            match (key.kind, key.name().name.trim_suffix('!')) {
                (Kind::Keyword, "or") => defaults = value.pairs(),
                (Kind::Keyword, "as" | "select" | "defaults" | "all") => self.bind(value),
                _ => {}
            }
        }
        // A default is evaluated as its name is bound, so it sees the names before that one.
        let mut pending: rustc_hash::FxHashMap<_, _> =
            defaults.iter().map(|[name, value]| (name.text, value)).collect();
        let mut take_default = |walker: &mut Self, name: &str| {
            pending.remove(name).into_iter().for_each(|value| walker.code(value, Place::Value));
        };
        // `{:keys [...]}` is added to the map as it is taken apart, and so comes after the other entries.
        for [key, value] in pattern.pairs().iter().filter(|[key, _]| key.kind != Kind::Keyword) {
            self.code(value, Place::Value);
            self.seeing_all(pattern, |walker| take_default(walker, key.text), key.text);
            self.bind(key);
        }
        for [key, names] in pattern.pairs().iter().filter(|[key, _]| key.kind == Kind::Keyword) {
            if !matches!(key.name().name.trim_suffix('!'), "keys" | "strs" | "syms") {
                continue;
            }
            if names.kind != Kind::Vector {
                self.malformed(names, &format!("`{}` takes a vector of names", key.text));
            }
            // What follows `&` names keys and binds nothing.
            for name in names.items.iter().take_while(|name| !name.is_symbol("&")) {
                let local = name.name().name;
                self.seeing_all(pattern, |walker| take_default(walker, local), local);
                self.metadata(name, false);
                self.bind_name(name, local, Arities::ANY, false);
            }
            if names.is_unknown() || names.items.iter().any(Node::is_unknown) {
                self.doubt(Certainty::Likely);
            }
        }
        let unbound = Vec::from_iter(pending.into_values().copied());
        self.unsure(&unbound);
    }

    /// Runs `walk` on the default of `name`. The order of a large map's entries is not the written one, so a sibling
    /// that stands later may be bound by then: nothing is sure of a default that mentions one.
    fn seeing_all(&mut self, pattern: &Node<'a>, walk: impl FnOnce(&mut Self), name: &str) {
        let Some(defaults) = pattern.get(":or").filter(|_| pattern.items.len() > 4) else { return walk(self) };
        let is_key = |symbol: &Node| pattern.pairs().iter().any(|[key, _]| key.is_symbol(symbol.text));
        let own = defaults.pairs().iter().take(64).find(|[key, _]| key.text == name);
        self.scoped(|walker| {
            if own.is_some_and(|[_, value]| value.any(&mut |node| node.kind == Kind::Symbol && is_key(node))) {
                walker.doubt(Certainty::Unsure);
            }
            walk(walker);
        });
    }

    /// The binding vector of `list`, and the forms after it. If it has none, all is walked as unsure.
    pub(super) fn binding_vector(&mut self, list: &Node<'a>) -> Option<(&'a Node<'a>, &'a [Node<'a>])> {
        let name = list.items[0].name().name;
        match list.items {
            [_, vector, body @ ..] if vector.kind == Kind::Vector => {
                self.seen.note(vector);
                if vector.items.len() % 2 == 1 && !has_gap(vector.items) {
                    let fault = "have an odd number of forms, so a name lacks its value";
                    self.malformed(vector, &format!("the bindings of `{name}` {fault}"));
                    self.doubt(Certainty::Unsure);
                }
                Some((vector, body))
            }
            [_, unknown, body @ ..] if unknown.is_unknown() => {
                self.computed(unknown);
                self.doubt(Certainty::Likely);
                Some((self.scene.shelf.arena().alloc(Node::of(Kind::Vector, &[])), body))
            }
            _ => {
                self.malformed(list, &format!("`{name}` needs a vector of bindings first"));
                self.unsure(&list.items[1..]);
                None
            }
        }
    }

    /// Binds the pairs of `let`, or of `for` with its `:let`, `:when` and `:while`.
    pub(super) fn bind_pairs(&mut self, vector: &Node<'a>, has_modifiers: bool) {
        for run in vector.items.split_inclusive(|node| node.kind == Kind::Gap) {
            let (gap, run) = match run {
                [run @ .., gap] if gap.kind == Kind::Gap => (Some(gap), run),
                _ => (None, run),
            };
            let (pairs, odd) = run.as_chunks();
            for [pattern, value] in pairs {
                match pattern.text {
                    ":let" if has_modifiers && value.kind == Kind::Vector => self.bind_pairs(value, false),
                    ":when" | ":while" if has_modifiers => self.code(value, Place::Value),
                    _ => self.bind_pair(pattern, value),
                }
            }
            self.unsure(odd);
            if let Some(gap) = gap {
                self.doubt(Certainty::Likely);
                self.computed(gap);
            }
        }
    }

    fn bind_pair(&mut self, pattern: &Node<'a>, value: &Node<'a>) {
        self.code(value, Place::Value);
        let is_let = matches!(self.scene.around.last().and_then(|(_, callee)| callee.in_core()), Some("let"));
        match self.arities_of(value).filter(|_| is_let && pattern.kind == Kind::Symbol) {
            Some(arities) => self.bind_name(pattern, pattern.text, arities, false),
            None => self.bind(pattern),
        }
    }

    pub(super) fn let_form(&mut self, list: &Node<'a>, place: Place) {
        self.scoped(|walker| {
            if let Some((vector, body)) = walker.binding_vector(list) {
                walker.bind_pairs(vector, false);
                walker.body(body, place);
            }
        });
    }

    pub(super) fn loop_form(&mut self, list: &Node<'a>) {
        self.scoped(|walker| {
            if let Some((vector, body)) = walker.binding_vector(list) {
                walker.bind_pairs(vector, false);
                let is_counted = !has_gap(vector.items) && list.items[1].kind == Kind::Vector;
                walker.scene.mood.target =
                    if is_counted { Target::Loop(vector.pairs().len()) } else { Target::Unknown };
                walker.scene.mood.is_conditional = true;
                walker.body(body, Place::Tail);
            }
        });
    }

    /// The counts that `node` takes, if it is a `fn` form.
    pub(super) fn arities_of(&self, node: &Node<'a>) -> Option<Arities> {
        let head = node.head().filter(|head| *head == "fn*" || head.ends_with("fn"))?;
        let is_function = head == "fn*" || self.scene.meaning(head).in_core() == Some("fn");
        is_function.then(|| counts(without_name(&node.items[1..]).1))
    }

    /// Walks what follows `fn`.
    pub(super) fn function(&mut self, form: &Node<'a>, forms: &[Node<'a>]) {
        self.scoped(|walker| {
            let (name, arities) = without_name(forms);
            name.into_iter().for_each(|name| walker.bind_name(name, name.text, counts(arities), true));
            walker.arities(form, arities, Receiver::None);
        });
    }

    /// Walks `[x] body` or `([x] body) ([x y] body)`.
    pub(super) fn arities(&mut self, form: &Node<'a>, forms: &[Node<'a>], receiver: Receiver) {
        if self.may_skip(form) {
            return;
        }
        match forms {
            [parameters, body @ ..] if parameters.kind == Kind::Vector => self.arity(parameters, body, receiver),
            [] => self.malformed(form, "a function needs a vector of parameters"),
            [unknown, body @ ..] if unknown.kind == Kind::Unknown && !body.is_empty() => self.scoped(|walker| {
                walker.doubt(Certainty::Likely);
                walker.scene.mood.in_function = true;
                walker.values(forms);
            }),
            _ => {
                let mut taken = Arities::NONE;
                for arity in forms {
                    self.one_of_several(arity, receiver, &mut taken);
                }
            }
        }
    }

    fn one_of_several(&mut self, arity: &Node<'a>, receiver: Receiver, taken: &mut Arities) {
        match arity.items {
            [parameters, body @ ..] if arity.kind == Kind::List && parameters.kind == Kind::Vector => {
                let count = parameters.items.len();
                if count_of(parameters) == Arities::exactly(count) {
                    if taken.takes(count) {
                        self.malformed(parameters, &format!("another arity also takes {count}"));
                    }
                    *taken = taken.or(Arities::exactly(count));
                }
                self.seen.note(arity);
                self.scene.around.push((*arity, super::Meaning::Special));
                self.arity(parameters, body, receiver);
                self.scene.around.pop();
            }
            _ if arity.kind == Kind::Either => self.either(arity, |walker, one| {
                walker.one_of_several(one, receiver, &mut { Arities::NONE });
            }),
            _ => self.scoped(|walker| {
                if !arity.items.first().is_some_and(Node::is_unknown) {
                    walker.malformed(arity, "a vector of parameters is missing, or this form is outside its arity");
                }
                walker.scene.mood.in_function = true;
                walker.doubt(if arity.is_unknown() { Certainty::Likely } else { Certainty::Unsure });
                walker.code(arity, Place::Value);
            }),
        }
    }

    pub(super) fn arity(&mut self, parameters: &Node<'a>, body: &[Node<'a>], receiver: Receiver) {
        self.scoped(|walker| {
            walker.scene.mood.in_function = true;
            walker.metadata(parameters, true);
            let count = parameters.items.iter().filter(|parameter| !parameter.is_symbol("&")).count();
            walker.scene.mood.target = match receiver {
                _ if has_gap(parameters.items) || walker.is_lenient => Target::Unknown,
                Receiver::None | Receiver::Explicit => Target::Function(count),
                Receiver::Fixed => Target::Unknown,
            };
            let outer = walker.scene.locals.len();
            walker.bind(parameters);
            if receiver != Receiver::None {
                walker.scene.locals.excuse_from(outer);
            } else {
                walker.tell(Event::Arity { parameters, body });
            }
            let body = match body {
                [conditions, rest @ ..] if conditions.kind == Kind::Map && !rest.is_empty() => {
                    walker.conditions(conditions);
                    rest
                }
                _ => body,
            };
            walker.body(body, Place::Tail);
        });
    }

    /// `{:pre [...] :post [...]}`. Whatever else the map has is never compiled.
    fn conditions(&mut self, map: &Node<'a>) {
        self.seen.note(map);
        for [key, tests] in map.pairs() {
            self.scoped(|walker| {
                walker.bind_given(&Node::symbol("%"));
                match key.text {
                    ":pre" | ":post" => walker.values(tests.items),
                    _ => walker.unsure(&[*key, *tests]),
                }
            });
        }
    }
}

/// Whether a function is a method, whose parameters are dictated from outside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Receiver {
    None,
    /// `recur` gives it all its parameters.
    Explicit,
    /// Whether `recur` gives it the first depends on the platform.
    Fixed,
}

fn without_name<'n, 'a>(forms: &'n [Node<'a>]) -> (Option<&'n Node<'a>>, &'n [Node<'a>]) {
    match forms {
        [name, rest @ ..] if name.kind == Kind::Symbol => (Some(name), rest),
        _ => (None, forms),
    }
}

/// The counts that `[x] body` or `([x] body) ([x y] body)` takes.
pub(super) fn counts(arities: &[Node]) -> Arities {
    let of_list = |arity: &Node| match arity.kind {
        Kind::Either => counts(arity.items),
        kind => arity.items.first().filter(|_| kind == Kind::List).map_or(Arities::ANY, count_of),
    };
    match arities {
        [] => Arities::ANY,
        [parameters, ..] if parameters.kind == Kind::Vector => count_of(parameters),
        _ => arities.iter().map(of_list).fold(Arities::NONE, Arities::or),
    }
}

pub(super) fn count_of(parameters: &Node) -> Arities {
    let is_plain = |node: &Node| matches!(node.kind, Kind::Symbol | Kind::Vector | Kind::Map);
    match parameters.items.iter().position(|parameter| parameter.is_symbol("&")) {
        _ if parameters.kind != Kind::Vector || !parameters.items.iter().all(is_plain) => Arities::ANY,
        Some(least) => Arities::at_least(least),
        None => Arities::exactly(parameters.items.len()),
    }
}
