//! Binding vectors, parameter lists and destructuring.

use super::Walker;
use pillion_syntax::form::{Form, Kind};

impl<'t> Walker<'t, '_> {
    /// Binds the names of a symbol or a destructuring form.
    pub(super) fn bind(&mut self, pattern: Form<'t>) {
        match pattern.kind() {
            Kind::Symbol => self.locals.push(pattern.bare_text()),
            Kind::Vector => {
                let mut parts = self.parts(pattern).into_iter();
                while let Some(part) = parts.next() {
                    if part.is_keyword(":-") {
                        self.body(parts.next().as_slice());
                    } else {
                        self.bind(part);
                    }
                }
            }
            Kind::Map | Kind::NamespacedMap => self.bind_map(pattern),
            // The macro around it was taken for one that binds here, and is not.
            Kind::List | Kind::Fn => self.code(pattern),
            _ => {}
        }
    }

    fn bind_map(&mut self, pattern: Form<'t>) {
        let parts = self.parts(pattern);
        let entries = || parts.as_chunks::<2>().0.iter().map(|entry| (entry[0], entry[1]));
        // Keys and defaults come first, so that in `{:keys [port] :or {port port}}` the default is the outer name.
        for (key, value) in entries() {
            if key.is_keyword(":or") {
                self.parts(value).into_iter().skip(1).step_by(2).for_each(|default| self.code(default));
            } else if key.kind() != Kind::Keyword {
                self.code(value);
            }
        }
        for (key, value) in entries() {
            match key.keyword().map(|keyword| keyword.name) {
                Some("keys" | "strs" | "syms") => {
                    for name in self.parts(value).into_iter().filter_map(|name| name.symbol().or(name.keyword())) {
                        self.locals.push(name.name);
                    }
                }
                Some("as") => self.bind(value),
                Some(_) => {}
                None => self.bind(key),
            }
        }
    }

    /// Binds the pairs of `let`, or of `for` with its `:let`, `:when` and `:while`.
    pub(super) fn bind_pairs(&mut self, vector: Form<'t>) {
        for pair in self.parts(vector).chunks(2) {
            match *pair {
                [modifier, inner] if modifier.is_keyword(":let") => self.bind_pairs(inner),
                [pattern, value] => {
                    self.code(value);
                    self.bind(pattern);
                }
                _ => self.body(pair),
            }
        }
    }

    /// Walks `[x] body` or `([x] body) ([x y] body)`, and whatever stands in front: docstring, attributes, schema.
    pub(super) fn arities(&mut self, forms: &[Form<'t>]) {
        let mut forms = forms;
        while let [first, rest @ ..] = forms {
            let inner = if first.kind() == Kind::List { self.parts(*first) } else { Vec::new() };
            forms = rest;
            match rest {
                [schema, after @ ..] if first.is_keyword(":-") => {
                    self.code(*schema);
                    forms = after;
                }
                _ if first.kind() == Kind::Vector => return self.arity(*first, rest),
                _ if inner.first().is_some_and(|form| form.kind() == Kind::Vector) => self.arity(inner[0], &inner[1..]),
                _ => self.code(*first),
            }
        }
    }

    pub(super) fn arity(&mut self, parameters: Form<'t>, body: &[Form<'t>]) {
        self.scoped(|walker| {
            walker.bind(parameters);
            walker.metadata(parameters);
            walker.body(body);
        });
    }

    /// Walks what follows `fn`.
    pub(super) fn function(&mut self, forms: &[Form<'t>]) {
        self.scoped(|walker| match forms {
            [name, rest @ ..] if name.kind() == Kind::Symbol => {
                walker.bind(*name);
                walker.arities(rest);
            }
            _ => walker.arities(forms),
        });
    }
}
