//! `::s/key` where nothing has made the alias `s`.
//!
//! The reader looks it up: before any of its top-level form has run, and also in what is discarded, in `(comment ...)`
//! and in the branches for other platforms.

use super::{Found, Level};
use crate::model::{Namespace, Platform};
use crate::resolve::Scene;
use pillion_syntax::form::{Form, Tree};
use pillion_syntax::reader::MAX_FAULTS;

#[derive(Default)]
pub struct Aliases<'a> {
    /// Each use of an unknown alias, and whether an `ns` form came before it.
    unknown: Vec<(usize, &'a str, bool)>,
}

impl<'a> Aliases<'a> {
    pub fn see(&mut self, scene: &Scene<'a>, at: usize, alias: &'a str) {
        let here = &scene.namespace;
        // ClojureScript also takes a required namespace's full name.
        let is_required = scene.platform == Platform::JavaScript
            && (here.requires.iter().any(|it| **it == *alias)
                || here.name == alias
                || here.aliases.contains_key(alias));
        if !here.has_unknown_links && !is_required && self.unknown.len() < MAX_FAULTS {
            self.unknown.push((at, alias, here.name != "user"));
        }
    }

    pub fn finish(self, tree: &Tree, platform: Platform, namespaces: &[Namespace]) -> Vec<Found> {
        let is_in_branch =
            |at| tree.form_at(at).is_none_or(|form| form.ancestors().any(|it| it.kind().is_conditional()));
        let has_rare_platform =
            || tree.root().descendants().flat_map(Form::arms).any(|(it, _)| !matches!(it, "clj" | "cljs" | "default"));
        let found = |(at, alias, has_ns): (usize, &str, bool)| {
            let is_branched = tree.text().contains("#?") && is_in_branch(at);
            let why = match namespaces.iter().any(|namespace| namespace.aliased(alias).is_some()) {
                _ if is_branched && (platform != Platform::Jvm || has_rare_platform()) => return None,
                true => "a form is read before it runs, so the alias must come from an earlier one".into(),
                _ if !tree.text().contains(&format!(" {alias}]")) && has_ns => {
                    format!("the `ns` form has no `:as {alias}`")
                }
                _ if is_branched => "Clojure reads every branch, so it needs the alias too; use `:as-alias`".into(),
                _ if has_ns => "the alias must come from the `ns` form, or an earlier one outside `comment`".into(),
                _ => "no `ns` form or `require` comes before it".to_owned(),
            };
            Some(Found {
                fix: why,
                ..Found::new(at, Level::Error, "unresolved-namespace", format!("unknown alias `{alias}`"))
            })
        };
        self.unknown.into_iter().filter_map(found).collect()
    }
}
