//! Adds a library or a class to a file's `ns` form.
//!
//! Before: `(ns a)` and the code `clojure.string`. After: `(ns a (:require [clojure.string :as str]))`.

use super::opened::namespace_of;
use super::{Ask, Refactoring};
use crate::text::shorten;
use anyhow::{Context, Result, bail, ensure};
use pillion_analysis::model::customary_namespace;
use pillion_analysis::outline::Namespace;
use pillion_edit::Libspec;
use pillion_syntax::form::{Form, Kind, Tree};
use std::collections::BTreeMap;

/// Enough files to tell a habit by.
const SAMPLE: usize = 200;

impl Refactoring<'_> {
    pub fn require(&mut self, ask: Ask) -> Result<()> {
        let given = if ask.code.trim().is_empty() { ask.target } else { ask.code };
        let opened = self.open(self.file(ask.path)?)?;
        let (here, tree) = (namespace_of(opened.file)?, Tree::parse(given)?);
        let misfit =
            || format!("`code` must be a namespace, a class or `[a.b :as c]`, and `{}` is none", shorten(given, 80));
        ensure!(tree.error().is_none() && tree.forms().next().is_some(), misfit());
        for form in tree.forms().map(|form| form.quoted().unwrap_or(form)) {
            let parts = if form.kind().is_bracketed() { form.children().collect() } else { vec![form] };
            let name = parts
                .first()
                .filter(|it| matches!(it.kind(), Kind::Symbol | Kind::String))
                .with_context(misfit)?
                .bare_text();
            let is_class =
                |name: &str| name.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_uppercase));
            if is_class(name) || parts.get(1).is_some_and(|second| second.kind() == Kind::Symbol) {
                let classes = parts[1..].iter().map(|class| format!("{name}.{}", class.bare_text()));
                for class in classes.chain((parts.len() == 1).then(|| name.to_owned())) {
                    let (_, short) =
                        class.rsplit_once('.').context("give a class with its package, as in `java.util.UUID`")?;
                    let other = here.imports.iter().find(|it| **it != class && it.rsplit('.').next() == Some(short));
                    ensure!(other.is_none(), "`{short}` is {} here already", other.map_or("", |it| it));
                    if !here.imports.contains(&class) {
                        self.changes.ns_form(&opened)?.import(&class);
                    }
                }
            } else {
                let spec = self
                    .libspec(here, name, &parts[1..], form.kind().is_bracketed())
                    .with_context(|| format!("cannot require {name}"))?;
                self.changes.ns_form(&opened)?.require(&spec);
            }
        }
        Ok(())
    }

    fn libspec(&self, here: &Namespace, name: &str, options: &[Form], is_written_out: bool) -> Result<Libspec> {
        ensure!(options.len().is_multiple_of(2), "an option lacks its value");
        let meant = || self.snapshot.usual_meaning(name).or(customary_namespace(name));
        let is_alias = !is_written_out && !name.contains(['.', '"']) && self.snapshot.files_of(name).is_empty();
        let namespace = is_alias.then(meant).flatten();
        let mut spec = Libspec { namespace: namespace.unwrap_or(name).to_owned(), ..Libspec::default() };
        for [key, value] in options.as_chunks().0 {
            let is_list = key.text().starts_with(":refer") && value.kind().is_bracketed();
            let values = if is_list { value.children().collect() } else { vec![*value] };
            let key = if value.is_keyword(":all") { bail!("name the vars to refer") } else { key.text() };
            spec.options.extend(values.iter().map(|value| (key.to_owned(), value.text().to_owned())));
        }
        if !is_written_out {
            let alias = namespace.map_or_else(|| self.alias_for(here, name, &[]), |_| name.to_owned());
            spec.options.push((":as".into(), alias));
        }
        for (_, alias) in spec.options.iter().filter(|(key, _)| key.starts_with(":as")) {
            let mut own = here.requires.iter().filter(|it| it.namespace == spec.namespace).flat_map(|it| &it.aliases);
            if let Some(known) = own.next().filter(|known| *known != alias && own.all(|it| it != alias)) {
                bail!("it is called `{known}` here. `rename` changes an alias.");
            }
            if let Some(other) = here.aliased(alias).find(|it| it.namespace != spec.namespace) {
                bail!("`{alias}` stands for {} here. Give another alias.", other.namespace);
            }
        }
        Ok(spec)
    }

    /// The one that it has `here`, or else the one that the workspace mostly gives it, unless that is taken.
    pub(super) fn alias_for(&self, here: &Namespace, namespace: &str, taken: &[String]) -> String {
        let aliases_in = |part: &'_ Namespace| {
            let requires = part.requires.iter().filter(|it| it.namespace == namespace);
            Vec::from_iter(requires.flat_map(|it| it.aliases.clone()))
        };
        let mut counts = BTreeMap::<String, usize>::new();
        for part in
            self.snapshot.files_mentioning(namespace).into_iter().take(SAMPLE).flat_map(|it| &it.outline.namespaces)
        {
            aliases_in(part).into_iter().for_each(|alias| *counts.entry(alias).or_default() += 1);
        }
        let mut usual = Vec::from_iter(counts);
        usual.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let customary = ["str", "async", "s"].into_iter().filter(|alias| customary_namespace(alias) == Some(namespace));
        let parts = Vec::from_iter(namespace.trim_matches('"').trim_suffix(".core").split(['.', '/']));
        let tails = (0..parts.len()).rev().map(|first| parts[first..].join("."));
        let mut others = usual.into_iter().map(|(alias, _)| alias).chain(customary.map(String::from)).chain(tails);
        let is_free =
            |alias: &String| here.aliased(alias).next().is_none() && !taken.contains(alias) && *alias != here.name;
        aliases_in(here).into_iter().next().or_else(|| others.find(is_free)).unwrap_or(namespace.to_owned())
    }
}
