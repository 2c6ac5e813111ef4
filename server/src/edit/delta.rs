//! Which vars an edit adds to a file, and which it takes away.

use pillion_syntax::form::Tree;
use pillion_syntax::outline::Outline;
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Var {
    pub namespace: String,
    pub name: String,
}

#[derive(Default)]
pub struct Delta {
    pub added: BTreeSet<Var>,
    pub removed: BTreeSet<Var>,
}

impl Delta {
    pub fn of(before: &Tree, after: &Tree) -> Self {
        // What a broken text defines is a guess.
        if before.error().or(after.error()).is_some() {
            return Self::default();
        }
        let (old, new) = (vars(before), vars(after));
        Self { added: &new - &old, removed: &old - &new }
    }
}

fn vars(tree: &Tree) -> BTreeSet<Var> {
    let outline = Outline::of(tree);
    let vars = outline.definitions.iter().filter(|definition| definition.kind.is_var() && !definition.in_comment);
    vars.map(|var| Var { namespace: outline.namespace_of(var).name.clone(), name: var.name.clone() }).collect()
}
