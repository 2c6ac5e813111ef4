//! What an edit means for a file's namespace: which vars come, and which go.

use pillion_syntax::form::Tree;
use pillion_syntax::outline::{DefinitionKind, Outline};
use std::collections::BTreeSet;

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
}

impl Delta {
    pub fn of(before: &Tree, after: &Tree) -> Self {
        let outline = Outline::of(after);
        let namespace = outline.namespace().map(|namespace| namespace.name.clone());
        // What a broken text defines is a guess.
        if before.error().or(after.error()).is_some() {
            return Self { namespace, ..Self::default() };
        }
        let (old, new) = (vars(&Outline::of(before)), vars(&outline));
        Self { namespace, added: &new - &old, removed: &old - &new }
    }
}

fn vars(outline: &Outline) -> BTreeSet<Var> {
    // A `declare` that is left behind keeps the callers compiling, and no more.
    let gives_a_value = |kind: DefinitionKind| kind.is_var() && kind != DefinitionKind::Declaration;
    let vars = outline.definitions.iter().filter(|definition| gives_a_value(definition.kind) && !definition.in_comment);
    vars.map(|var| Var { namespace: outline.namespace_of(var).name.clone(), name: var.name.clone() }).collect()
}
