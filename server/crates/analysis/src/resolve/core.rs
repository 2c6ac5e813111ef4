//! The macros of the core and of its test library, and the functions that change a namespace.

use super::bindings::{Receiver, counts};
use super::{Certainty, Meaning, Place, Reach, Role, Target, Walker};
use crate::model::Platform;
use crate::node::{Kind, Node, has_gap};

/// A longer chain of steps is walked step by step, and not as one nested form.
const LONGEST_CHAIN: usize = 40;

impl<'a> Walker<'a, '_> {
    /// Walks `list` as a call of the core's `name`. False if that has no shape of its own.
    pub(super) fn core_form(&mut self, name: &str, list: &Node<'a>, place: Place) -> bool {
        let arguments = &list.items[1..];
        match (name, arguments) {
            ("let", _) => self.let_form(list, place),
            ("loop", _) => self.loop_form(list),
            ("fn" | "bound-fn", _) => self.function(list, arguments),
            ("if-let" | "if-some" | "when-let" | "when-some" | "when-first", _) => self.test_binding(name, list, place),
            ("for" | "doseq" | "dotimes" | "with-open" | "with-local-vars" | "simple-benchmark", _) => {
                self.repeating(name, list);
            }
            ("binding" | "with-redefs", _) => self.rebinding(list),
            ("letfn", [functions, body @ ..]) if functions.kind == Kind::Vector => self.letfn(functions, body, place),
            ("when" | "when-not", [test, body @ ..]) => self.scoped(|walker| {
                walker.code(test, Place::Value);
                walker.scene.mood.is_conditional = true;
                walker.body(body, place);
            }),
            ("if-not", [test, branches @ ..]) => {
                self.code(test, Place::Value);
                self.branches(branches, place);
            }
            ("and" | "or", [tests @ .., last]) => {
                self.branches(tests, Place::Value);
                self.branches([last], if place == Place::Tail { place } else { Place::Value });
            }
            ("cond" | "condp" | "case", _) => self.choice(name, list, place),
            ("->" | "->>" | "some->" | "some->>" | "doto" | "cond->" | "cond->>" | "..", [value, steps @ ..]) => {
                self.threaded(name, list, value, steps, place);
            }
            ("as->", [value, name, steps @ ..]) => self.scoped(|walker| {
                walker.code(value, Place::Value);
                walker.bind_given(name);
                walker.anywhere(steps);
            }),
            ("vswap!", [volatile, function, rest @ ..]) => {
                self.code(volatile, Place::Value);
                let call = self.list_of(&[&[*function, Node::VALUE], rest].concat());
                self.code(&Node::of(Kind::List, call), Place::Value);
            }
            ("this-as", [name, body @ ..]) => self.scoped(|walker| {
                walker.bind_given(name);
                walker.body(body, place);
            }),
            ("amap" | "areduce", [array, index, result, body @ ..]) => self.scoped(|walker| {
                walker.code(array, Place::Value);
                walker.bind_given(index);
                walker.bind_given(result);
                walker.anywhere(body);
            }),
            ("with-precision", [precision, key, _, body @ ..]) if key.is_keyword(":rounding") => {
                self.code(precision, Place::Value);
                self.anywhere(body);
            }
            ("proxy-super", [_, rest @ ..]) => self.values(rest),
            ("comment", _) => self.comment(arguments),
            ("memfn" | "gen-class" | "gen-interface" | "js-comment" | "js-inline-comment", _) => self.generated(list),
            ("exists?" | "macroexpand" | "macroexpand-1" | "unsafe-cast" | "sync" | "caching-hash", _)
                if self.scene.platform == Platform::JavaScript || name == "sync" =>
            {
                self.unsure(arguments);
            }
            _ => return self.definition(name, list) || self.type_form(name, list) || self.namespace_form(name, list),
        }
        true
    }

    /// The same for clojure.test and cljs.test.
    pub(super) fn test_form(&mut self, name: &str, list: &Node<'a>) -> bool {
        match (name, &list.items[1..]) {
            ("deftest" | "deftest-", [name, body @ ..]) => self.test(list, name, body),
            ("is", [assertion, message @ ..]) => {
                self.assertion(assertion);
                self.values(message);
            }
            ("are", [names, test, values @ ..]) if names.kind == Kind::Vector => self.are(list, names, test, values),
            ("async", [done, body @ ..]) => self.scoped(|walker| {
                walker.bind_given(done);
                walker.anywhere(body);
            }),
            ("testing", [what, body @ ..]) => {
                self.code(what, Place::Value);
                self.body(body, Place::Value);
            }
            ("with-test" | "set-test" | "use-fixtures" | "run-tests" | "with-test-out", rest) => self.anywhere(rest),
            _ => return false,
        }
        true
    }

    /// Walks code that a macro puts in places of its own, where `recur` may be right or wrong.
    pub(super) fn anywhere(&mut self, nodes: &[Node<'a>]) {
        self.scoped(|walker| {
            walker.scene.mood.target = Target::Unknown;
            walker.branches(nodes, Place::Value);
        });
    }

    fn test_binding(&mut self, name: &str, list: &Node<'a>, place: Place) {
        self.scoped(|walker| {
            let Some((vector, body)) = walker.binding_vector(list) else { return };
            if vector.items.len() != 2 && vector.items.len() % 2 == 0 && !has_gap(vector.items) {
                walker.malformed(vector, &format!("`{name}` takes one name and one value; put the others in a `let`"));
            }
            let is_if = name.starts_with("if");
            if is_if && body.len() > 2 {
                let fix = "put a branch of several forms in `do`";
                walker.malformed(list, &format!("`{name}` has {} branches, and takes 2; {fix}", body.len()));
            }
            let (bound, otherwise) = body.split_at(if is_if { body.len().min(1) } else { body.len() });
            walker.scoped(|walker| {
                walker.bind_pairs(vector, false);
                walker.scene.mood.is_conditional = true;
                walker.body(bound, place);
            });
            walker.branches(otherwise, place);
        });
    }

    fn repeating(&mut self, name: &str, list: &Node<'a>) {
        self.scoped(|walker| {
            let Some((vector, body)) = walker.binding_vector(list) else { return };
            walker.scene.mood.target = Target::Unknown;
            walker.scene.mood.is_conditional = true;
            walker.bind_pairs(vector, matches!(name, "for" | "doseq"));
            walker.body(body, if matches!(name, "doseq") { Place::Statement } else { Place::Value });
        });
    }

    fn rebinding(&mut self, list: &Node<'a>) {
        self.scoped(|walker| {
            let Some((vector, body)) = walker.binding_vector(list) else { return };
            if has_gap(vector.items) {
                walker.unsure(vector.items);
            } else {
                for [name, value] in vector.pairs() {
                    walker.symbol(name, Role::Var);
                    walker.code(value, Place::Value);
                }
            }
            walker.scene.mood.target = Target::Unknown;
            walker.body(body, Place::Value);
        });
    }

    fn letfn(&mut self, functions: &Node<'a>, body: &[Node<'a>], place: Place) {
        self.seen.note(functions);
        self.scoped(|walker| {
            for function in functions.items {
                match function.items {
                    [name, rest @ ..] if function.head().is_some() => {
                        walker.bind_name(name, name.text, counts(rest), false)
                    }
                    _ => {
                        walker.malformed(function, "each function of `letfn` is a list: (name [parameters] body)");
                        walker.doubt(if function.is_unknown() { Certainty::Likely } else { Certainty::Unsure });
                    }
                }
            }
            for function in functions.items.iter().filter(|function| function.head().is_some()) {
                walker.seen.note(function);
                walker.scene.around.push((*function, Meaning::Special));
                walker.arities(function, &function.items[1..], Receiver::None);
                walker.scene.around.pop();
            }
            walker.body(body, place);
        });
    }

    fn choice(&mut self, name: &str, list: &Node<'a>, place: Place) {
        let arguments = &list.items[1..];
        let leading = match name {
            "cond" => 0,
            "case" => 1,
            _ => 2,
        };
        let (subject, clauses) = arguments.split_at(leading.min(arguments.len()));
        self.values(subject);
        if has_gap(arguments) {
            return if name == "case" { self.unsure(clauses) } else { self.anywhere(clauses) };
        }
        if clauses.iter().any(|clause| clause.is_keyword(":>>")) {
            return self.anywhere(clauses);
        }
        let (pairs, default) = clauses.as_chunks();
        if name == "cond" && !default.is_empty() {
            self.malformed(list, "`cond` has an odd number of forms, so a test lacks its result");
            return self.anywhere(clauses);
        }
        let mut constants = rustc_hash::FxHashSet::default();
        for [test, result] in pairs {
            if name == "case" {
                self.constants(test, &mut constants);
            } else {
                self.branches([test], Place::Value);
            }
            self.branches([result], place);
        }
        self.branches(default, place);
    }

    fn constants(&mut self, test: &Node<'a>, known: &mut rustc_hash::FxHashSet<(bool, &'a str)>) {
        self.seen.note_all(test);
        let is_js = self.scene.platform == Platform::JavaScript;
        let all = if test.kind == Kind::List { test.items } else { std::slice::from_ref(test) };
        for name in all.iter().filter(|it| it.kind == Kind::Symbol && is_js) {
            if matches!(self.scene.global(name.text), Meaning::Var(named) if named.var.is_const) {
                self.symbol(name, Role::Var);
            }
        }
        for constant in all.iter().filter(|it| matches!(it.kind, Kind::Keyword | Kind::String | Kind::Number)) {
            if !known.insert((constant.kind == Kind::String, constant.text)) {
                self.malformed(constant, &format!("`case` has the constant `{}` twice", constant.text));
            }
        }
    }

    fn threaded(&mut self, name: &str, list: &Node<'a>, value: &Node<'a>, steps: &[Node<'a>], place: Place) {
        let is_last = name.ends_with(">>");
        if has_gap(&list.items[1..]) {
            self.code(value, Place::Value);
            return self.unsure(steps);
        }
        if name == ".." {
            let dot = |target: Node<'a>, member: &Node<'a>| {
                Node::of(Kind::List, self.list_of(&[Node::symbol("."), target, *member]))
            };
            let first = steps.first().map_or(*value, |member| dot(*value, member));
            let others = Vec::from_iter(steps.iter().skip(1).map(|member| dot(Node::VALUE, member)));
            self.code(&first, Place::Value);
            return self.values(&others);
        }
        if name.starts_with('-') && steps.len() <= LONGEST_CHAIN {
            let nested = steps.iter().fold(*value, |inner, step| self.step(step, inner, is_last));
            return self.code(&nested, place);
        }
        self.code(value, Place::Value);
        let is_cond = name.starts_with("cond");
        if is_cond && steps.len() % 2 == 1 {
            self.malformed(list, &format!("`{name}` has a test without a step"));
            return self.unsure(steps);
        }
        for (index, step) in steps.iter().enumerate() {
            let is_test = is_cond && index % 2 == 0;
            self.anywhere(&[if is_test { *step } else { self.step(step, Node::VALUE, is_last) }]);
        }
    }

    /// `step` with `value` as its first or last argument.
    fn step(&self, step: &Node<'a>, value: Node<'a>, is_last: bool) -> Node<'a> {
        let arena = self.scene.shelf.arena();
        if step.kind != Kind::List || step.items.is_empty() {
            return Node::of(Kind::List, arena.alloc_slice_copy(&[step.with_meta(&[]), value])).placed_at(step);
        }
        let gap = if is_last { step.items.len() } else { 1 };
        let item = |index: usize| if index == gap { value } else { step.items[index - usize::from(index > gap)] };
        step.with_items(arena.alloc_slice_fill_with(step.items.len() + 1, item))
    }

    fn comment(&mut self, forms: &[Node<'a>]) {
        if self.reach != Reach::Everything {
            return;
        }
        let is_link =
            |node: &Node| matches!(node.head(), Some("ns" | "in-ns" | "require" | "use" | "import" | "alias"));
        let has_links = forms.iter().any(|form| form.any(&mut |node| is_link(node)));
        let before = has_links.then(|| (self.scene.namespace.clone(), self.scene.name));
        let here = &self.scene.namespace;
        let unknowns = (here.has_unknown_vars, here.has_unknown_links, here.stems.len());
        self.scoped(|walker| {
            walker.scene.mood.in_comment = true;
            walker.anywhere(forms);
        });
        // A comment never runs, so it leaves the namespace as it was.
        if let Some(before) = before {
            (self.scene.namespace, self.scene.name) = before;
        }
        let here = &mut self.scene.namespace;
        (here.has_unknown_vars, here.has_unknown_links) = (unknowns.0, unknowns.1);
        here.stems.truncate(unknowns.2);
    }

    /// `(is (thrown? Class body))` and its like are no calls.
    fn assertion(&mut self, assertion: &Node<'a>) {
        let head = assertion.head().filter(|head| matches!(self.scene.meaning(head), Meaning::Missing(_)));
        let Some(head) = head.filter(|head| self.may_be_assertion(head)) else {
            return self.anywhere(std::slice::from_ref(assertion));
        };
        self.seen.note(assertion);
        self.seen.note(&assertion.items[0]);
        self.scene.around.push((*assertion, Meaning::Special));
        match (head, assertion.items) {
            ("thrown?" | "thrown-with-msg?", [_, class, body @ ..]) => {
                self.symbol(class, Role::Class);
                self.anywhere(body);
            }
            (_, items) => self.unsure(&items[1..]),
        }
        self.scene.around.pop();
    }

    /// Any library that is loaded may have taught `is` this head.
    fn may_be_assertion(&self, head: &str) -> bool {
        let name = pillion_syntax::form::Name::parse(head).name;
        let teaches = |namespace: &crate::model::Namespace| namespace.assertions.iter().any(|it| **it == *name);
        name.starts_with("thrown")
            || name == "match?"
            || teaches(&self.scene.namespace)
            || self.scene.loaded().any(|(_, found)| found.is_none_or(teaches))
    }

    /// The values are put where the names stand, and may be anything that makes sense there.
    fn are(&mut self, list: &Node<'a>, names: &Node<'a>, test: &Node<'a>, values: &[Node<'a>]) {
        let width = names.items.len();
        if width > 0 && !values.len().is_multiple_of(width) {
            let count = values.len();
            self.malformed(list, &format!("`are` has {count} values, which do not fill rows of {width}"));
        }
        self.seen.note_all(names);
        for row in values.chunks_exact(width.max(1)).filter(|_| width > 0) {
            if self.fuel > 0 {
                let filled = self.substitute(test, names.items, row);
                self.assertion(&filled);
            }
        }
        self.scoped(|walker| {
            names.items.iter().for_each(|name| walker.bind_given(name));
            walker.sweep(|walker| walker.unsure(std::slice::from_ref(test)));
        });
        self.sweep(|walker| walker.unsure(values));
    }

    fn substitute(&mut self, node: &Node<'a>, names: &[Node<'a>], values: &[Node<'a>]) -> Node<'a> {
        self.fuel = self.fuel.saturating_sub(1);
        if let Some(index) = names.iter().position(|name| node.is_symbol(name.text)) {
            self.seen.note(node);
            return values[index];
        }
        let items = Vec::from_iter(node.items.iter().map(|item| self.substitute(item, names, values)));
        node.with_items(self.list_of(&items))
    }
}
