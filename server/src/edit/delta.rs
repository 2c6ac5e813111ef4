//! What an edit means for a file's namespace: which vars come, and which go.

use crate::lint::{Finding, Level};
use pillion_syntax::form::Tree;
use pillion_syntax::outline::{Definition, DefinitionKind, Outline};
use pillion_syntax::position::Position;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Var {
    pub namespace: String,
    pub name: String,
}

#[derive(Default)]
pub struct Delta {
    /// Nothing for a file that declares none, such as a script.
    pub namespace: Option<String>,
    pub added: BTreeSet<Var>,
    pub removed: BTreeSet<Var>,
    /// Each definition that now overwrites an earlier one, as when code was appended that was meant to replace.
    pub doubled: Vec<Finding>,
}

impl Delta {
    pub fn of(before: &Tree, after: &Tree) -> Self {
        let outline = Outline::of(after);
        let namespace = outline.namespace().map(|namespace| namespace.name.clone());
        // What a broken text defines is a guess.
        if before.error().or(after.error()).is_some() {
            return Self { namespace, ..Self::default() };
        }
        let earlier = Outline::of(before);
        let (old, new) = (vars(&earlier), vars(&outline));
        let only_in = |one: &Vars, other: &Vars| one.keys().filter(|var| !other.contains_key(var)).cloned().collect();
        let grown = new.iter().filter(|(var, now)| old.get(var).is_some_and(|then| then.len() < now.len()));
        let doubled = grown.filter_map(|(_, definitions)| doubling(after.text(), definitions)).collect();
        Self { namespace, added: only_in(&new, &old), removed: only_in(&old, &new), doubled }
    }
}

type Vars<'a> = BTreeMap<Var, Vec<&'a Definition>>;

fn vars(outline: &Outline) -> Vars<'_> {
    // A `declare` that is left behind keeps the callers compiling, and no more.
    let gives_a_value = |kind: DefinitionKind| kind.is_var() && kind != DefinitionKind::Declaration;
    let mut vars = Vars::new();
    for found in outline.definitions.iter().filter(|found| gives_a_value(found.kind) && !found.in_comment) {
        let var = Var { namespace: outline.namespace_of(found).name.clone(), name: found.name.clone() };
        vars.entry(var).or_default().push(found);
    }
    vars
}

/// Definitions for different platforms do not overwrite each other.
fn doubling(text: &str, definitions: &[&Definition]) -> Option<Finding> {
    let (last, others) = definitions.split_last()?;
    let first = others.iter().find(|other| other.feature == last.feature)?;
    let Position { line, column } = Position::of(text, last.span.start);
    let message = format!("`{}` is also defined on line {}, and this later one wins", last.name, first.line);
    Some(Finding { line, column, level: Level::Warning, message })
}
