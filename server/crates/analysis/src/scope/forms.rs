//! The special forms and macros that bind names or leave some of their arguments unevaluated.

use super::{Role, Use, Walker, is_special};
use crate::outline::{DefinitionKind, is_definer};
use pillion_syntax::form::{Form, Kind, Name};

/// A list with more items is data or a run of forms, since no JVM method could hold it. It is walked without a copy.
const LONGEST_CALL: usize = 1 << 16;

impl<'t> Walker<'t, '_> {
    pub(super) fn list(&mut self, form: Form<'t>) {
        if form.size() > LONGEST_CALL && form.child(LONGEST_CALL).is_some() {
            return self.items(form);
        }
        let parts = self.parts(form);
        let Some((&first, arguments)) = parts.split_first() else { return };
        if !is_special_form(form, first.bare_text()) {
            self.code(first);
        }
        match first.symbol().filter(|_| !self.locals.contains(first.bare_text())) {
            Some(head) if is_definer(head.name) => self.definition(head, arguments),
            Some(head) => self.scoped(|walker| walker.call(form, head, arguments)),
            None => self.body(arguments),
        }
    }

    fn call(&mut self, form: Form<'t>, head: Name<'t>, arguments: &[Form<'t>]) {
        let is_vector = |form: &Form| form.kind() == Kind::Vector;
        // A step of `->` lacks its first argument.
        let is_cut = matches!(head.name, "as->" | "case" | "." | "..") && is_threaded(form);
        let (subject, rest) = arguments.split_at(if is_cut { 0 } else { arguments.len().min(1) });
        match (head.name, arguments) {
            ("ns", _) if head.in_core().is_some() => {}
            ("quote", _) => self.quoted(form),
            ("var", [name]) if head.namespace.is_none() => self.report(*name, Role::Var),
            ("fn" | "fn*" | "bound-fn", _) => self.function(arguments),
            ("if-let" | "if-some", [bindings, branches @ ..]) if is_vector(bindings) => {
                let (then, otherwise) = branches.split_at(branches.len().min(1));
                self.body(otherwise);
                self.bind_pairs(*bindings);
                self.body(then);
            }
            ("binding" | "with-redefs", [bindings, body @ ..]) if is_vector(bindings) => {
                for (n, part) in self.parts(*bindings).into_iter().enumerate() {
                    if n % 2 == 0 { self.report(part, Role::Var) } else { self.code(part) }
                }
                self.body(body);
            }
            (name, [bindings, body @ ..]) if is_vector(bindings) && binds_pairs(name, body) => {
                self.bind_pairs(*bindings);
                self.body(body);
            }
            ("letfn", [functions, body @ ..]) if is_vector(functions) => {
                let functions: Vec<_> = self.parts(*functions).into_iter().map(|spec| self.parts(spec)).collect();
                functions.iter().filter_map(|spec| spec.first()).for_each(|&name| self.bind(name));
                functions.iter().for_each(|spec| self.function(spec));
                self.body(body);
            }
            ("catch", [class, name, body @ ..]) if head.namespace.is_none() => {
                self.code(*class);
                self.arity(*name, body);
            }
            ("as->", _) if !rest.is_empty() => {
                self.body(subject);
                self.arity(rest[0], &rest[1..]);
            }
            ("this-as", [name, body @ ..]) => self.arity(*name, body),
            ("async", [done, body @ ..]) if done.kind() == Kind::Symbol && !body.is_empty() => self.arity(*done, body),
            ("are", [names, test, values @ ..]) if is_vector(names) => {
                self.arity(*names, &[*test]);
                self.body(values);
            }
            (
                "GET" | "POST" | "PUT" | "PATCH" | "DELETE" | "HEAD" | "OPTIONS" | "ANY" | "context",
                [path, names, body @ ..],
            ) if !body.is_empty() && matches!(names.kind(), Kind::Vector | Kind::Map | Kind::Symbol) => {
                self.code(*path);
                self.arity(*names, body);
            }
            ("amap" | "areduce", [array, index, result, body @ ..]) => {
                self.code(*array);
                self.bind(*index);
                self.arity(*result, body);
            }
            ("case", _) if head.in_core().is_some() => {
                self.body(subject);
                rest.chunks(2).for_each(|clause| self.body(&clause[clause.len() - 1..]));
            }
            (".", _) => {
                self.body(subject);
                let (member, arguments) = rest.split_at(rest.len().min(1));
                self.members(member);
                self.body(arguments);
            }
            ("..", _) => {
                self.body(subject);
                self.members(rest);
            }
            ("memfn" | "import", _) if head.in_core().is_some() => {}
            ("reify" | "extend-type" | "specify" | "specify!", _) => self.implementations(None, arguments),
            ("extend-protocol", [protocol, ..]) => self.implementations(protocol.symbol(), arguments),
            ("extend", [_, implementations @ ..]) if head.in_core().is_some() => {
                self.body(arguments);
                implementations.as_chunks::<2>().0.iter().for_each(|pair| self.method_keys(pair[0], pair[1]));
            }
            ("proxy", [classes, constructor_arguments, methods @ ..]) => {
                self.body(&[*classes, *constructor_arguments]);
                for owner in self.parts(*classes).into_iter().filter_map(Form::symbol) {
                    let names = methods.iter().filter_map(|method| method.child(0));
                    names.for_each(|name| self.report(name, Role::Method(owner)));
                }
                self.locals.push("this");
                self.implementations(None, methods);
            }
            _ => self.body(arguments),
        }
    }

    /// `extend` takes a protocol's methods as a map from keywords.
    fn method_keys(&mut self, protocol: Form<'t>, methods: Form<'t>) {
        let Some(owner) = protocol.symbol().filter(|_| methods.kind() == Kind::Map) else { return };
        for form in self.parts(methods).into_iter().step_by(2) {
            if let Some(name) = form.keyword() {
                (self.visit)(Use { form, name, role: Role::Method(owner) }, &self.locals);
            }
        }
    }

    /// Walks `field` or `(method arguments)`, whose names belong to a class.
    fn members(&mut self, members: &[Form<'t>]) {
        for &member in members {
            self.body(self.parts(member).get(1..).unwrap_or_default());
        }
    }

    fn definition(&mut self, head: Name<'t>, arguments: &[Form<'t>]) {
        use DefinitionKind::*;
        let kind = DefinitionKind::of(head.name);
        let Some((&name, rest)) = arguments.split_first() else { return };
        let is_new_name = name.symbol().is_some_and(|name| name.namespace.is_none());
        match kind {
            Method => {
                let (name_and_dispatch, function) = arguments.split_at(arguments.len().min(2));
                self.body(name_and_dispatch);
                return self.function(function);
            }
            _ if !is_new_name || (kind == Other && !self.locals.stack.is_empty()) => return self.body(arguments),
            _ => self.define(name),
        }
        match kind {
            Declaration => rest.iter().for_each(|&name| self.define(name)),
            Function | Macro => self.arities(rest),
            Other if is_function_like(rest) => self.arities(rest),
            Protocol => {
                for &signature in rest.iter().filter(|part| part.kind() == Kind::List) {
                    self.parts(signature).into_iter().take(1).for_each(|method| self.define(method));
                }
            }
            Record | Type => self.scoped(|walker| {
                rest.iter().take(1).for_each(|&fields| walker.bind(fields));
                walker.implementations(None, rest.get(1..).unwrap_or_default());
            }),
            Interface => {}
            _ => self.body(rest),
        }
    }

    fn define(&mut self, name: Form<'t>) {
        self.metadata(name);
        self.report(name, Role::Definition);
    }

    /// Walks protocols and types, each followed by its methods. With `protocol`, all the methods are of that one.
    fn implementations(&mut self, protocol: Option<Name<'t>>, forms: &[Form<'t>]) {
        let mut owner = protocol;
        for &form in forms {
            let parts = self.parts(form);
            match parts.as_slice() {
                [name, arities @ ..] if form.kind() == Kind::List && arities.first().is_some_and(|&a| is_arity(a)) => {
                    owner.into_iter().for_each(|owner| self.report(*name, Role::Method(owner)));
                    self.arities(arities);
                }
                _ => {
                    owner = protocol.or(form.symbol());
                    self.code(form);
                }
            }
        }
    }
}

