//! Renames a namespace, with its file, its test namespace, its classes and its keywords, in build files and EDN too.
//!
//! Before: src/shop/cart.clj, `[shop.cart :as cart]` and `:shop.cart/id`. After: the same with `shop.basket`.

use super::changes::to;
use super::opened::namespace_of;
use super::{Refactoring, ensure_name};
use crate::index::SourceFile;
use crate::threads::in_parallel;
use crate::workspace::files::is_edn;
use crate::workspace::project::Tool;
use anyhow::{Context, Result, bail, ensure};
use pillion_analysis::munge::{package_of, stem_of};
use pillion_analysis::outline::Outline;
use pillion_edit::Respelling;
use pillion_syntax::form::{Form, Kind, Name, Tree};
use pillion_syntax::position::Position;
use std::path::{Path, PathBuf};

impl Refactoring<'_> {
    pub(super) fn rename_namespace(&mut self, from: &SourceFile, old: &str, new: &str) -> Result<()> {
        ensure_name(new, "the namespace's new", true)?;
        self.rename_one_namespace(&from.origin.path, old, new)?;
        let (old, new) = (format!("{old}-test"), format!("{new}-test"));
        match self.snapshot.files_meant(&from.origin.path, &old).first() {
            Some(test) => self.rename_one_namespace(&test.origin.path, &old, &new),
            None => Ok(()),
        }
    }

    fn rename_one_namespace(&mut self, from: &Path, old: &str, new: &str) -> Result<()> {
        let (snapshot, workspace) = (self.snapshot, &self.index.workspace);
        let home = snapshot.files_meant(from, old).first().copied().with_context(|| format!("{old} has no file"))?;
        let family = snapshot.family(&home.origin.path, old);
        ensure!(snapshot.files_meant(&home.origin.path, new).is_empty(), "there is a namespace {new} already");
        self.ensure_all_read(old)?;
        for file in family.files.iter().filter(|file| file.declares(old)) {
            let place = place_for(&file.origin.path, old, new)
                .with_context(|| format!("{} is not where `require` looks for {old}", file.label))?;
            let loads = namespace_of(file)?.loads.iter().any(|path| !path.starts_with('/'));
            ensure!(
                !loads || place.parent() == file.origin.path.parent(),
                "{} loads files beside it, which would stay behind",
                file.label
            );
            self.changes.of(&file.origin.path, &file.label, &file.text()?)?.moves_to = Some(place);
        }

        let mut paths = Vec::from_iter(
            snapshot.files().map(|file| &*file.origin.path).chain(snapshot.edn_files.iter().map(|it| &**it)),
        );
        paths.sort();
        let (package, last) = (package_of(old), old.rsplit('.').next().unwrap_or(old));
        let may_have = |text: &String| text.contains(last) || text.contains(&package);
        let search = |path: &&Path| {
            let text = workspace.read(path).ok().filter(may_have)?;
            let is_user = snapshot.file(path).is_some_and(|file| family.users.iter().any(|it| it.label == file.label));
            let is_named = is_user || text.contains(old) || text.contains(&package);
            (is_named && snapshot.means(path, old, &family.files))
                .then(|| (path.to_path_buf(), Renaming { old, new }.in_text(path, &text), text))
        };
        let (found, mut strings) = (Vec::from_iter(in_parallel(&paths, search).into_iter().flatten()), Vec::new());
        for (path, result, text) in found {
            let label = workspace.display(&path);
            let (respellings, doubts) = result.with_context(|| format!("cannot change {label}"))?;
            strings.extend(doubts.into_iter().map(|at| format!("{label}:{}", Position::of(&text, at).line)));
            if !respellings.is_empty() {
                self.changes.of(&path, &label, &text)?.respellings.extend(respellings);
            }
        }
        self.changes.leave(&format!("{old} in strings"), strings);
        self.changes
            .leave(&format!("another project's {old}"), family.namesakes.iter().map(|it| it.label.clone()).collect());
        Ok(())
    }
}

/// Where the file of `new` goes, under the root that has `path` as the file of `old`.
pub fn place_for(path: &Path, old: &str, new: &str) -> Option<PathBuf> {
    let resource =
        |name: &str| Some(PathBuf::from_iter(stem_of(name).split('/')).with_added_extension(path.extension()?));
    let root =
        path.ancestors().nth(old.split('.').count()).filter(|_| resource(old).is_some_and(|it| path.ends_with(it)))?;
    Some(root.join(resource(new)?))
}

#[derive(Clone, Copy)]
struct Renaming<'a> {
    old: &'a str,
    new: &'a str,
}

