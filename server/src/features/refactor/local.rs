//! Renames a local.
//!
//! Before: `(fn [{:keys [n]}] (inc n))`. After: `(fn [{size :n}] (inc size))`.

use super::changes::to;
use super::keyword::without_item;
use super::{Ask, Opened, Refactoring, ensure_name};
use crate::index::SourceFile;
use anyhow::{Result, bail, ensure};
use pillion_analysis::keywords::{Spelling, keywords};
use pillion_analysis::resolve::Role;
use pillion_analysis::scope::{Meant, Mention};
use pillion_edit::Respelling;
use pillion_syntax::form::{Form, Kind, Name, Tree};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

impl<'r> Refactoring<'r> {
    /// False if no local there has the target's name.
    pub(super) fn rename_local(&mut self, ask: Ask, file: &'r Arc<SourceFile>) -> Result<bool> {
        let opened = self.open(file)?;
        let (tree, old, new) = (opened.tree()?, ask.target, ask.code);
        let spans = spans_within(&tree, ask.within)?;
        let is_named = |it: &&Mention| Name::parse(opened.written(it).trim_start_matches(':')).name == old;
        let is_chosen = |it: &&Mention| {
            spans.iter().any(|span| span.contains(&it.span.start))
                && ask.line.is_none_or(|line| file.line_at(it.span.start).0 == line)
        };
        let locals = opened.mentions.iter().filter(is_named).filter(is_chosen).filter_map(|it| match &it.meant {
            Meant::Local(at, binder) => Some((*at, binder.clone())),
            _ => None,
        });
        let locals = BTreeMap::from_iter(locals);
        if locals.is_empty() {
            ensure!(
                ask.within.trim().is_empty(),
                "`{}` has no local `{old}`. A var is renamed without `within`.",
                ask.within
            );
            return Ok(false);
        }
        if locals.len() > 1 && !ask.all {
            let lines = Vec::from_iter(locals.keys().map(|at| file.line_at(*at).0.to_string())).join(", ");
            bail!("`{old}` is bound on lines {lines}. Choose one with `line`, or take them all with \"all\":true.");
        }
        ensure_name(new, "the local's new", false)?;

        let (mut respellings, mut doubtful) = (Vec::new(), Vec::new());
        for (&at, binder) in &locals {
            let scope = tree.form_at(binder.start).map_or(binder.clone(), Form::span);
            let inside = || tree.root().descendants().filter(|form| scope.contains(&form.span().start));
            if let Some(other) = inside().find(|form| form.is_symbol(new)) {
                bail!("`{new}` means something else at {}. Choose another name.", opened.place(other.span().start));
            }
            let is_type = |list: Form| matches!(list.head().map(|it| it.name), Some("defrecord" | "deftype"));
            let owner = tree.form_at(at).and_then(|it| it.ancestors().nth(2));
            ensure!(!owner.is_some_and(is_type), "`{old}` is a field, which other code reads by its name");
            let uses = Vec::from_iter(
                opened.mentions.iter().filter(|it| matches!(it.meant, Meant::Local(other, _) if other == at)),
            );
            for mention in &uses {
                doubtful.extend(mention.is_unsure.then(|| opened.place(mention.span.start)));
                match mention.role {
                    Role::Definition => respellings.extend(binding(&opened, &tree, mention, new)),
                    _ => respellings.push(to(mention.span.clone(), new)),
                }
            }
            let is_seen = |form: &Form| opened.mentions.iter().any(|it| it.span.start == form.bare_span().start);
            let others = inside().filter(|form| form.is_symbol(old) && !is_seen(form));
            let others = others.filter(|form| respellings.iter().all(|it| it.span != form.bare_span()));
            let places = others.map(|form| opened.place(form.span().start)).collect();
            self.changes.leave(&format!("`{old}` as data"), places);
        }
        doubtful.dedup();
        if !doubtful.is_empty() {
            self.changes
                .left_alone
                .push(format!("Check these, which are under a macro of unknown shape: {}", doubtful.join(", ")));
        }
        self.changes.respell(&opened, respellings).map(|()| true)
    }
}

/// Those of the definition that `within` names, or else the whole text.
pub fn spans_within(tree: &Tree, within: &str) -> Result<Vec<Range<usize>>> {
    let whole = || Vec::from_iter(std::iter::once(0..tree.text().len()));
    let spans = if within.trim().is_empty() { whole() } else { pillion_edit::definitions_called(tree, within) };
    ensure!(!spans.is_empty(), "`within` is `{within}`, and the file has no definition of that name");
    Ok(spans)
}

/// A name in `:keys` is a key too, which stays. A default in `:or` goes by the local.
fn binding(opened: &Opened, tree: &Tree, mention: &Mention, new: &str) -> Vec<Respelling> {
    let Some(form) = tree.form_at(mention.span.start) else { return vec![to(mention.span.clone(), new)] };
    let name = Name::parse(form.bare_text().trim_start_matches(':'));
    let map = form.ancestors().skip(1).take(2).find(|it| it.kind() == Kind::Map);
    let key = map.and_then(|map| map.pairs().find(|(_, names)| Some(*names) == form.parent())).map(|(key, _)| key);
    let entry = match key.and_then(|key| Some((key, key.keyword()?.name))) {
        Some((key, "strs")) => Some((key, format!("\"{name}\""))),
        Some((key, "syms")) => Some((key, format!("'{name}"))),
        _ => keywords(tree, &opened.file.outline).into_iter().find(|it| it.form == form).and_then(|it| {
            match it.spelling {
                Spelling::Destructured(key) => Some((key, format!(":{}", it.name))),
                _ => None,
            }
        }),
    };
    let hints = &opened.text[form.span().start..form.bare_span().start];
    let map = map.filter(|map| entry.is_some() || Some(*map) == form.parent());
    let default = map.and_then(|map| map.get(":or")?.pairs().find(|(key, _)| key.is_symbol(name.name)));
    let mut respellings = match entry {
        Some((key, entry)) => without_item(key, form, &format!("{hints}{new} {entry}")),
        None => vec![to(mention.span.clone(), new)],
    };
    respellings.extend(default.map(|(key, _)| to(key.bare_span(), new)));
    respellings
}
