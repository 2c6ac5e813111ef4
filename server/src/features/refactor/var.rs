//! Renames a var across the workspace, or refuses where that would change what some symbol means.
//!
//! Before: `(defn total [])` and `(cart/total)`. After: `(defn sum [])` and `(cart/sum)`.

use super::changes::to;
use super::{Ask, Refactoring, ensure_name};
use crate::index::{Family, Reference, Snapshot, SourceFile, Usage, is_among};
use crate::text::shorten;
use crate::threads::in_parallel;
use anyhow::{Context, Result, bail, ensure};
use pillion_analysis::model::World;
use pillion_analysis::near::{did_you_mean, near_names};
use pillion_analysis::outline::{DefinitionKind, Namespace, Outline, Require};
use pillion_analysis::scope::{self, Role, Target};
use pillion_syntax::form::{Name, Tree};
use pillion_syntax::position::Position;
use pillion_syntax::reader::Readers;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Default)]
pub struct Renames {
    /// Each with the first file of its namespace, which tells that from its namesakes.
    done: Vec<(Rename, PathBuf)>,
    /// The renames that those call for, each with the file where one symbol means both vars.
    owed: Vec<(Rename, String)>,
}

#[derive(Clone)]
struct Rename {
    namespace: String,
    old: String,
    new: String,
    kind: DefinitionKind,
}

impl<'r> Refactoring<'r> {
    pub(super) fn rename_definition(&mut self, ask: Ask, file: &'r SourceFile) -> Result<()> {
        let snapshot = self.snapshot;
        let (rename, family) = Rename::asked_by(ask, file, snapshot)?;
        let home = &family.files.first().context("its namespace has no file")?.origin.path;
        let Rename { namespace, old, new, kind } = &rename;
        let clashes = |(other, others_home): &(Rename, PathBuf)| {
            (&other.namespace, others_home) == (namespace, home) && (other.old == *old || other.new == *new)
        };
        ensure!(
            !self.vars.done.iter().any(clashes),
            "another rename in this batch has the same var or the same new name"
        );
        self.ensure_all_read(old)?;
        if let Some(file) = family.users.iter().find(|file| rename.is_reexported_by(&file.outline)) {
            bail!("{} re-exports `{old}` with import-vars, which a rename does not follow", file.label);
        }
        let var = snapshot.target(ask.path, namespace, old);
        if !kind.is_var() || *kind == DefinitionKind::Protocol {
            self.rename_datatype(&family, namespace, old, new)?;
        } else {
            self.changes.renamed_vars += 1;
            // A protocol is a Java interface too, which a file can use without requiring its namespace.
            let interface = var.protocol.map(|protocol| var.class(protocol));
            let imports = |file: &&Arc<SourceFile>| {
                let mut imports = file.outline.namespaces.iter().flat_map(|part| &part.imports);
                interface.is_some()
                    && imports.any(|it| Some(it) == interface.as_ref())
                    && !is_among(file, &family.undecided)
            };
            let importers =
                snapshot.meaning(&Vec::from_iter(snapshot.files().filter(imports)), namespace, &family.files);
            let search = |file: &&'r Arc<SourceFile>| (*file, self.references_to(&rename, var, file));
            let mut found = in_parallel(&[family.users.clone(), importers].concat(), search);
            found.sort_by_key(|(file, _)| &file.label);
            for (file, result) in found {
                let (text, references) = result?;
                let rivals = rename.rivals(file, &references, snapshot);
                let owed = |rival: &str| (Rename { namespace: rival.to_owned(), ..rename.clone() }, file.label.clone());
                self.vars.owed.extend(rivals.into_iter().map(owed));
                if !references.is_empty() {
                    let changes = self.changes.of(&file.origin.path, &file.label, &text)?;
                    changes.respellings.extend(references.into_iter().map(|it| to(it.span, new)));
                }
            }
        }
        self.changes.left_alone.extend(family.left_out(snapshot, var).iter().map(|what| format!("Left alone: {what}")));
        self.leave_reflection(&family);
        self.vars.done.push((rename, home.clone()));
        Ok(())
    }

