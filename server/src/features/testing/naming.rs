//! Which tests a caller means by a namespace, a path or a bare name, and what to try when that is none.

use super::Selection;
use crate::features::reload::Classpath;
use crate::index::{Index, Snapshot};
use crate::repl::Repl;
use crate::text::shorten;
use anyhow::{Result, bail, ensure};
use pillion_analysis::near::{did_you_mean, near_names};
use pillion_analysis::outline::DefinitionKind;
use std::collections::BTreeSet;

pub async fn select(index: &Index, namespaces: &[String], vars: &[String]) -> Result<Selection> {
    let (snapshot, mut names) = (index.snapshot().await, Vec::new());
    for given in namespaces.iter().map(|given| given.trim()) {
        if !given.contains(['/', '\\']) {
            names.push(given.to_owned());
            continue;
        }
        let (path, before) = (index.workspace.resolve(given)?, names.len());
        let files = snapshot.files().filter(|file| file.origin.path.starts_with(&path) && snapshot.has_tests(file));
        names.extend(files.filter_map(|file| Some(file.outline.namespace()?.name.clone())));
        ensure!(names.len() > before, "No tests found at the path {given}. A single test goes in `vars`.");
    }
    let mut selection = Selection::namespaces(names);
    for var in vars.iter().map(|var| var.trim().trim_start_matches("#'")) {
        match &if var.contains('/') { Vec::new() } else { tests_named(&snapshot, var) }[..] {
            [] => selection.add_var(var)?,
            [only] => selection.add_var(only)?,
            several => bail!("several tests have that name: {}", shorten(&several.join(", "), 1000)),
        }
    }
    Ok(selection)
}

/// Tests run by namespace, so a path must not stand for another file of the same name, which this REPL has instead.
pub async fn check_paths(index: &Index, repl: &Repl, namespaces: &[String]) -> Result<()> {
    let snapshot = index.snapshot().await;
    let classpath = Classpath::of(&snapshot, repl);
    for given in namespaces.iter().map(|given| given.trim()).filter(|given| given.contains(['/', '\\'])) {
        let path = index.workspace.resolve(given)?;
        for file in snapshot.files().filter(|file| file.origin.path.starts_with(&path) && snapshot.has_tests(file)) {
            let Some(ns) = file.outline.namespace().map(|namespace| &namespace.name) else { continue };
            let taken = classpath.files_for(ns);
            if let Some(other) = taken.first().filter(|other| !other.origin.path.starts_with(&path)) {
                let why = classpath.obstacle(&file.origin.path, ns, None);
                bail!("{} was not run: {}.", file.label, why.unwrap_or(format!("{ns} means {}", other.label)));
            }
        }
    }
    Ok(())
}

pub fn tests_named(snapshot: &Snapshot, name: &str) -> Vec<String> {
    let tests = snapshot.files().flat_map(|file| {
        let tests = file.outline.definitions.iter().filter(|found| found.kind == DefinitionKind::Test);
        let named = tests.filter(|found| found.name == name && !found.in_comment);
        named.map(|found| format!("{}/{name}", file.outline.namespace_of(found).name))
    });
    Vec::from_iter(BTreeSet::from_iter(tests))
}

/// A line for each of these namespaces that has no tests on disk, with some that have.
pub async fn alternatives(index: &Index, namespaces: &[String]) -> String {
    let snapshot = index.snapshot().await;
    let has_tests = |ns: &str| snapshot.files_of(ns).iter().any(|file| snapshot.has_tests(file));
    let line = |ns: &str| {
        let users = Vec::from_iter(snapshot.dependents(&[ns]).into_iter().filter(|user| has_tests(user)));
        if !users.is_empty() {
            return Some(format!("\nTests that use {ns}: {}.", shorten(&users.join(", "), 1000)));
        }
        let near = near_names(ns, snapshot.namespaces().filter(|other| has_tests(other)));
        (!near.is_empty()).then(|| format!("\n{ns} has no tests on disk.{}", did_you_mean(&near)))
    };
    namespaces.iter().map(|ns| ns.trim()).filter(|ns| !has_tests(ns)).filter_map(line).collect()
}
