//! Where the workspace uses a var.

use super::file::SourceFile;
use super::snapshot::Snapshot;
use pillion_analysis::model::World;
use pillion_analysis::outline::{Outline, Require};
use pillion_analysis::scope::{self, Context, Role, Target, Use};
use pillion_syntax::form::Tree;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

/// One place in a file that names a var.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The name alone, without the alias or namespace in front of it.
    pub span: Range<usize>,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// Its `def...` or `declare`.
    Definition,
    /// In `:refer`, `:only`, `:exclude` or `:rename`.
    Required,
    /// Written without a namespace.
    Bare,
    Qualified,
    /// Written under the other name that `:rename` gave it.
    Renamed,
    /// A protocol method's implementation.
    Implementation,
}

impl Snapshot {
    /// The var `namespace/name` as code at `from` knows it, for [`Self::references_in`].
    pub fn target<'a>(&'a self, from: &Path, namespace: &'a str, name: &'a str) -> Target<'a> {
        let mut definitions =
            self.files_beside(from, namespace).into_iter().flat_map(|file| file.definitions_of(namespace, name));
        Target { namespace, name, protocol: definitions.find_map(|(_, definition)| definition.protocol.as_deref()) }
    }

    /// A look that costs no analysis. It is false if the text could reach the var only as `alias/name`, by a quoted
    /// name or by a string, and has none of them.
    pub fn may_use(&self, path: &Path, text: &str, outline: &Outline, target: Target) -> bool {
        let is_in_scope = |part| {
            let here = self.completed(path, part);
            let names_it = |require: &Require| require.mentions.iter().any(|(name, _)| name == target.name);
            let mut requires = here.requires.iter().filter(|require| target.is_from(require));
            here.name == target.namespace || requires.any(|require| require.refers_all || names_it(require))
        };
        let is_marked = |at: usize| ["/", "'", "quote", "\""].iter().any(|mark| text[..at].trim_end().ends_with(mark));
        target.protocol.is_some()
            || scope::is_core(target.namespace)
            || outline.namespaces.iter().any(is_in_scope)
            || text.match_indices(target.name).any(|(at, _)| is_marked(at))
    }

    /// The references in a text for `path` that need not be on disk, in its order. [`Self::family`] says where to look.
    pub fn references_in(
        &self,
        path: &Path,
        tree: &Tree,
        outline: &Outline,
        target: Target,
        world: &dyn World,
    ) -> Vec<Reference> {
        self.references_among(scope::uses(tree, world), path, outline, target)
    }

    /// The references in an indexed file, in its order.
    pub fn references_in_file(&self, file: &SourceFile, target: Target) -> Vec<Reference> {
        let requires = file.outline.namespaces.iter().map(|part| self.completed(&file.origin.path, part));
        let mut spellings = BTreeSet::from([target.name.to_owned()]);
        for namespace in requires {
            let of_target = namespace.requires.iter().chain(&namespace.core).filter(|require| target.is_from(require));
            let referred = of_target.flat_map(|require| &require.referred).filter(|it| it.name == target.name);
            spellings.extend(referred.map(|referred| referred.local.clone()));
        }
        self.references_among(
            spellings.iter().flat_map(|name| file.uses.named(name)),
            &file.origin.path,
            &file.outline,
            target,
        )
    }

    /// The same for a record or type, which is used through its constructors and as a class.
    pub fn type_references_in_file(&self, file: &SourceFile, target: Target) -> Vec<Reference> {
        let short = target.name;
        let class = target.class(short);
        let mut found = Vec::new();
        for name in [short, &format!("{short}."), &format!("->{short}"), &format!("map->{short}")] {
            found.extend(self.references_in_file(file, Target { name, ..target }));
        }
        for name in [short, &format!("{short}."), &class, &format!("{class}.")] {
            let is_imported =
                |end| self.completed(&file.origin.path, file.outline.namespace_at(end)).imports.contains(&class);
            let bare = file.uses.named(name).filter(|mention| mention.name.namespace.is_none());
            let meant = bare.filter(|mention| name.starts_with(&class) || is_imported(mention.end));
            found.extend(meant.map(|Use { end, .. }| Reference { span: end - name.len()..end, usage: Usage::Bare }));
        }
        in_order(found)
    }

    fn references_among<'a>(
        &self,
        mentions: impl IntoIterator<Item = Use<'a>>,
        path: &Path,
        outline: &Outline,
        target: Target,
    ) -> Vec<Reference> {
        let (mut found, mut current) = (required(outline, target), None);
        for Use { name: symbol, role, end } in mentions {
            let span = end - symbol.name.len()..end;
            let part = outline.namespace_at(span.start);
            if current.as_ref().is_none_or(|(known, _, _)| !std::ptr::eq(*known, part)) {
                current =
                    Some((part, self.completed(path, part), self.defines(path, &part.name, target.name, outline)));
            }
            let Some((_, namespace, has_namesake)) = &current else { continue };
            if target.is_meant_by(symbol, role, Context { namespace, has_namesake: *has_namesake }) {
                let usage = match role {
                    Role::Definition => Usage::Definition,
                    Role::Method(_) => Usage::Implementation,
                    _ if symbol.name != target.name => Usage::Renamed,
                    _ if symbol.namespace.is_some() => Usage::Qualified,
                    _ => Usage::Bare,
                };
                found.push(Reference { span, usage });
            }
        }
        in_order(found)
    }

    fn defines(&self, path: &Path, namespace: &str, name: &str, outline: &Outline) -> bool {
        let here = || outline.definitions.iter().filter(|found| found.name == name && found.kind.is_var());
        here().any(|found| outline.namespace_of(found).name == namespace && !found.in_comment)
            || (namespace != "user"
                && (self
                    .files_beside(path, namespace)
                    .into_iter()
                    .flat_map(|file| file.definitions_of(namespace, name)))
                .any(|(_, found)| !found.in_comment))
    }
}

/// A form with reader conditionals gives its uses once for each platform.
fn in_order(mut references: Vec<Reference>) -> Vec<Reference> {
    references.sort_by_key(|reference| reference.span.start);
    references.dedup_by_key(|reference| reference.span.start);
    references
}

fn required(outline: &Outline, target: Target) -> Vec<Reference> {
    let requires = outline.namespaces.iter().flat_map(|ns| ns.requires.iter().chain(&ns.core));
    let mentions = requires.filter(|require| target.is_from(require)).flat_map(|require| &require.mentions);
    let of_target = mentions.filter(|(name, _)| name == target.name);
    of_target.map(|(_, span)| Reference { span: span.clone(), usage: Usage::Required }).collect()
}
