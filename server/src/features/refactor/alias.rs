//! Renames an alias in one file.
//!
//! Before: `(:require [clojure.string :as s])` and `(s/trim x)`. After: `:as str` and `(str/trim x)`.

use super::changes::to;
use super::{Refactoring, ensure_name};
use crate::index::SourceFile;
use anyhow::{Result, ensure};
use pillion_analysis::resolve::Role;
use pillion_analysis::scope::Meant;
use pillion_syntax::form::{Form, Kind, Name};
use std::sync::Arc;

impl<'r> Refactoring<'r> {
    pub(super) fn rename_alias(&mut self, file: &'r Arc<SourceFile>, old: &str, new: &str) -> Result<()> {
        let new = new.trim_suffix('/');
        ensure_name(new, "the alias's new", true)?;
        let opened = self.open(file)?;
        let tree = opened.tree()?;
        let is_taken = file.outline.namespaces.iter().any(|part| part.aliased(new).next().is_some());
        ensure!(
            !is_taken && file.outline.qualifiers.iter().all(|it| it != new),
            "`{new}/` means something else in this file"
        );
        let parts =
            file.outline.namespaces.iter().flat_map(|part| self.snapshot.files_beside(&file.origin.path, &part.name));
        let mut entering = parts.filter(|other| other.outline.namespace().is_some_and(|it| !other.declares(&it.name)));
        if let Some(other) =
            entering.find(|other| other.outline.qualifiers.iter().any(|it| it == old) && other.label != file.label)
        {
            anyhow::bail!("{} is in the same namespace, and uses this alias too", other.label);
        }

        let (mut respellings, mut quoted) = (Vec::new(), Vec::new());
        for form in tree.root().descendants_with_trivia() {
            let (text, start) = (form.bare_text(), form.bare_span().start);
            let at = match form.kind() {
                Kind::Symbol if text == old && gives_an_alias(form) => start,
                Kind::Symbol if Name::parse(text).namespace == Some(old) => start,
                Kind::Keyword if text.strip_prefix("::").is_some_and(|rest| has_alias(form, rest, old)) => start + 2,
                _ => continue,
            };
            let is_quoted =
                form.kind() == Kind::Symbol && text != old && form.ancestors().any(|it| it.quoted().is_some());
            if is_quoted && !form.ancestors().any(|it| it.core_head() == Some("resolve")) {
                quoted.push(opened.place(start));
            } else {
                respellings.push(to(at..at + old.len(), new));
            }
        }
        // In ClojureScript an alias is also the module itself.
        let is_module = |it: &&pillion_analysis::scope::Mention| it.meant == Meant::Other && it.role != Role::Template;
        let modules = opened
            .mentions
            .iter()
            .filter(is_module)
            .filter(|it| opened.written(it) == old && file.extension() != "clj");
        respellings.extend(modules.map(|it| to(it.span.clone(), new)));
        self.changes.leave(&format!("quoted symbols with `{old}/`"), quoted);
        self.changes.respell(&opened, respellings)
    }
}

fn gives_an_alias(symbol: Form) -> bool {
    let is_option = |list: Form| [":as", ":as-alias", ":default"].iter().any(|key| list.option(key) == Some(symbol));
    let is_linker = |list: Form| matches!(list.core_head(), Some("ns" | "require" | "require-macros" | "use"));
    let spec = symbol.ancestors().nth(1).filter(|spec| is_option(*spec) || spec.kind().is_conditional());
    let call = symbol.ancestors().nth(2).filter(|call| call.core_head() == Some("alias"));
    spec.is_some_and(|spec| spec.ancestors().any(is_linker))
        || call.and_then(|it| it.child(1)?.quoted()) == Some(symbol)
}

/// `rest` is what follows `::` in a keyword, or in the prefix of a map.
fn has_alias(keyword: Form, rest: &str, alias: &str) -> bool {
    Name::parse(rest).namespace == Some(alias) || rest == alias && keyword.parent().and_then(Form::tag) == Some(keyword)
}
