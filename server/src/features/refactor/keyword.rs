//! Renames a keyword in every spelling.
//!
//! Before: `::id`, `#:user{:id 1}` and `{:user/keys [id]}`. After: `::key`, `#:user{:key 1}` and `{id :user/key}`.

use super::changes::to;
use super::local::spans_within;
use super::{Ask, Refactoring, is_token};
use crate::text::shorten;
use crate::threads::in_parallel;
use crate::workspace::files::is_edn;
use anyhow::{Context, Result, ensure};
use pillion_analysis::keywords::{self, Keyword, Spelling, keywords};
use pillion_analysis::outline::{Namespace, Outline};
use pillion_edit::Respelling;
use pillion_syntax::form::{Form, Name, Tree};
use pillion_syntax::lexer;
use pillion_syntax::position::Position;
use std::path::Path;

impl Refactoring<'_> {
    /// One without a namespace may be anyone's, so it is changed only in the file that was named.
    pub(super) fn rename_keyword(&mut self, ask: Ask) -> Result<()> {
        let workspace = &self.index.workspace;
        let text = workspace.read(ask.path)?;
        let outline = Outline::of(&Tree::parse(&text)?);
        let read = |text| {
            let name = keywords::read(text, &outline, outline.namespace().map_or(0, |it| it.span.end));
            let name = name.filter(|_| is_token(text, lexer::Kind::Keyword));
            name.with_context(|| format!("`{}` is no keyword, or has an alias that this file lacks", shorten(text, 80)))
        };
        let (old, new) = (read(ask.target)?, read(ask.code)?);
        let is_local = old.namespace.is_none() || !ask.within.trim().is_empty();
        self.ensure_all_read(old.name)?;
        let sources = self.snapshot.files().filter(|file| file.keywords.offsets(old).next().is_some());
        let mut paths = Vec::from_iter(sources.map(|file| &*file.origin.path));
        paths.extend(self.snapshot.edn_files.iter().map(|path| &**path));
        let read = in_parallel(&paths, |path: &&Path| {
            Some((*path, workspace.read(path).ok().filter(|it| it.contains(old.name))?))
        });
        let mut files = Vec::from_iter(read.into_iter().flatten());
        files.sort();

        let (mut elsewhere, mut unqualified, mut clashes, mut is_found) = (Vec::new(), Vec::new(), Vec::new(), false);
        for (path, text) in files {
            let (tree, label) = (Tree::parse(&text)?, workspace.display(path));
            let outline = Outline::of(&tree);
            let place = |it: &Keyword| format!("{label}:{}", Position::of(&text, it.form.span().start).line);
            let spans = spans_within(&tree, if path == ask.path { ask.within } else { "" })?;
            let is_reached = |it: &&Keyword| {
                (!is_local || path == ask.path) && spans.iter().any(|span| span.contains(&it.form.span().start))
            };
            let all = keywords(&tree, &outline);
            let (uses, others): (Vec<_>, Vec<_>) = all.iter().filter(|it| it.name == old).partition(is_reached);
            elsewhere.extend(others.into_iter().map(place));
            if uses.is_empty() {
                continue;
            }
            ensure!(tree.error().is_none() || is_edn(path), "{label} has `:{old}`, but does not read");
            is_found = true;
            clashes.extend(all.iter().filter(|it| it.name == new).map(place));
            unqualified
                .extend(uses.iter().filter(|it| old.name != new.name && names_a_bare_key(it.form)).map(|it| place(it)));
            let respellings = uses.iter().flat_map(|it| respell(it, new, outline.namespace_at(it.form.span().start)));
            self.changes.of(path, &label, &text)?.respellings.extend(respellings);
        }
        ensure!(is_found, "`:{old}` is not {}", if is_local { "there" } else { "in the workspace" });
        self.changes.leave(&format!("`:{old}` elsewhere"), elsewhere);
        self.changes.leave(&format!("`:{}`, which a spec means by `:{old}` at", old.name), unqualified);
        self.changes.leave(&format!("`:{new}`, which was in use already"), clashes);
        Ok(())
    }
}

fn names_a_bare_key(keyword: Form) -> bool {
    let is_listed = |call: Form| [":req-un", ":opt-un"].iter().any(|key| call.option(key) == keyword.parent());
    keyword.ancestors().nth(2).is_some_and(is_listed)
}

fn respell(keyword: &Keyword, new: Name, here: &Namespace) -> Vec<Respelling> {
    let (form, name) = (keyword.form, new.name);
    let whole = |is_short: bool| if is_short { shortest(new, here) } else { format!(":{new}") };
    let text = match keyword.spelling {
        Spelling::InMap(prefix) if new.namespace == Some(prefix) => format!(":{name}"),
        Spelling::InMap(_) if new.namespace.is_none() => format!(":_/{name}"),
        Spelling::InMap(_) | Spelling::Whole => whole(form.is_auto_resolved()),
        // The local keeps its name.
        Spelling::Destructured(key) => {
            let hints = &form.source()[form.span().start..form.bare_span().start];
            return without_item(key, form, &format!("{hints}{} {}", keyword.name.name, whole(key.is_auto_resolved())));
        }
    };
    vec![to(form.bare_span(), text)]
}

/// With `::` where the namespace is this one or has an alias.
pub fn shortest(keyword: Name, here: &Namespace) -> String {
    let required = here.requires.iter().filter(|it| Some(&*it.namespace) == keyword.namespace && it.feature.is_none());
    match required.flat_map(|require| &require.aliases).next() {
        _ if keyword.namespace == Some(&here.name) => format!("::{}", keyword.name),
        Some(alias) => format!("::{alias}/{}", keyword.name),
        None => format!(":{keyword}"),
    }
}

/// Takes `item` out of the vector after `key` in a destructuring map, and gives the map `entry` instead.
pub fn without_item(key: Form, item: Form, entry: &str) -> Vec<Respelling> {
    let vector = item.parent().unwrap_or(item);
    if vector.children().count() == 1 {
        return vec![to(key.span().start..vector.span().end, entry)];
    }
    // After the vector, so that its default still sees the other names.
    vec![to(item.span(), ""), to(vector.span().end..vector.span().end, format!(" {entry}"))]
}
