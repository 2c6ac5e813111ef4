//! The forms that make vars.

use super::bindings::{Receiver, counts};
use super::{Certainty, Event, Meaning, Named, Place, Reach, Role, Target, Walker};
use crate::model::{Arities, Platform, Var};
use crate::node::{Kind, Node};

/// What a function's text has if calling it may add names to a namespace. In a macro only the first tells.
const INTERNING: [&str; 7] = ["(intern ", "(eval ", "(eval\n", "(refer ", "(load ", "(load-", "(.refer "];

impl<'a> Walker<'a, '_> {
    /// Walks `list` as the core's definer `name`. False if that is none.
    pub(super) fn definition(&mut self, definer: &str, list: &Node<'a>) -> bool {
        match (definer, &list.items[1..]) {
            ("defn" | "defn-" | "defmacro" | "definline", [name, rest @ ..]) => self.defn(definer, list, name, rest),
            ("defonce" | "goog-define" | "defstruct", [name, rest @ ..]) => {
                self.define(list, name, Var::PLAIN, false);
                self.anywhere(rest);
            }
            ("declare", names) => {
                for name in names {
                    self.define(list, name, Var { is_declared: true, ..Var::PLAIN }, false);
                }
            }
            ("defmulti", [name, rest @ ..]) => {
                let dispatch = rest.iter().find(|node| !matches!(node.kind, Kind::String | Kind::Map));
                let arities = dispatch.and_then(|dispatch| self.arities_of(dispatch)).unwrap_or(Arities::ANY);
                self.define(list, name, Var { arities, ..Var::PLAIN }, false);
                self.values(rest);
            }
            ("defmethod", [multimethod, dispatch, function @ ..]) => {
                self.defmethod(list, multimethod, dispatch, function)
            }
            ("intern" | "eval" | "load" | "load-file" | "load-string" | "load-reader", arguments) => {
                self.interning(definer, list, arguments);
            }
            ("alter-meta!" | "alter-var-root" | "reset-meta!", [var, ..]) => {
                self.altered(var);
                self.arguments(list);
            }
            _ => return false,
        }
        true
    }

    /// Gives the namespace a var. `is_settled` unless it is meant to be given a value again.
    pub(super) fn define(&mut self, form: &Node<'a>, name: &Node<'a>, var: Var, is_settled: bool) {
        if self.is_sweeping {
            self.symbol(name, Role::Definition);
            return;
        }
        if name.kind != Kind::Symbol {
            if name.is_unknown() {
                self.may_define_from_call(true);
            }
            return self.malformed(name, "a definition's name must be a symbol");
        }
        self.symbol(name, Role::Definition);
        let (mood, key) = (self.scene.mood, name.name().name);
        let place = self.scene.around.iter().rev().find_map(|(list, _)| list.span()).unwrap_or_default();
        let is_dynamic = name.is_marked(":dynamic");
        let var = Var {
            arities: if is_dynamic || name.is_marked(":redef") { Arities::ANY } else { var.arities },
            is_macro: var.is_macro || name.is_marked(":macro"),
            is_private: var.is_private || name.is_marked(":private"),
            is_dynamic,
            is_const: name.is_marked(":const"),
            // Unknown metadata may make a macro of it, which nobody does to a `defn`.
            is_opaque: var.is_opaque || (form.head() == Some("def") && name.meta.iter().any(Node::is_unknown)),
            is_settled: is_settled && !mood.is_conditional && !mood.in_function && mood.certainty == Certainty::Sure,
            in_comment: mood.in_comment,
            span: (place.start as u32, place.end as u32),
            has_source: var.has_source && form.span() == Some(place),
            ..var
        };
        let earlier = self.scene.namespace.vars.get(key).copied();
        self.tell(Event::Defined { form, name, var, earlier });
        let kept = match earlier.filter(|earlier| !earlier.in_comment) {
            Some(_) if var.in_comment => return,
            Some(earlier) if var.is_declared => earlier,
            // Which of the two is in force is not known.
            Some(earlier) if !var.is_settled && !earlier.is_declared => Var {
                arities: var.arities.or(earlier.arities),
                is_private: var.is_private && earlier.is_private,
                is_opaque: var.is_opaque || var.is_macro != earlier.is_macro,
                has_source: false,
                ..var
            },
            _ => var,
        };
        self.scene.namespace.vars.insert(key.into(), kept);
        self.var_metadata(name);
    }

    /// The metadata of a var is evaluated, its `:tag` too.
    fn var_metadata(&mut self, name: &Node<'a>) {
        for meta in name.meta {
            match meta.kind {
                Kind::Symbol => drop(self.symbol(meta, Role::Hint { is_checked: true })),
                Kind::Map => self.attributes(meta),
                _ => {}
            }
        }
    }

    fn attributes(&mut self, map: &Node<'a>) {
        match self.scene.platform {
            _ if self.reach == Reach::Definitions => {}
            Platform::JavaScript => self.unsure(map.items),
            _ => self.anywhere(map.items),
        }
    }

    pub(super) fn def(&mut self, list: &Node<'a>) {
        let [_, name, rest @ ..] = list.items else { return };
        let value = rest.last();
        let original = value.and_then(|value| self.original(value));
        let arities = match original {
            // `(def hook identity)` waits to be set to another function.
            Some(Named { name: "identity", .. }) => Arities::ANY,
            Some(named) => named.var.arities,
            None => value.and_then(|value| self.arities_of(value)).unwrap_or(Arities::ANY),
        };
        let is_macro = name.is_marked(":macro");
        // `(def f (wrap f))` builds on the value before it.
        let builds_on = value.is_some_and(|value| value.any(&mut |node| node.is_symbol(name.text)));
        // The value of `#'other` may become a macro by a later call.
        let has_var = |value: &Node| name.at().is_none() && value.any(&mut |node| node.head() == Some("var"));
        let is_opaque = original.map_or(value.is_some_and(has_var), |named| named.var.is_macro || named.var.is_opaque);
        let arities = if is_macro || is_opaque { Arities::ANY } else { arities };
        let var = Var { arities, is_opaque, is_declared: value.is_none(), has_source: true, ..Var::PLAIN };
        self.define(list, name, var, !builds_on || arities != Arities::ANY);
        if let Some(Named { namespace, name: other, .. }) = original.filter(|_| !self.is_sweeping) {
            self.scene.namespace.originals.insert(name.text.into(), format!("{namespace}/{other}").into());
        }
        if rest.len() == 2 && rest[0].kind != Kind::String {
            self.malformed(list, "`def` has two values; a function needs `defn`");
            return self.unsure(rest);
        }
        self.scoped(|walker| {
            // A value that a macro computes defines nothing more.
            walker.scene.mood.in_function |= rest.iter().any(Node::is_unknown);
            walker.values(rest);
        });
    }

    /// The var whose value `x`, `#'x` or `@#'x` is.
    fn original(&self, value: &Node<'a>) -> Option<Named<'a>> {
        let meaning = match (value.head().map(|head| head.trim_prefix("clojure.core/")), value.items) {
            (Some("deref" | "var-get"), [_, var]) if var.head() == Some("var") => return self.original(var),
            (Some("var"), [_, name]) if name.kind == Kind::Symbol => self.scene.global(name.text),
            _ if value.kind == Kind::Symbol => self.scene.meaning(value.text),
            _ => return None,
        };
        if let Meaning::Var(named) = meaning { Some(named) } else { None }
    }

    fn defn(&mut self, definer: &str, list: &Node<'a>, name: &Node<'a>, mut rest: &[Node<'a>]) {
        let mut attributes = Vec::new();
        if rest.first().is_some_and(|doc| doc.kind == Kind::String) {
            rest = &rest[1..];
        }
        // What a macro computes before the arities is a docstring or attributes.
        while let [unknown, after @ ..] = rest
            && unknown.kind == Kind::Unknown
            && after.first().is_some_and(|next| matches!(next.kind, Kind::Map | Kind::Either) || is_arity(next))
        {
            rest = after;
        }
        if let [map, after @ ..] = rest
            && map.kind == Kind::Map
        {
            attributes.push(*map);
            rest = after;
        }
        if let [arities @ .., map] = rest
            && map.kind == Kind::Map
            && rest[0].kind == Kind::List
        {
            attributes.push(*map);
            rest = arities;
        }
        let is_set = |key| attributes.iter().any(|map| map.get(key).is_some_and(Node::is_truthy));
        let text = list.span().map_or("", |span| &self.scene.text[span]);
        let var = Var {
            arities: if is_set(":dynamic") { Arities::ANY } else { counts(rest) },
            is_macro: definer == "defmacro" && !is_set(":dynamic"),
            is_private: definer == "defn-" || is_set(":private"),
            is_opaque: is_set(":macro"),
            interns: INTERNING
                .iter()
                .take(if definer == "defmacro" { 1 } else { INTERNING.len() })
                .any(|it| text.contains(it))
                || definer != "defmacro" && self.calls_an_interner(rest),
            has_source: true,
            ..Var::PLAIN
        };
        self.define(list, name, var, true);
        self.interners.extend(var.interns.then_some(name.text));
        self.scoped(|walker| {
            if definer == "defmacro" {
                // The compiler of ClojureScript runs it on the JVM.
                if walker.scene.platform == Platform::JavaScript {
                    walker.doubt(Certainty::Unsure);
                }
                walker.bind_given(&Node::symbol("&form"));
                walker.bind_given(&Node::symbol("&env"));
            }
            attributes.iter().for_each(|map| walker.attributes(map));
            let is_plain = |node: &Node| matches!(node.kind, Kind::Vector | Kind::List);
            // Libraries put schemas, mixins and more before the parameters.
            let start = if walker.is_lenient { start_of_arities(rest) } else { 0 };
            if start > 0 && !rest[..start].iter().all(is_plain) {
                walker.unsure(&rest[..start]);
            }
            walker.scene.mood.in_function = true;
            walker.arities(list, &rest[start..], Receiver::None);
        });
    }

    fn defmethod(&mut self, list: &Node<'a>, multimethod: &Node<'a>, dispatch: &Node<'a>, function: &[Node<'a>]) {
        if let Some(head) = dispatch.quoted().filter(|_| multimethod.name().name == "assert-expr") {
            self.scene.namespace.assertions.push(head.name().name.into());
        }
        self.values(&[*multimethod, *dispatch]);
        self.scoped(|walker| {
            let name = function.first().filter(|name| name.kind == Kind::Symbol);
            name.into_iter().for_each(|name| walker.bind_given(name));
            walker.scene.mood.in_function = true;
            walker.arities(list, &function[usize::from(name.is_some())..], Receiver::Explicit);
        });
    }

    pub(super) fn test(&mut self, list: &Node<'a>, name: &Node<'a>, body: &[Node<'a>]) {
        self.define(list, name, Var::PLAIN, true);
        self.scoped(|walker| {
            (walker.scene.mood.in_function, walker.scene.mood.target) = (true, Target::Unknown);
            if !walker.may_skip(list) {
                walker.body(body, Place::Value);
            }
        });
    }

    /// A call that may add names to the namespace, if it runs while the file loads.
    fn interning(&mut self, function: &str, list: &Node<'a>, arguments: &[Node<'a>]) {
        match arguments {
            [_, name, ..] if function == "intern" && name.quoted().is_some_and(|name| name.kind == Kind::Symbol) => {
                self.define(list, &name.items[1], Var { is_opaque: true, ..Var::PLAIN }, false);
            }
            [code] if function == "eval" && is_inert(code) => {}
            _ if !self.scene.mood.in_function || self.is_run_at_load() => self.open(function != "intern"),
            _ => {}
        }
        self.arguments(list);
    }

    /// Whether `forms` name a function of this file that may add names to a namespace.
    pub(super) fn calls_an_interner(&self, forms: &[Node<'a>]) -> bool {
        let is_one = |node: &Node| node.kind == Kind::Symbol && self.interners.contains(&node.text);
        !self.interners.is_empty() && forms.iter().any(|form| form.any(&mut |node| is_one(node)))
    }

    /// Whether the function around is one without a name, such as `run!` may be given.
    fn is_run_at_load(&self) -> bool {
        let is_definition = |(list, _): &(Node, Meaning)| {
            list.items[0].name().name.starts_with("def") || list.items[0].name().name.starts_with("extend")
        };
        !self.scene.around.iter().any(is_definition)
    }

    /// From here on the namespace may have vars that analysis has not seen, and `with_links` aliases and imports too.
    pub(super) fn open(&mut self, with_links: bool) {
        if !self.is_sweeping {
            self.scene.namespace.has_unknown_vars = true;
            self.scene.namespace.has_unknown_links |= with_links;
        }
    }

    /// `#'x` may be given another function, or be made a macro.
    pub(super) fn altered(&mut self, var: &Node<'a>) {
        let name = var.items.get(1).filter(|_| var.head() == Some("var")).map(|name| name.name().name);
        if let Some(var) = name.and_then(|name| self.scene.namespace.vars.get_mut(name)) {
            let is_opaque = var.is_opaque || (!var.is_macro && var.arities == Arities::ANY);
            *var = Var { arities: Arities::ANY, is_private: false, is_opaque, ..*var };
        }
    }
}

/// Whether `code` is quoted, and has nothing in it that may give a namespace a name.
fn is_inert(code: &Node) -> bool {
    let names = |node: &Node| {
        let name = node.name().name;
        let is_linker = matches!(name, "intern" | "require" | "use" | "import" | "refer" | "alias" | "load" | "in-ns");
        is_linker || name.starts_with("def") || matches!(node.kind, Kind::Unquote | Kind::UnquoteSplicing)
    };
    (code.kind == Kind::SyntaxQuote || code.quoted().is_some()) && !code.any(&mut |node| names(node))
}

/// Where the parameter vector, or the first of several arities, stands among `forms`.
pub(super) fn start_of_arities(forms: &[Node]) -> usize {
    let is_start = |(index, node): (usize, &Node)| {
        let is_schema = index > 0 && forms[index - 1].is_keyword(":-");
        !is_schema && is_arity(node)
    };
    forms.iter().enumerate().position(is_start).unwrap_or(0)
}

pub(super) fn is_arity(node: &Node) -> bool {
    node.kind == Kind::Vector
        || (node.kind == Kind::List && node.items.first().is_some_and(|it| it.kind == Kind::Vector))
}
