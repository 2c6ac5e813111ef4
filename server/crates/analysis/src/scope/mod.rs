//! Finds the symbols of a file that are not locals, and so may name vars.
//!
//! Macros are not expanded. Those of Clojure that bind names are known, and others are taken at their names:
//! `p/let` binds as `let` does, `defthing` as `defn`, `with-thing` as `with-open`.

mod bindings;
mod forms;
mod target;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

pub use target::{Context, Target, is_core};

use pillion_syntax::form::{Form, Kind, Name, Tree};

/// One symbol that is not a local.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use<'t> {
    pub form: Form<'t>,
    pub name: Name<'t>,
    pub role: Role<'t>,
}

impl Use<'_> {
    /// The bytes of the name alone, without namespace or metadata.
    pub fn name_span(&self) -> Range<usize> {
        let end = self.form.span().end;
        end - self.name.name.len()..end
    }
}

/// How a symbol is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role<'t> {
    /// Evaluated, or called as a macro.
    Code,
    /// `#'x`, or a name in `binding` or `with-redefs`, which no local shadows.
    Var,
    /// Inside a syntax quote, which resolves it and which no local shadows.
    Template,
    /// Inside a plain quote, and written with a namespace. No alias applies to it.
    Quoted,
    /// The name in a `def...` or `declare` form, or in a protocol's signature.
    Definition,
    /// The name of a method in `reify`, `defrecord`, `extend-type` and the like, under this protocol or interface.
    /// In `extend` it is a keyword.
    Method(Name<'t>),
}

/// Whether the compiler itself gives `symbol` its meaning, as `special-symbol?` says.
pub fn is_special(symbol: &str) -> bool {
    const SPECIAL: [&str; 23] = [
        "&",
        ".",
        "case*",
        "catch",
        "def",
        "deftype*",
        "do",
        "finally",
        "fn*",
        "if",
        "let*",
        "letfn*",
        "loop*",
        "monitor-enter",
        "monitor-exit",
        "new",
        "quote",
        "recur",
        "reify*",
        "set!",
        "throw",
        "try",
        "var",
    ];
    SPECIAL.contains(&symbol)
}

/// The uses in source order, from every arm of reader conditionals. `ns` forms are left to the outline.
pub fn uses<'t>(tree: &'t Tree) -> Vec<Use<'t>> {
    let mut found = Vec::new();
    walk(tree, |found_use, _| found.push(found_use));
    found.sort_by_key(|found_use| found_use.form.bare_span().start);
    found.dedup_by_key(|found_use| found_use.form);
    found
}

/// Gives each use with the locals in scope there. A form with reader conditionals is walked once for each platform.
pub fn walk<'t>(tree: &'t Tree, mut visit: impl FnMut(Use<'t>, &Locals<'t>)) {
    let mut walker = Walker { visit: &mut visit, locals: Locals::default(), feature: "default" };
    for form in tree.forms() {
        for feature in features(form) {
            walker.feature = feature;
            form.read_for(feature).into_iter().for_each(|form| walker.code(form));
        }
    }
}

/// The platforms for which `form` may read differently.
fn features(form: Form<'_>) -> BTreeSet<&str> {
    /// No real form comes near this, and each one costs a walk.
    const MOST: usize = 16;
    let arms = std::iter::once(form).chain(form.descendants()).flat_map(Form::arms);
    let mut features = BTreeSet::new();
    for (feature, _) in arms {
        if features.len() < MOST {
            features.insert(feature);
        }
    }
    if features.is_empty() { BTreeSet::from(["default"]) } else { features }
}

/// The local names in scope.
#[derive(Default)]
pub struct Locals<'t> {
    stack: Vec<&'t str>,
    counts: HashMap<&'t str, usize>,
}

impl<'t> Locals<'t> {
    pub fn contains(&self, name: &str) -> bool {
        self.counts.get(name).is_some_and(|&count| count > 0)
    }

    fn push(&mut self, name: &'t str) {
        self.stack.push(name);
        *self.counts.entry(name).or_default() += 1;
    }

    fn truncate(&mut self, len: usize) {
        for name in self.stack.drain(len..) {
            self.counts.entry(name).and_modify(|count| *count -= 1);
        }
    }
}

struct Walker<'t, 'v> {
    visit: &'v mut dyn FnMut(Use<'t>, &Locals<'t>),
    locals: Locals<'t>,
    feature: &'t str,
}

impl<'t> Walker<'t, '_> {
    fn parts(&self, form: Form<'t>) -> Vec<Form<'t>> {
        form.children_for(self.feature)
    }

    fn report(&mut self, form: Form<'t>, role: Role<'t>) {
        if let Some(name) = form.symbol() {
            (self.visit)(Use { form, name, role }, &self.locals);
        }
    }

    /// Runs `walk`, then forgets the locals that it bound.
    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.locals.stack.len();
        walk(self);
        self.locals.truncate(outer);
    }

    fn body(&mut self, forms: &[Form<'t>]) {
        forms.iter().for_each(|&form| self.code(form));
    }

    fn items(&mut self, form: Form<'t>) {
        form.each_child_for(self.feature, |item| self.code(item));
    }

    /// Metadata maps are evaluated; a type hint names a class.
    fn metadata(&mut self, form: Form<'t>) {
        form.meta().filter(|meta| meta.kind() == Kind::Map).for_each(|meta| self.code(meta));
    }

    fn code(&mut self, form: Form<'t>) {
        self.metadata(form);
        match form.kind() {
            Kind::Symbol if self.locals.contains(form.bare_text()) => {}
            Kind::Symbol if form.bare_text().starts_with('%') && is_in_fn_literal(form) => {}
            Kind::Symbol => self.report(form, Role::Code),
            Kind::List | Kind::Fn => self.list(form),
            Kind::Quote => self.quoted(form),
            Kind::SyntaxQuote => self.template(form, 0),
            Kind::Var => self.parts(form).into_iter().for_each(|name| self.report(name, Role::Var)),
            _ => self.items(form),
        }
    }

    fn quoted(&mut self, form: Form<'t>) {
        for inner in form.descendants().filter(|inner| inner.symbol().is_some_and(|name| name.namespace.is_some())) {
            self.report(inner, Role::Quoted);
        }
    }

    /// Walks `form`, which is inside `depth` syntax quotes.
    fn template(&mut self, form: Form<'t>, depth: usize) {
        if depth == 0 && form.kind() != Kind::SyntaxQuote {
            return self.code(form);
        }
        let inner_depth = match form.kind() {
            Kind::Symbol if form.bare_text().ends_with('#') || is_special(form.bare_text()) => return,
            Kind::Symbol => return self.report(form, Role::Template),
            Kind::SyntaxQuote => depth + 1,
            Kind::Unquote | Kind::UnquoteSplicing => depth - 1,
            _ => depth,
        };
        form.meta().filter(|meta| meta.kind() == Kind::Map).for_each(|meta| self.template(meta, depth));
        form.each_child_for(self.feature, |part| self.template(part, inner_depth));
    }
}

fn is_in_fn_literal(form: Form) -> bool {
    form.ancestors().any(|form| form.kind() == Kind::Fn)
}
