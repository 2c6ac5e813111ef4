//! What a file declares: its namespaces, what they require, and its definitions. Nothing is expanded or run.

mod definition;
mod namespace;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use definition::{Definition, DefinitionKind, is_definer};
pub use namespace::{Declaration, Namespace, Referred, Require};

use pillion_syntax::form::{Form, Kind, Tree};
use pillion_syntax::position::Lines;

/// The outline of one file. Spans are byte ranges in the parsed text, and lines count from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// In source order, and never empty: the first is the implicit `user` in which every file starts.
    pub namespaces: Vec<Namespace>,
    /// In source order, from every arm of reader conditionals and from inside `do`, `let`, `comment` and the like.
    pub definitions: Vec<Definition>,
    /// Each distinct `q` of the file's symbols `q/name`: aliases, namespaces and classes.
    pub qualifiers: Vec<String>,
    /// The file has more than [`MAX_ENTRIES`], and the rest are left out.
    pub is_cut: bool,
}

/// About the most definitions, requires and the like that an outline holds. Each takes some 300 bytes.
pub const MAX_ENTRIES: usize = 100_000;

impl Outline {
    pub fn of(tree: &Tree) -> Outline {
        let mut qualifiers = BTreeSet::new();
        for qualifier in tree.root().descendants().filter_map(|form| form.symbol()?.namespace) {
            if qualifiers.len() < MAX_ENTRIES {
                qualifiers.insert(qualifier);
            }
        }
        let outline = Outline {
            namespaces: vec![Namespace::implicit()],
            definitions: Vec::new(),
            is_cut: qualifiers.len() == MAX_ENTRIES,
            qualifiers: qualifiers.into_iter().map(String::from).collect(),
        };
        let mut reader = Reader { outline, lines: Lines::new(tree.text()), current: 0, entries: 0 };
        reader.visit_all(tree.root(), Place { feature: None, in_comment: false });
        reader.outline.definitions.shrink_to_fit();
        reader.outline
    }

    /// The file's first `ns` form, or failing that its first `in-ns`.
    pub fn namespace(&self) -> Option<&Namespace> {
        let first = |how| self.namespaces.iter().find(|ns| ns.declaration == how && !ns.in_comment);
        first(Declaration::Ns).or_else(|| first(Declaration::InNs))
    }

    /// The namespace in force at a byte offset.
    pub fn namespace_at(&self, offset: usize) -> &Namespace {
        let begun = &self.namespaces[..self.namespaces.partition_point(|ns| ns.extent.start <= offset)];
        begun.iter().rfind(|ns| ns.extent.contains(&offset)).unwrap_or(&self.namespaces[0])
    }

    /// The namespace that a definition of this outline is made in.
    pub fn namespace_of(&self, definition: &Definition) -> &Namespace {
        self.namespace_at(definition.span.start)
    }
}

/// What surrounds a form.
#[derive(Clone, Copy)]
struct Place<'t> {
    feature: Option<&'t str>,
    in_comment: bool,
}

struct Reader<'t> {
    outline: Outline,
    lines: Lines<'t>,
    /// The index of the namespace in force.
    current: usize,
    entries: usize,
}

impl<'t> Reader<'t> {
    fn visit_all(&mut self, parent: Form<'t>, place: Place<'t>) {
        parent.children().for_each(|form| self.visit(form, place));
    }

    fn visit(&mut self, form: Form<'t>, place: Place<'t>) {
        match form.kind() {
            Kind::List => self.visit_list(form, place),
            Kind::Vector | Kind::Error => self.visit_all(form, place),
            Kind::Conditional | Kind::SplicingConditional => {
                for (feature, arm) in form.arms() {
                    self.visit(arm, Place { feature: Some(feature), ..place });
                }
            }
            _ => {}
        }
    }

    fn visit_list(&mut self, form: Form<'t>, place: Place<'t>) {
        let Some(head) = head(form, place) else { return };
        match head.in_core() {
            Some("quote" | "fn" | "fn*") => {}
            Some("comment") => self.visit_comment(form, place),
            Some("ns" | "in-ns") => {
                if self.has_room(form.size())
                    && let Some(namespace) = Namespace::read(form, place, &self.lines)
                {
                    self.current = self.outline.namespaces.len();
                    self.outline.namespaces.push(namespace);
                }
            }
            Some(call @ ("require" | "require-macros" | "use" | "refer" | "alias" | "import" | "load")) => {
                if self.has_room(form.size()) {
                    self.outline.namespaces[self.current].read_call(call, form, place);
                }
            }
            Some(".") => self.note_set_macro(form),
            _ if head.name == "import-vars" => {
                if self.has_room(form.size()) {
                    definition::read_imports(form, place, &self.lines, &mut self.outline.definitions);
                }
            }
            // macrovich's `(deftime (defmacro ...))` only wraps definitions.
            _ if head.name == "deftime" => self.visit_all(form, place),
            _ if is_definer(head.name) => {
                // Only these two define a name for each of their parts.
                let entries = if matches!(head.name, "declare" | "defprotocol") { form.children().count() } else { 1 };
                if self.has_room(entries) {
                    definition::read(form, place, &self.lines, &mut self.outline.definitions);
                }
            }
            _ => self.visit_all(form, place),
        }
    }

    fn has_room(&mut self, entries: usize) -> bool {
        self.entries += entries;
        self.outline.is_cut |= self.entries > MAX_ENTRIES;
        self.entries <= MAX_ENTRIES
    }

    /// A namespace entered inside `(comment ...)` ends with it.
    fn visit_comment(&mut self, form: Form<'t>, place: Place<'t>) {
        let (outer, known) = (self.current, self.outline.namespaces.len());
        self.visit_all(form, Place { in_comment: true, ..place });
        for namespace in &mut self.outline.namespaces[known..] {
            namespace.extent.end = namespace.extent.end.min(form.span().end);
        }
        self.current = outer;
    }

    /// `(. (var defn) (setMacro))`, which is how a macro is made before `defmacro` exists.
    fn note_set_macro(&mut self, form: Form<'t>) {
        let sets_macro = form.child(2).and_then(Form::head).is_some_and(|method| method.name == "setMacro");
        if let Some(last) = self.outline.definitions.last_mut()
            && sets_macro
            && form.child(1).and_then(|var| var.children().last()).is_some_and(|name| name.is_symbol(&last.name))
        {
            last.kind = DefinitionKind::Macro;
        }
    }
}

/// A list's first symbol, which may itself stand in a conditional: `(#?(:clj defn :cljs defmacro) ...)`.
fn head<'t>(form: Form<'t>, place: Place) -> Option<pillion_syntax::form::Name<'t>> {
    form.head().or_else(|| form.children().flat_map(|it| it.read_for(place.feature.unwrap_or("clj"))).next()?.symbol())
}

/// A docstring as the reader gives it, which is with LF whatever the file's line ends.
fn docstring(form: Form) -> Option<String> {
    let text = form.string()?;
    Some(if form.bare_text().contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() })
}

fn is_truthy(form: Form) -> bool {
    !matches!(form.bare_text(), "nil" | "false")
}