/// A namespace may have a var called `def` or `catch`, but the special form comes first.
fn is_special_form(list: Form, head: &str) -> bool {
    match head {
        "catch" | "finally" => {
            let mut around = list.ancestors().skip(1);
            around.find_map(Form::head).is_some_and(|head| head.name.contains("try"))
        }
        name => is_special(name),
    }
}

/// Whether a form with this head takes a vector of names and values.
fn binds_pairs(name: &str, body: &[Form]) -> bool {
    match name.trim_end_matches('*') {
        "let" | "loop" | "for" | "doseq" | "dotimes" | "when-some" | "when-first" | "go-loop" | "for-all" | "plet"
        | "mlet" | "let-flow" => true,
        "with-meta" => false,
        name if name.contains("redef") || name.contains("binding") => false,
        name => !body.is_empty() && (name.ends_with("-let") || name.starts_with("with-")),
    }
}

fn is_arity(form: Form) -> bool {
    form.kind() == Kind::Vector || (form.kind() == Kind::List && form.child(0).is_some_and(is_arity))
}

/// Whether what follows the name in an unknown `def...` has parameters and a body, and is not just a value.
fn is_function_like(rest: &[Form]) -> bool {
    let start = rest.iter().position(|form| !matches!(form.kind(), Kind::String | Kind::Map)).unwrap_or(rest.len());
    match &rest[start..] {
        [only] => only.kind() == Kind::List && is_arity(*only),
        [first, ..] => is_arity(*first) || first.is_keyword(":-"),
        [] => false,
    }
}

fn is_threaded(form: Form) -> bool {
    let Some(parent) = form.parent() else { return false };
    let position = || parent.children().position(|child| child == form).unwrap_or_default();
    match parent.core_head() {
        Some("->" | "some->" | "doto") => parent.child(1) != Some(form),
        Some("cond->") => parent.child(1) != Some(form) && position() % 2 == 1,
        _ => false,
    }
}