impl Renaming<'_> {
    /// What changes, and the offsets of the strings that have the old name.
    fn in_text(&self, path: &Path, text: &str) -> Result<(Vec<Respelling>, Vec<usize>)> {
        let (tree, Self { old, new }) = (Tree::parse(text)?, *self);
        ensure!(tree.error().is_none() || is_edn(path), "it does not read");
        let (outline, is_build_file) = (Outline::of(&tree), Tool::of(path).is_some());
        let (mut respellings, mut strings) = (Vec::new(), Vec::new());
        for form in tree.root().descendants_with_trivia() {
            let (written, start) = (form.bare_text(), form.bare_span().start);
            let is_alias = outline.namespace_at(start).aliased(old).next().is_some();
            let skipped = match form.kind() {
                Kind::Symbol if let Some(respelling) = self.in_prefix_list(form)? => {
                    respellings.push(respelling);
                    continue;
                }
                Kind::Symbol if let Some(length) = self.package_in(form) => {
                    respellings.push(to(start..start + length, package_of(new)));
                    continue;
                }
                Kind::Symbol if written == old && names_a_namespace(form, is_build_file || is_edn(path)) => 0,
                Kind::Symbol
                    if Name::parse(written).namespace == Some(old) && !is_alias && !is_library(form, is_build_file) =>
                {
                    0
                }
                Kind::Keyword if !form.is_auto_resolved() && self.is_in_keyword(form) => 1,
                Kind::String
                    if is_build_file
                        && written[1..written.len() - 1].split('/').next() == Some(old)
                        && old.contains('.') =>
                {
                    1
                }
                Kind::String | Kind::Regex => {
                    let forms = [old.to_owned(), package_of(old), stem_of(old), old.replace('.', "\\.")];
                    strings.extend(forms.iter().any(|it| has_word(written, it)).then_some(start));
                    continue;
                }
                _ => continue,
            };
            respellings.push(to(start + skipped..start + skipped + old.len(), new));
        }
        Ok((respellings, strings))
    }

    fn is_in_keyword(&self, keyword: Form) -> bool {
        let is_prefix = keyword.parent().and_then(Form::tag) == Some(keyword);
        keyword.keyword().is_some_and(|it| if is_prefix { it.name == self.old } else { it.namespace == Some(self.old) })
    }

    /// The length of the old package at the start of a class's name, or of a list in `:import`.
    fn package_in(&self, symbol: Form) -> Option<usize> {
        let package = package_of(self.old);
        let rest = symbol.bare_text().strip_prefix(&package)?;
        let is_import = |list: Form| list.child(0).is_some_and(|key| matches!(key.bare_text(), ":import" | "import"));
        let is_list = rest.is_empty() && symbol.parent()?.child(0) == Some(symbol) && symbol.ancestors().any(is_import);
        let class = rest.strip_prefix('.').map(|rest| rest.split('/').next().unwrap_or(rest).trim_suffix('.'));
        (is_list || class.is_some_and(|it| it.starts_with(char::is_uppercase) && !it.contains('.')))
            .then_some(package.len())
    }

    /// `cart` in `(:require (shop cart))`.
    fn in_prefix_list(&self, symbol: Form) -> Result<Option<Respelling>> {
        let prefix = self.old.strip_suffix(symbol.bare_text()).and_then(|prefix| prefix.strip_suffix('.'));
        let entry = symbol.parent().filter(|it| it.child(0) == Some(symbol)).unwrap_or(symbol);
        let head = entry.parent().filter(|list| list.ancestors().any(is_linker)).and_then(|list| list.child(0));
        let Some(prefix) = prefix.filter(|prefix| head.is_some_and(|it| it.is_symbol(prefix))) else { return Ok(None) };
        match self.new.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('.')).filter(|rest| !rest.contains('.')) {
            Some(rest) => Ok(Some(to(symbol.bare_span(), rest))),
            None => bail!(
                "it requires {} in a prefix list, which {} does not fit. Write that require in full first.",
                self.old,
                self.new
            ),
        }
    }
}

fn is_linker(list: Form) -> bool {
    matches!(list.core_head(), Some("ns" | "require" | "use" | "require-macros"))
}

/// Whether a symbol that has a namespace's name means it. A local or an alias may have that name too.
fn names_a_namespace(symbol: Form, is_data: bool) -> bool {
    let Some(parent) = symbol.parent() else { return false };
    let is_option = [":as", ":as-alias"].iter().any(|key| parent.option(key) == Some(symbol));
    let is_referred = parent
        .parent()
        .is_some_and(|spec| [":refer", ":only", ":exclude"].iter().any(|key| spec.option(key) == Some(parent)));
    let is_prefix = parent.child(0) == Some(symbol)
        && parent.child(1).is_some_and(|it| it.kind().is_bracketed() || it.symbol().is_some());
    let is_linked = symbol.ancestors().any(is_linker);
    match symbol.bare_text().contains('.') {
        _ if is_option || is_referred || is_linked && is_prefix || is_library(symbol, is_data) => false,
        true => true,
        false => {
            is_linked
                || is_data
                || parent.quoted().is_some() && symbol.ancestors().nth(2).is_some_and(takes_a_namespace)
        }
    }
}

fn takes_a_namespace(call: Form) -> bool {
    call.head().is_some_and(|head| head.name.contains("ns") || matches!(head.name, "alias" | "refer" | "run-tests"))
}

/// The name of a dependency or of the project, in a build file.
fn is_library(symbol: Form, is_build_file: bool) -> bool {
    let next = symbol.parent().and_then(|parent| parent.children().skip_while(|it| *it != symbol).nth(1));
    let is_coordinate = |it: Form| {
        it.kind() == Kind::String || [":mvn/version", ":local/root", ":git/sha"].iter().any(|key| it.get(key).is_some())
    };
    is_build_file && next.is_some_and(is_coordinate)
}

fn has_word(text: &str, word: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || "-_".contains(c);
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part))
}
