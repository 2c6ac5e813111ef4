//! Faults that one file's text shows for certain. Where a macro or another file could make it right, nothing is said.

mod aliases;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fmt;

use crate::outline::{Declaration, Outline};
use crate::scope::{self, Context, Role, Target, Use};
use pillion_syntax::form::{Form, Kind, Tree};
use pillion_syntax::position::Positions;
use pillion_syntax::reader;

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
    match Tree::parse(text) {
        Ok(tree) => check_tree(path, &tree),
        Err(limit) => {
            let mut found = reader_faults(text);
            found.push((limit.offset(), Level::Warning, format!("{limit}, so only the syntax was checked")));
            locate(text, found)
        }
    }
}

/// [`check`], for a caller that has the tree.
pub fn check_tree(path: &str, tree: &Tree) -> Vec<Finding> {
    let mut found = reader_faults(tree.text());
    if tree.error().is_none() && !path.ends_with(".edn") {
        let (outline, uses) = (Outline::of(tree), scope::uses(tree));
        found.extend(misplaced_namespace(&path.replace('\\', "/"), tree.text(), &outline));
        let defined = outline.definitions.iter().map(|definition| definition.name.as_str()).collect();
        found.extend(uses.iter().filter_map(|found_use| odd_bindings(found_use, &outline, &defined)));
        found.extend(aliases::unknown(tree, &outline, &uses));
    }
    locate(tree.text(), found)
}

fn reader_faults(text: &str) -> Vec<Found> {
    reader::faults(text).into_iter().map(|fault| (fault.offset, Level::Error, fault.kind.to_string())).collect()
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
    let is_script = extension == "bb" || text.trim_start_matches('\u{feff}').starts_with("#!");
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
