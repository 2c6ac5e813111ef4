//! Renames a var across the workspace, or refuses where that would change what some symbol means.

use super::Edits;
use super::{Batch, Edit, Op, confine};
use crate::index::{Family, Program, Reference, Snapshot, SourceFile, Usage, is_among};
use crate::text::shorten;
use crate::workspace::project::other_checkout;
use anyhow::{Context, Result, bail, ensure};
use pillion_analysis::model::World;
use pillion_analysis::near::{did_you_mean, near_names};
use pillion_analysis::outline::{DefinitionKind, Namespace, Outline, Require};
use pillion_analysis::scope::{self, Role};
use pillion_edit::Respelling;
use pillion_syntax::form::{Name, Tree};
use pillion_syntax::position::Position;
use pillion_syntax::{lexer, reader};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Renames {
    /// Each file's text as it was read, and the names to change in it.
    pub files: BTreeMap<PathBuf, (String, Vec<Respelling>)>,
    /// In words, what has the same name and is not renamed.
    pub left_alone: Vec<String>,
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

impl Renames {
    pub fn add(&mut self, edits: &Edits, batch: &Batch, path: &Path, edit: &Edit) -> Result<()> {
        edits.index.with_program(|program| self.add_in(program, edits, batch, path, edit))
    }

    fn add_in(&mut self, program: &Program, edits: &Edits, batch: &Batch, path: &Path, edit: &Edit) -> Result<()> {
        let snapshot = edits.index.snapshot_blocking();
        ensure!(!snapshot.is_cut, "the workspace has too many files to be sure of finding every use");
        let workspace = &edits.index.workspace;
        let file = snapshot.file(path).with_context(|| match other_checkout(workspace, workspace.root(), path) {
            Some(checkout) => {
                format!("{} is another checkout. It needs a server of its own.", workspace.display(checkout))
            }
            None => "this file is not among the workspace's indexed sources".to_owned(),
        })?;
        let (rename, family) = Rename::asked_by(edit, file, &snapshot)?;
        let home = &family.files.first().context("its namespace has no file")?.origin.path;
        let Rename { namespace, old, new, .. } = &rename;
        let clashes = |(other, others_home): &(Rename, PathBuf)| {
            (&other.namespace, others_home) == (namespace, home) && (other.old == *old || other.new == *new)
        };
        ensure!(!self.done.iter().any(clashes), "another rename in this batch has the same var or the same new name");
        for (path, why) in &snapshot.unread {
            let may_use = edits.index.workspace.read(path).map_or(true, |text| text.contains(old));
            ensure!(!may_use, "a file that may use `{old}` was not searched: {why}");
        }

        if let Some(file) = family.users.iter().find(|file| rename.is_reexported_by(&file.outline)) {
            bail!("{} re-exports `{old}` with import-vars, which a rename does not follow", file.label);
        }

        let var = snapshot.target(path, namespace, old);
        // A protocol is a Java interface too, which a file can use without requiring its namespace.
        let interface = var.class(var.protocol.unwrap_or(old));
        let imports = |file: &SourceFile| file.outline.namespaces.iter().any(|ns| ns.imports.contains(&interface));
        let importers =
            Vec::from_iter(snapshot.files().filter(|file| imports(file) && !is_among(file, &family.undecided)));
        for file in [family.users.clone(), snapshot.meaning(&importers, namespace, &family.files)].concat() {
            let text = file.text()?;
            if !text.contains(old) && !text.contains(new) {
                continue;
            }
            if let Some(flaw) = &file.flaw {
                bail!("{} may use `{old}`, but it {flaw}", file.label);
            }
            let tree = Tree::parse(&text)?;
            if rename.kind == DefinitionKind::Protocol {
                let is_named = tree.root().descendants().any(|form| form.is_symbol(&interface));
                ensure!(
                    !is_named && !imports(file),
                    "{} uses the protocol as the class {interface}, and only vars can be renamed",
                    file.label
                );
            }
            let world = program.seen_from(&file.origin.path);
            let mut references = snapshot.references_in(&file.origin.path, &tree, &file.outline, var, &world);
            references.retain(|reference| reference.usage != Usage::Renamed);
            if let Some((offset, why)) = rename.clash(&tree, &file.outline, &references, &world) {
                bail!("`{new}` {why} at {}:{}. Choose another name.", file.label, Position::of(&text, offset).line);
            }
            let rivals = rename.rivals(file, &references, &snapshot);
            let owed = |rival: &str| (Rename { namespace: rival.to_owned(), ..rename.clone() }, file.label.clone());
            self.owed.extend(rivals.into_iter().map(owed));
            if !references.is_empty() {
                let path = confine::resolve(&edits.index.workspace, batch, &file.origin.path, Op::Rename)?;
                let (known, respellings) = self.files.entry(path).or_insert_with(|| (text.clone(), Vec::new()));
                ensure!(*known == text, "{} changed during this call. Try again.", file.label);
                respellings.extend(references.into_iter().map(|it| Respelling { span: it.span, text: new.clone() }));
                // Two paths can lead to one file.
                respellings.sort_by_key(|respelling| respelling.span.start);
                respellings.dedup();
            }
        }
        self.left_alone.extend(family.left_out(&snapshot, var).iter().map(|what| format!("Left alone: {what}")));
        self.done.push((rename, home.clone()));
        Ok(())
    }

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
    fn asked_by<'s>(edit: &Edit, file: &SourceFile, snapshot: &'s Snapshot) -> Result<(Self, Family<'s>)> {
        let new = edit.code.trim();
        let is_one_symbol =
            lexer::tokens(new).map(|token| (token.kind, token.text(new))).eq([(lexer::Kind::Symbol, new)]);
        let is_plain = !new.contains(['/', '.']) && !new.starts_with('%') && !new.ends_with('#');
        let is_reserved = matches!(new, "nil" | "true" | "false") || scope::is_special(new);
        ensure!(
            is_one_symbol && is_plain && reader::read_on(new, reader::Readers::Clj).is_ok() && !is_reserved,
            "`code` must be the var's new name, a plain symbol, and `{}` cannot be one",
            shorten(new, 80)
        );
        let given = edit.target.split_whitespace().last().context("`target` is missing: give the var's name")?;
        let Name { namespace: qualifier, name: old } = Name::parse(given.trim_start_matches("#'"));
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
                "`{}` is not a var of the workspace that this file defines or requires.{}",
                shorten(given, 80),
                nearest(file, old)
            );
        };
        let (definer, kind) = definers[0];
        let family = snapshot.family(&definer.origin.path, namespace);
        if let Some((other, _)) = definers.iter().find(|(other, _)| !is_among(other, &family.files)) {
            bail!("`{old}` may be that of {} or of {}. Give one of them as `path`.", definer.label, other.label);
        }
        ensure!(
            kind.is_var() && kind != DefinitionKind::Constructor,
            "`{old}` is a class or its constructor, and only vars can be renamed"
        );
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
            } else if symbol.role == Role::Code && locals.contains(new) && is_renamed() {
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
