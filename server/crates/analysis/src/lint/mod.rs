//! Faults that one file's text shows for certain. Where a macro or another file could make it right, nothing is said.

mod aliases;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::fmt;

use crate::outline::{Declaration, MAX_ENTRIES, Outline};
use crate::scope::{self, Context, Role, Target, Use};
use aliases::Aliases;
use pillion_syntax::form::{Form, Kind, Tree};
use pillion_syntax::position::Positions;
use pillion_syntax::reader::{self, MAX_FAULTS, Readers, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Level {
    Error,
    Warning,
    Info,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub line: usize,
    pub column: usize,
    pub level: Level,
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Info => "info",
        };
        write!(f, "{}:{}: {level}: {}", self.line, self.column, self.message)
    }
}

/// A finding at a byte offset.
type Found = (usize, Level, String);

/// The findings for `text`, in its order, as if it were saved at the absolute `path`.
pub fn check(path: &str, text: &str) -> Vec<Finding> {
    let readers = Readers::of_file(path);
    // Data needs no tree.
    match (!is_data(path)).then(|| Tree::parse_on(text, readers)) {
        Some(Ok(tree)) => check_tree(path, &tree),
        Some(Err(limit)) => {
            let mut found = reader_faults(path, text, &reader::verdict(text, readers));
            found.push((limit.offset(), Level::Warning, format!("{limit}, so only the syntax was checked")));
            locate(text, found)
        }
        None => locate(text, reader_faults(path, text, &reader::verdict(text, readers))),
    }
}

/// [`check`], for a caller that has the tree. That must have been parsed for the readers of `path`.
pub fn check_tree(path: &str, tree: &Tree) -> Vec<Finding> {
    let mut found = reader_faults(path, tree.text(), tree.verdict());
    if tree.error().is_none() && !is_data(path) {
        found.extend(by_the_rules(path, tree));
    }
    locate(tree.text(), found)
}

fn is_data(path: &str) -> bool {
    path.ends_with(".edn")
}

fn reader_faults(path: &str, text: &str, verdict: &Verdict) -> Vec<Found> {
    let mut found = Vec::from_iter(verdict.faults.iter().map(|it| (it.offset, Level::Error, it.kind.to_string())));
    // A .cljc file is there to be loaded by Clojure too, but data may be for one platform alone.
    let level = if is_data(path) { Level::Warning } else { Level::Error };
    found
        .extend(verdict.on_the_jvm.iter().map(|it| (it.offset, level, format!("for Clojure on the JVM, {}", it.kind))));
    if let Some(&(offset, ..)) = found.get(MAX_FAULTS - 1) {
        found.push((offset, Level::Warning, format!("the faults after the first {MAX_FAULTS} are not listed")));
    }
    // The tasks of bb.edn are code, with requires of their own.
    if is_data(path) && !path.ends_with("bb.edn") {
        found.extend(aliases::in_data(text));
    }
    found
}

fn by_the_rules(path: &str, tree: &Tree) -> Vec<Found> {
    let outline = Outline::of(tree);
    if outline.is_cut {
        let message =
            format!("the file has over {MAX_ENTRIES} definitions or requires, so only the syntax was checked");
        return vec![(0, Level::Warning, message)];
    }
    let defined = outline.definitions.iter().map(|definition| definition.name.as_str()).collect();
    let mut aliases = Aliases::of(tree, &outline);
    // A form with reader conditionals is walked once for each platform.
    let mut odd = BTreeSet::new();
    scope::walk(tree, |found, _| {
        aliases.take_symbol(&found);
        if odd.len() < MAX_FAULTS {
            odd.extend(odd_bindings(&found, &outline, &defined));
        }
    });
    let misplaced = misplaced_namespace(&path.replace('\\', "/"), tree.text(), &outline);
    misplaced.into_iter().chain(odd).chain(aliases.unknown()).collect()
}

fn locate(text: &str, mut found: Vec<Found>) -> Vec<Finding> {
    found.sort_by_key(|(offset, ..)| *offset);
    let mut positions = Positions::new(text);
    let finding = |(offset, level, message)| {
        let position = positions.at(offset);
        Finding { line: position.line, column: position.column, level, message }
    };
    found.into_iter().map(finding).collect()
}

fn misplaced_namespace(path: &str, text: &str, outline: &Outline) -> Option<Found> {
    let (stem, extension) = path.rsplit_once('.')?;
    let declared = || outline.namespaces.iter().filter(|ns| ns.declaration == Declaration::Ns && !ns.in_comment);
    let place = |name: &str| name.replace('-', "_").replace('.', "/");
    let is_script = extension == "bb" || text.trim_prefix('\u{feff}').starts_with("#!");
    let fits = |name: &str| name == "user" || format!("/{stem}").ends_with(&format!("/{}", place(name)));
    let first = declared().next().filter(|_| !is_script && !declared().any(|ns| fits(&ns.name)))?;
    let message = format!(
        "namespace `{}` does not match the path; `require` looks for {}.{extension}",
        first.name,
        place(&first.name)
    );
    Some((first.name_span.start, Level::Warning, message))
}

/// The macros of the core whose first argument is a vector of names and values.
pub const BINDING_FORMS: [&str; 14] = [
    "let",
    "loop",
    "binding",
    "for",
    "doseq",
    "dotimes",
    "if-let",
    "if-some",
    "when-let",
    "when-some",
    "when-first",
    "with-open",
    "with-redefs",
    "with-local-vars",
];

fn odd_bindings(head: &Use, outline: &Outline, defined: &HashSet<&str>) -> Option<Found> {
    let name = head.name.name;
    let list = head.form.parent().filter(|_| head.role == Role::Code && BINDING_FORMS.contains(&name))?;
    let vector = list.child(1).filter(|form| form.kind() == Kind::Vector && list.head() == Some(head.name))?;
    let is_odd = |feature| vector.children_for(feature).len() % 2 == 1;
    let own_features = || vector.children().flat_map(Form::arms).map(|(feature, _)| feature);
    let odd = if own_features().next().is_none() { is_odd("default") } else { own_features().take(16).any(is_odd) };
    let is_from_core = || {
        let has_namesake = defined.contains(name);
        let context = Context { namespace: outline.namespace_at(list.span().start), has_namesake };
        Target { namespace: "clojure.core", name, protocol: None }.is_meant_by(head.name, head.role, context)
    };
    (odd && is_from_core()).then(|| {
        let message = format!("the bindings of `{name}` have an odd number of forms, so a name lacks its value");
        (vector.bare_span().start, Level::Error, message)
    })
}
