//! Which platforms a file is checked for, and what is said when they disagree.

use super::{Check, Found, Level, Pass};
use crate::model::Platform;
use pillion_syntax::form::{Form, Tree};

/// A .cljc file is checked for each platform that it has a branch for, and else for the one that it seems meant for.
pub(super) fn passes(check: &Check, tree: &Tree) -> Vec<Pass> {
    let has_conditionals = tree.text().contains("#?");
    // A branch that only tells clj-kondo to keep quiet is no sign that the platform is meant.
    let arms =
        || tree.root().descendants().flat_map(Form::arms).filter(|(_, it)| it.get(":clj-kondo/config").is_none());
    let names = |feature| has_conditionals && arms().any(|(it, _)| it == feature);
    let is_script = check.path.ends_with(".bb") || tree.text().trim_prefix('\u{feff}').starts_with("#!");
    if check.path.ends_with(".cljs") {
        return vec![check.pass(tree, Platform::JavaScript)];
    }
    if !check.path.ends_with(".cljc") {
        return vec![check.pass(tree, if is_script || names("bb") { Platform::Babashka } else { check.host })];
    }
    let first = check.pass(tree, if is_script { Platform::Babashka } else { check.host });
    let is_used = names("clj") || !first.is_for_javascript;
    let mut passes = Vec::from_iter(is_used.then_some(first));
    if names("cljs") || !is_used {
        passes.push(check.pass(tree, Platform::JavaScript));
    }
    passes
}

/// A finding that only some of the platforms have says which, unless its branch does.
pub(super) fn merge(passes: Vec<Pass>, tree: &Tree) -> Vec<Found> {
    let is_in_branch = |at| tree.form_at(at).is_some_and(|form| form.ancestors().any(|it| it.kind().is_conditional()));
    let mut merged = Vec::<Found>::new();
    for (index, pass) in passes.iter().enumerate() {
        for found in &pass.found {
            let has_it = |other: &Pass| other.found.binary_search_by_key(&found.at, |it| it.at).is_ok();
            if passes[..index].iter().any(has_it) {
                continue;
            }
            let mut found = found.clone();
            if !passes.iter().all(has_it) {
                // What one platform does not use, another may.
                if found.level != Level::Error && (found.rule.starts_with("unused") || found.rule == "missing-body") {
                    continue;
                }
                if !is_in_branch(found.at) {
                    let name = if pass.platform == Platform::JavaScript { "ClojureScript" } else { "Clojure" };
                    found.message = format!("in {name}, {}", found.message);
                }
            }
            merged.push(found);
        }
    }
    merged
}