    /// With the file's text.
    fn references_to(&self, rename: &Rename, var: Target, file: &SourceFile) -> Result<(String, Vec<Reference>)> {
        let (Rename { old, new, .. }, text, path) = (rename, file.text()?, &file.origin.path);
        if !text.contains(old) && !text.contains(new) {
            return Ok((text, Vec::new()));
        }
        if let Some(flaw) = &file.flaw {
            bail!("{} may use `{old}`, but it {flaw}", file.label);
        }
        if !self.snapshot.may_use(path, &text, &file.outline, var) {
            return Ok((text, Vec::new()));
        }
        let (tree, world) = (Tree::parse_on(&text, Readers::of_file(path))?, self.program.seen_from(path));
        let mut references = self.snapshot.references_in(path, &tree, &file.outline, var, &world);
        references.retain(|reference| reference.usage != Usage::Renamed);
        let may_clash = text.contains(new);
        if let Some((offset, why)) =
            may_clash.then(|| rename.clash(&tree, &file.outline, &references, &world)).flatten()
        {
            bail!("`{new}` {why} at {}:{}. Choose another name.", file.label, Position::of(&text, offset).line);
        }
        drop(tree);
        Ok((text, references))
    }
}

impl Renames {
    /// For when all are added.
    pub fn ensure_complete(&self) -> Result<()> {
        for (Rename { namespace, old, new, .. }, label) in &self.owed {
            ensure!(
                self.done.iter().any(|(it, _)| (&it.namespace, &it.old, &it.new) == (namespace, old, new)),
                "in {label}, `{old}` also stands for {namespace}/{old} on another platform. \
                 Rename that to `{new}` in the same batch."
            );
        }
        Ok(())
    }
}

