//! Lints files with the built-in rules, or with clj-kondo where it is installed.

mod files;
mod kondo;

pub use files::report;
pub use kondo::Hooks;
pub use pillion_analysis::lint::{Finding, Level};

use pillion_syntax::form::Tree;
use std::path::Path;

/// The built-in findings for `text`, as if it were saved at the absolute `path`. Runs no program.
pub fn check(path: &Path, text: &str) -> Vec<Finding> {
    pillion_analysis::lint::check(&path.to_string_lossy(), text)
}

/// [`check`], for a caller that has the tree.
pub fn check_tree(path: &Path, tree: &Tree) -> Vec<Finding> {
    pillion_analysis::lint::check_tree(&path.to_string_lossy(), tree)
}
