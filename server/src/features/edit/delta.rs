//! What an edit means for a file's namespace: which vars come, and which go.

use crate::features::lint::{Finding, Level};
use pillion_analysis::outline::{Definition, DefinitionKind, Outline};
use pillion_syntax::form::Tree;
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
    /// Each definition that now repeats an earlier one, as when code was appended that was meant to replace.
    pub doubled: Vec<Finding>,
}

impl Delta {
    pub fn of(before: &Tree, after: &Tree) -> Self {
        let outline = Outline::of(after);
        let namespace = outline.namespace().map(|namespace| namespace.name.clone());
        // What a broken text defines is a guess.
        let is_known = before.error().or(after.error()).is_none() && !outline.is_cut;
        let Some(earlier) = is_known.then(|| Outline::of(before)).filter(|earlier| !earlier.is_cut) else {
            return Self { namespace, ..Self::default() };
        };
        let (old, new) = (vars(&earlier), vars(&outline));
        let only_in = |one: &Vars, other: &Vars| one.keys().filter(|var| !other.contains_key(var)).cloned().collect();
        let grown = new.iter().filter_map(|(var, now)| {
            let then = old.get(var).filter(|then| then.len() < now.len())?;
            let now = certain(after, now);
            (certain(before, then).len() < now.len()).then_some(now)
        });
        let doubled = grown.filter_map(|definitions| doubling(after.text(), &definitions)).collect();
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

/// Those that surely give the var its value: a nested one may be in a branch, and an unknown macro may only add to it.
fn certain<'a>(tree: &Tree, definitions: &[&'a Definition]) -> Vec<&'a Definition> {
    let is_certain = |found: &&Definition| {
        let mut outermost = tree.forms().flat_map(|form| form.read_for(found.feature.as_deref().unwrap_or("clj")));
        found.kind != DefinitionKind::Other && outermost.any(|form| form.span() == found.span)
    };
    definitions.iter().copied().filter(is_certain).collect()
}

/// Definitions for different platforms do not overwrite each other.
fn doubling(text: &str, definitions: &[&Definition]) -> Option<Finding> {
    let (last, others) = definitions.split_last()?;
    let first = others.iter().find(|other| other.feature == last.feature)?;
    let Position { line, column } = Position::of(text, last.span.start);
    let message = format!("`{}` is also defined on line {}", last.name, first.line);
    Some(Finding { line, column, level: Level::Warning, message })
}