impl Rename {
    /// The target is a var that `file` defines, or one that it names through an alias, a namespace or `:refer`.
    fn asked_by<'s>(ask: Ask, file: &SourceFile, snapshot: &'s Snapshot) -> Result<(Self, Family<'s>)> {
        let (given, new) = (ask.target, ask.code);
        ensure_name(new, "the var's new", false)?;
        let Name { namespace: qualifier, name: old } = Name::parse(given);
        let requires = || file.outline.namespaces.iter().flat_map(|namespace| &namespace.requires);
        let candidates: Vec<&str> = match qualifier {
            Some(alias) => {
                let aliased = requires().filter(|require| require.aliases.iter().any(|known| known == alias));
                aliased.map(|require| require.namespace.as_str()).chain([alias]).collect()
            }
            None => {
                let referring = requires().filter(|require| require.refers(old) == Some(old) || require.may_refer(old));
                file.namespaces().chain(referring.map(|require| require.namespace.as_str())).collect()
            }
        };
        let definers = |namespace| {
            let files = snapshot.files_meant(&file.origin.path, namespace).into_iter();
            Vec::from_iter(files.filter_map(|file| Some((file, file.definitions_of(namespace, old).last()?.1.kind))))
        };
        let mut candidates = candidates.into_iter().map(|namespace| (namespace, definers(namespace)));
        let Some((namespace, definers)) = candidates.find(|(_, definers)| !definers.is_empty()) else {
            bail!(
                "`{}` is not a var of the workspace that this file defines or requires. A local needs `within`.{}",
                shorten(given, 80),
                nearest(file, old)
            );
        };
        let (definer, kind) = definers[0];
        let family = snapshot.family(&definer.origin.path, namespace);
        if let Some((other, _)) = definers.iter().find(|(other, _)| !is_among(other, &family.files)) {
            bail!("`{old}` may be that of {} or of {}. Give one of them as `path`.", definer.label, other.label);
        }
        ensure!(kind != DefinitionKind::Constructor, "`{old}` is a constructor. Rename its record or type.");
        let is_taken = family.files.iter().any(|file| file.definitions_of(namespace, new).next().is_some());
        ensure!(!is_taken, "{namespace} defines `{new}` already");
        Ok((Self { namespace: namespace.to_owned(), old: old.to_owned(), new: new.to_owned(), kind }, family))
    }

    /// Whether potemkin's `import-vars` makes the var here, or makes a namesake of it.
    fn is_reexported_by(&self, outline: &Outline) -> bool {
        let namesakes = outline.definitions.iter().filter(|definition| definition.name == self.old);
        namesakes.filter(|definition| definition.definer.ends_with("import-vars")).any(|import| {
            let here = outline.namespace_of(import);
            let from = import.original.as_deref().and_then(|name| Name::parse(name).namespace).unwrap_or_default();
            let from = here.aliased(from).next().map_or(from, |require| &require.namespace);
            here.name == self.namespace || from == self.namespace
        })
    }

    /// The other namespaces whose var these references mean too, as with `#?(:clj [a :as x] :cljs [b :as x])`.
    fn rivals<'o>(&self, file: &'o SourceFile, references: &[Reference], snapshot: &Snapshot) -> Vec<&'o str> {
        let has = |usage| references.iter().any(|reference| reference.usage == usage);
        let is_rival = |ours: &Require, other: &Require| {
            (has(Usage::Qualified) && other.aliases.iter().any(|alias| ours.aliases.contains(alias)))
                || (has(Usage::Bare) && ours.refers(&self.old).and(other.refers(&self.old)).is_some())
        };
        let may_define = |namespace: &&str| {
            let files = snapshot.files_meant(&file.origin.path, namespace);
            files.is_empty() || files.iter().any(|file| file.definitions_of(namespace, &self.old).next().is_some())
        };
        let mut rivals = Vec::new();
        for here in &file.outline.namespaces {
            let (ours, others): (Vec<_>, Vec<_>) = here.requires.iter().partition(|it| it.namespace == self.namespace);
            let others = others.into_iter().filter(|other| ours.iter().any(|ours| is_rival(ours, other)));
            rivals.extend(others.map(|other| other.namespace.as_str()).filter(may_define));
        }
        rivals
    }

    /// Where and why the new name cannot stand in this file.
    fn clash(
        &self,
        tree: &Tree,
        outline: &Outline,
        references: &[Reference],
        world: &dyn World,
    ) -> Option<(usize, &'static str)> {
        let new = self.new.as_str();
        // Whether the var can be written bare at this offset.
        let is_in_scope = |offset: usize| {
            let here = outline.namespace_at(offset);
            let mut ours = here.requires.iter().filter(|require| require.namespace == self.namespace);
            here.name == self.namespace || ours.any(|it| it.refers(&self.old).is_some() || it.may_refer(&self.old))
        };
        let refers_it = |namespace: &&Namespace| {
            is_in_scope(namespace.span.start) && namespace.requires.iter().any(|require| require.refers(new).is_some())
        };
        let mut found = outline.namespaces.iter().find(refers_it).map(|ns| (ns.span.start, "is referred already"));
        scope::walk(tree, world, |symbol, locals| {
            let offset = symbol.name_span().start;
            let is_renamed = || references.binary_search_by_key(&offset, |reference| reference.span.start).is_ok();
            if found.is_some() || symbol.name.namespace.is_some() {
                return;
            }
            if symbol.name.name == new && !matches!(symbol.role, Role::Method(_)) && is_in_scope(offset) {
                found = Some((offset, "means something else"));
            } else if matches!(symbol.role, Role::Code) && locals.contains(new) && is_renamed() {
                found = Some((offset, "is a local that would hide the var"));
            }
        });
        found
    }
}

fn nearest(file: &SourceFile, name: &str) -> String {
    let vars = file.outline.definitions.iter().filter(|definition| definition.kind.is_var());
    did_you_mean(&near_names(name, vars.map(|var| var.name.as_str())))
}
