//! Faults and slips in one file. Each rule is a file of [`rules`], and watches the resolver.

mod finding;
mod ignored;
mod platforms;
mod reading;
mod report;
mod rules;
#[cfg(test)]
mod tests;
mod weight;

pub use finding::{Finding, Level};
pub use rules::BINDING_FORMS;
pub use weight::{Weight, weight};

use crate::model::{Namespace, Platform, World};
use crate::resolve::{LARGEST_FORM, Reach, Store, Walk};
use finding::Found;
use pillion_syntax::form::Tree;
use pillion_syntax::reader::{self, Readers};

/// A file to check, as if it were saved at `path`.
#[derive(Clone, Copy)]
pub struct Check<'a> {
    pub path: &'a str,
    pub world: &'a dyn World,
    /// The platform of a .clj file, and the first of a .cljc file.
    pub host: Platform,
    /// Whether to look for what is only worth knowing, too: see [`Level::Info`].
    pub with_info: bool,
}

#[derive(Default)]
pub struct Checked {
    /// In the order of the text.
    pub findings: Vec<Finding>,
    /// The libraries that it requires and that were not at hand, so that their uses were not checked.
    pub unseen: Vec<String>,
}

impl Check<'_> {
    pub fn text(&self, text: &str) -> Checked {
        let readers = Readers::of_file(self.path);
        let mut found = Vec::new();
        // Data needs no tree.
        match (!reading::is_data(self.path)).then(|| Tree::parse_on(text, readers)) {
            Some(Ok(tree)) => return self.tree(&tree),
            Some(Err(limit)) => {
                found.push(Found::new(
                    limit.offset(),
                    Level::Warning,
                    "limit",
                    format!("{limit}, so only the syntax was checked"),
                ));
            }
            None => {}
        }
        found.extend(reading::faults(self.path, text, &reader::verdict(text, readers)));
        Checked { findings: finding::locate(text, found), ..Checked::default() }
    }

    /// [`Self::text`], for a caller that has the tree. That must have been parsed for the readers of the path.
    pub fn tree(&self, tree: &Tree) -> Checked {
        let (mut found, mut unseen) = (reading::faults(self.path, tree.text(), tree.verdict()), Vec::new());
        if tree.error().is_none() && reading::is_code(self.path) {
            let passes = platforms::passes(self, tree);
            unseen.extend(passes.iter().flat_map(|pass| &pass.unseen).cloned());
            let faults = found.len();
            found.extend(platforms::merge(passes, tree));
            // What does not read is not compiled, so one finding for a place is enough.
            let at_fault = Vec::from_iter(found[..faults].iter().map(|fault| fault.at));
            found = found
                .into_iter()
                .enumerate()
                .filter(|(n, it)| *n < faults || !at_fault.contains(&it.at))
                .map(|it| it.1)
                .collect();
            found.retain(|found| self.with_info || found.level != Level::Info);
            ignored::remove(tree, &mut found);
        }
        Checked { findings: finding::locate(tree.text(), found), unseen }
    }

    fn pass(&self, tree: &Tree, platform: Platform) -> Pass {
        let (store, reach) = (Store::default(), if self.with_info { Reach::Everything } else { Reach::Code });
        let mut rules = rules::Rules::new(self);
        let walked = Walk::new(tree, platform, reach, self.world).run(&store, &mut rules);
        let mut pass = rules.finish(tree, platform, &walked.namespaces);
        pass.found.extend(walked.cut.map(|at| {
            let message = format!(
                "this form has over {LARGEST_FORM} parts, or the file is too large, so only its syntax was checked"
            );
            Found::new(at, Level::Warning, "limit", message)
        }));
        pass
    }
}

/// What the rules found on one platform.
struct Pass {
    platform: Platform,
    found: Vec<Found>,
    unseen: Vec<String>,
    /// It uses what only ClojureScript has.
    is_for_javascript: bool,
}

/// The last definition of `name` that a file leaves, in any of its namespaces.
fn defined<'n>(namespaces: &'n [Namespace], name: &str) -> Option<&'n crate::model::Var> {
    namespaces.iter().rev().find_map(|namespace| namespace.vars.get(name)).filter(|var| !var.in_comment)
}
