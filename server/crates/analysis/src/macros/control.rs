//! The special forms and the core's macros, where a macro's source uses them.

use super::values::{same, truth};
use super::{Function, Scope, Stop, Traced, Tracer};
use crate::node::{Kind, Node};

impl<'a> Tracer<'a, '_> {
    pub(super) fn control(&mut self, name: &str, forms: &'a [Node<'a>], scope: Scope<'a>) -> Traced<'a> {
        let nothing = |_: &mut Self| Ok(Node::NIL);
        match (name, forms) {
            ("quote", [form]) => Ok(*form),
            ("var", [name]) => self.value(name, scope),
            ("do" | "lazy-seq" | "delay", body) | ("binding" | "locking", [_, body @ ..]) => self.last(body, scope),
            ("throw", _) => Err(Stop::Throw),
            ("assert" | "doseq" | "dotimes" | "comment", _) => Ok(Node::NIL),
            ("recur", _) => {
                Err(self.all(forms, scope).map(|values| Stop::Recur(self.make(Kind::List, &values).items))?)
            }
            ("if" | "if-not", [test, then, otherwise @ ..]) => {
                let test = self.value(test, scope)?;
                let (then, otherwise) = (std::slice::from_ref(then), otherwise);
                let (yes, no) = if name == "if" { (then, otherwise) } else { (otherwise, then) };
                self.branch(truth(&test), |it| it.last(yes, scope), |it| it.last(no, scope))
            }
            ("when" | "when-not", [test, body @ ..]) => {
                let test = truth(&self.value(test, scope)?).map(|truth| truth == (name == "when"));
                self.branch(test, |it| it.last(body, scope), nothing)
            }
            ("cond", []) => Ok(Node::NIL),
            ("cond", [test, result, rest @ ..]) => {
                let test = truth(&self.value(test, scope)?);
                self.branch(test, |it| it.value(result, scope), |it| it.control(name, rest, scope))
            }
            ("and" | "or", []) => Ok(if name == "and" { Node::bool(true) } else { Node::NIL }),
            ("and" | "or", [only]) => self.value(only, scope),
            ("and" | "or", [first, rest @ ..]) => {
                let first = self.value(first, scope)?;
                let goes_on = truth(&first).map(|truth| truth == (name == "and"));
                let stopped = if name == "and" && goes_on.is_none() { Node::NIL } else { first };
                self.branch(goes_on, |it| it.control(name, rest, scope), |_| Ok(stopped))
            }
            ("let" | "let*", [bindings, body @ ..]) => {
                let scope = self.bind_all(bindings.pairs(), scope)?;
                self.last(body, scope)
            }
            ("loop" | "loop*", [bindings, body @ ..]) => {
                let scope = self.bind_all(bindings.pairs(), scope)?;
                let patterns = Vec::from_iter(bindings.pairs().iter().map(|[pattern, _]| *pattern));
                match self.repeat(&patterns, body, scope) {
                    Err(Stop::Lost) => Ok(self.lost(scope)),
                    result => result,
                }
            }
            ("if-let" | "when-let" | "if-some" | "when-some", [bindings, body @ ..]) if bindings.items.len() == 2 => {
                let value = self.value(&bindings.items[1], scope)?;
                let is_some = (!value.is_unknown()).then_some(value.kind != Kind::Nil);
                let (yes, no) = body.split_at(if name.starts_with("if") { body.len().min(1) } else { body.len() });
                let bound =
                    |it: &mut Self| it.bind(&bindings.items[0], value, scope).and_then(|inner| it.last(yes, inner));
                self.branch(if name.ends_with("let") { truth(&value) } else { is_some }, bound, |it| it.last(no, scope))
            }
            ("fn" | "fn*", [name, arities @ ..]) if name.kind == Kind::Symbol => {
                let scope = self.with(scope, name.text, Node::function(self.functions.len()));
                Ok(self.function(Function::Written { arities, scope }))
            }
            ("fn" | "fn*", arities) => Ok(self.function(Function::Written { arities, scope })),
            ("letfn", [functions, body @ ..]) if functions.items.iter().all(|it| it.head().is_some()) => {
                let numbered = functions.items.iter().zip(self.functions.len()..);
                let scope = numbered
                    .fold(scope, |scope, (it, index)| self.with(scope, it.items[0].text, Node::function(index)));
                self.functions
                    .extend(functions.items.iter().map(|it| Function::Written { arities: &it.items[1..], scope }));
                self.last(body, scope)
            }
            ("case", [subject, clauses @ ..]) => {
                let subject = self.value(subject, scope)?;
                self.case(&subject, clauses, scope)
            }
            ("condp", [test, subject, clauses @ ..]) if !clauses.iter().any(|clause| clause.is_keyword(":>>")) => {
                let (test, subject) = (self.value(test, scope)?, self.value(subject, scope)?);
                self.condp(test, subject, clauses, scope)
            }
            ("->" | "->>" | "some->" | "some->>" | "cond->" | "cond->>", [first, steps @ ..]) => {
                let first = self.value(first, scope)?;
                self.thread(name, first, steps, scope)
            }
            ("as->", [first, name, steps @ ..]) => {
                let first = self.value(first, scope)?;
                steps.iter().try_fold(first, |value, step| self.value(step, self.with(scope, name.text, value)))
            }
            ("for", [bindings, body]) => {
                let mut results = Vec::new();
                self.each(bindings.pairs(), body, scope, &mut results)?;
                Ok(self.make(Kind::List, &results))
            }
            ("try", _) => {
                // It is there because something may throw, which cannot be told.
                let body = forms.iter().take_while(|form| !matches!(form.head(), Some("catch" | "finally"))).count();
                let value = self.last(&forms[..body], scope).unwrap_or(Node::UNKNOWN);
                let has_catch = forms[body..].iter().any(|form| form.head() == Some("catch"));
                Ok(if has_catch { self.unknown(&[value]) } else { value })
            }
            _ => Ok(self.lost(scope)),
        }
    }

    /// The forms before the last only check or have effects.
    fn last(&mut self, body: &[Node<'a>], scope: Scope<'a>) -> Traced<'a> {
        body.last().map_or(Ok(Node::NIL), |last| self.value(last, scope))
    }

    /// Follows the body of a function or loop until it no longer recurs.
    pub(super) fn repeat(&mut self, patterns: &[Node<'a>], body: &[Node<'a>], outer: Scope<'a>) -> Traced<'a> {
        let mut scope = outer;
        loop {
            let values = match self.last(body, scope) {
                Err(Stop::Recur(values)) => values,
                result => return result,
            };
            scope = outer;
            for (pattern, value) in patterns.iter().filter(|pattern| !pattern.is_symbol("&")).zip(values) {
                scope = self.bind(pattern, *value, scope)?;
            }
        }
    }

    fn branch(
        &mut self,
        test: Option<bool>,
        yes: impl FnOnce(&mut Self) -> Traced<'a>,
        no: impl FnOnce(&mut Self) -> Traced<'a>,
    ) -> Traced<'a> {
        match test {
            Some(true) => return yes(self),
            Some(false) => return no(self),
            None => self.doubts += 1,
        }
        let both = (yes(self), no(self));
        self.doubts -= 1;
        match both {
            (Err(Stop::Throw), only) | (only, Err(Stop::Throw)) => only,
            (Ok(one), Ok(other)) if same(&one, &other) == Some(true) => Ok(one),
            (Ok(one), Ok(other)) => Ok(self.make(Kind::Either, &[one, other])),
            _ => Err(Stop::Lost),
        }
    }

    fn bind_all(&mut self, pairs: &[[Node<'a>; 2]], scope: Scope<'a>) -> Result<Scope<'a>, Stop<'a>> {
        pairs.iter().filter(|[pattern, _]| !pattern.is_symbol("_")).try_fold(scope, |scope, [pattern, value]| {
            let value = self.value(value, scope)?;
            self.bind(pattern, value, scope)
        })
    }

    fn case(&mut self, subject: &Node<'a>, clauses: &'a [Node<'a>], scope: Scope<'a>) -> Traced<'a> {
        let [constant, result, rest @ ..] = clauses else {
            return clauses.first().map_or(Err(Stop::Throw), |default| self.value(default, scope));
        };
        let all = if constant.kind == Kind::List { constant.items } else { std::slice::from_ref(constant) };
        let matches = all.iter().try_fold(false, |found, constant| Some(found || same(constant, subject)?));
        self.branch(matches, |it| it.value(result, scope), |it| it.case(subject, rest, scope))
    }

    fn condp(&mut self, test: Node<'a>, subject: Node<'a>, clauses: &'a [Node<'a>], scope: Scope<'a>) -> Traced<'a> {
        let [candidate, result, rest @ ..] = clauses else {
            return clauses.first().map_or(Err(Stop::Throw), |default| self.value(default, scope));
        };
        let candidate = self.value(candidate, scope)?;
        let matches = truth(&self.apply(test, &[candidate, subject])?);
        self.branch(matches, |it| it.value(result, scope), |it| it.condp(test, subject, rest, scope))
    }

    fn thread(&mut self, name: &str, first: Node<'a>, steps: &'a [Node<'a>], scope: Scope<'a>) -> Traced<'a> {
        const THREADED: &str = " threaded";
        steps.chunks(if name.starts_with("cond") { 2 } else { 1 }).try_fold(first, |value, clause| {
            let step = &clause[clause.len() - 1];
            let mut call = if step.kind == Kind::List { step.items.to_vec() } else { vec![*step] };
            call.insert(if name.ends_with(">>") { call.len() } else { call.len().min(1) }, Node::symbol(THREADED));
            let call = self.make(Kind::List, &call);
            let is_taken = match clause {
                [test, _] => truth(&self.value(test, scope)?),
                _ => Some(!name.starts_with("some") || value.kind != Kind::Nil),
            };
            self.branch(is_taken, |it| it.value(&call, it.with(scope, THREADED, value)), |_| Ok(value))
        })
    }

    /// Adds the results of `for`.
    fn each(
        &mut self,
        pairs: &[[Node<'a>; 2]],
        body: &Node<'a>,
        scope: Scope<'a>,
        results: &mut Vec<Node<'a>>,
    ) -> Result<(), Stop<'a>> {
        let Some(([pattern, source], rest)) = pairs.split_first() else {
            results.push(self.value(body, scope)?);
            return Ok(());
        };
        if pattern.is_keyword(":let") {
            let scope = self.bind_all(source.pairs(), scope)?;
            return self.each(rest, body, scope, results);
        }
        let source = self.value(source, scope)?;
        let items = match pattern.text {
            ":when" if truth(&source) == Some(false) => return Ok(()),
            ":when" if truth(&source) == Some(true) => return self.each(rest, body, scope, results),
            ":when" | ":while" => None,
            _ => self.whole(&source),
        };
        let Some(items) = items else {
            // One round with an unknown item shows what kind of form comes of it.
            let (mut sample, item) = (Vec::new(), self.unknown(&[source]));
            let scope = if pattern.kind == Kind::Keyword { scope } else { self.bind(pattern, item, scope)? };
            self.doubts += 1;
            let _ = self.each(rest, body, scope, &mut sample);
            self.doubts -= 1;
            results.push(self.make(Kind::Gap, &sample));
            return Ok(());
        };
        items.iter().try_for_each(|item| {
            let scope = self.bind(pattern, *item, scope)?;
            self.each(rest, body, scope, results)
        })
    }
}
