//! What an edit means for a file's namespace: which vars come, and which go.

use pillion_analysis::outline::{DefinitionKind, Outline};
use pillion_syntax::form::Tree;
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
        let is_known = before.error().or(after.error()).is_none() && !outline.is_cut;
        let Some(earlier) = is_known.then(|| Outline::of(before)).filter(|earlier| !earlier.is_cut) else {
            return Self { namespace, ..Self::default() };
        };
        let (old, new) = (vars(&earlier), vars(&outline));
        let only_in = |one: &BTreeSet<Var>, other| one.difference(other).cloned().collect();
        Self { namespace, added: only_in(&new, &old), removed: only_in(&old, &new) }
    }
}

fn vars(outline: &Outline) -> BTreeSet<Var> {
    // A `declare` that is left behind keeps the callers compiling, and no more.
    let gives_a_value = |kind: DefinitionKind| kind.is_var() && kind != DefinitionKind::Declaration;
    let defined = outline.definitions.iter().filter(|found| gives_a_value(found.kind) && !found.in_comment);
    defined.map(|found| Var { namespace: outline.namespace_of(found).name.clone(), name: found.name.clone() }).collect()
}
