//! How wrong a few forms look with nothing known of their file. It serves to compare readings of the same words.

use super::{Level, rules::Rules};
use crate::model::{Alone, Platform};
use crate::resolve::{Reach, Store, Walk};
use pillion_syntax::form::Tree;

impl Level {
    pub fn weight(self) -> usize {
        if self == Level::Error { ERROR } else { 1 }
    }
}

const ERROR: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Weight {
    /// Of all findings. A name that the rest of the file defines counts too, but as much in any reading.
    pub total: usize,
    /// How many forms the reader or the compiler refuses for their shape alone.
    pub misshapen: usize,
}

pub fn weight(text: &str) -> Weight {
    let Ok(tree) = Tree::parse(text) else { return Weight::default() };
    let faults = tree.verdict().faults.len();
    if tree.error().is_some() {
        return Weight { total: 2 * ERROR * faults.max(1), misshapen: faults };
    }
    let is_js = text.contains("js/") || text.contains(":default ");
    let platform = if is_js { Platform::JavaScript } else { Platform::Jvm };
    let (store, mut rules) = (Store::default(), Rules::for_weighing());
    let walked = Walk::new(&tree, platform, Reach::Code, &Alone).run(&store, &mut rules);
    let found = rules.finish(&tree, platform, &walked.namespaces).found;
    let weights = found.iter().map(|found| found.level.weight());
    let malformed = found.iter().filter(|found| found.rule == "malformed").count();
    Weight { total: ERROR * faults + weights.sum::<usize>(), misshapen: faults + malformed }
}
