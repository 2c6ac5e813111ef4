//! Where the workspace uses a var. Only the top-level forms that spell its name are parsed.

use super::file::SourceFile;
use super::snapshot::Snapshot;
use pillion_syntax::form::Tree;
use pillion_syntax::outline::Outline;
use pillion_syntax::scope::{self, Context, Role, Target};
use std::ops::Range;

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
    /// The var `namespace/name`, for [`Self::references_in`].
    pub fn target<'a>(&'a self, namespace: &'a str, name: &'a str) -> Target<'a> {
        let mut definitions = self.files_of(namespace).iter().flat_map(|file| file.definitions_of(namespace, name));
        Target { namespace, name, protocol: definitions.find_map(|(_, definition)| definition.protocol.as_deref()) }
    }

    /// The references in a text that need not be on disk, in its order. [`Self::files_mentioning`] says where to look.
    pub fn references_in(&self, tree: &Tree, outline: &Outline, target: Target) -> Vec<Reference> {
        let mut found = required(outline, target);
        self.add_uses(tree, 0, outline, target, &mut found);
        sorted(found)
    }

    /// The references in an indexed file, given its [`SourceFile::text`].
    pub(super) fn references_in_file(&self, file: &SourceFile, text: &str, target: Target) -> Vec<Reference> {
        let requires = file.outline.namespaces.iter().flat_map(|ns| ns.requires.iter().chain(&ns.core));
        let referred = requires.filter(|require| target.is_from(require)).flat_map(|require| &require.referred);
        let renamed = referred.filter(|referred| referred.name == target.name && referred.local != target.name);
        let spellings = renamed.map(|referred| referred.local.as_str()).chain([target.name]);
        let mut forms = Vec::from_iter(spellings.flat_map(|name| words(text, name)).map(|at| file.form_at(at, text)));
        forms.sort_by_key(|form| form.start);
        forms.dedup();

        let mut found = required(&file.outline, target);
        for form in forms {
            if let Ok(tree) = Tree::salvage(&text[form.clone()]) {
                self.add_uses(&tree, form.start, &file.outline, target, &mut found);
            }
        }
        sorted(found)
    }

    /// `tree` is of the part of the outlined text that begins at `offset`.
    fn add_uses(&self, tree: &Tree, offset: usize, outline: &Outline, target: Target, found: &mut Vec<Reference>) {
        let mut current = None;
        scope::walk(tree, |symbol, _| {
            let span = symbol.name_span();
            let span = span.start + offset..span.end + offset;
            let part = outline.namespace_at(span.start);
            if current.as_ref().is_none_or(|(known, _, _)| !std::ptr::eq(*known, part)) {
                current = Some((part, self.completed(part), self.defines(&part.name, target.name, outline)));
            }
            let Some((_, namespace, has_namesake)) = &current else { return };
            if target.is_meant_by(&symbol, Context { namespace, has_namesake: *has_namesake }) {
                let usage = match symbol.role {
                    Role::Definition => Usage::Definition,
                    Role::Method(_) => Usage::Implementation,
                    _ if symbol.name.name != target.name => Usage::Renamed,
                    _ if symbol.name.namespace.is_some() => Usage::Qualified,
                    _ => Usage::Bare,
                };
                found.push(Reference { span, usage });
            }
        });
    }

    fn defines(&self, namespace: &str, name: &str, outline: &Outline) -> bool {
        let here = || outline.definitions.iter().filter(|found| found.name == name && found.kind.is_var());
        here().any(|found| outline.namespace_of(found).name == namespace && !found.in_comment)
            || (namespace != "user"
                && (self.files_of(namespace).iter().flat_map(|file| file.definitions_of(namespace, name)))
                    .any(|(_, found)| !found.in_comment))
    }
}

fn required(outline: &Outline, target: Target) -> Vec<Reference> {
    let requires = outline.namespaces.iter().flat_map(|ns| ns.requires.iter().chain(&ns.core));
    let mentions = requires.filter(|require| target.is_from(require)).flat_map(|require| &require.mentions);
    let of_target = mentions.filter(|(name, _)| name == target.name);
    of_target.map(|(_, span)| Reference { span: span.clone(), usage: Usage::Required }).collect()
}

fn sorted(mut found: Vec<Reference>) -> Vec<Reference> {
    found.sort_by_key(|reference| reference.span.start);
    found.dedup_by_key(|reference| reference.span.start);
    found
}

/// Where `name` stands other than as a part of a longer name.
fn words<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> {
    let continues = |at: Option<usize>| {
        at.and_then(|at| text.as_bytes().get(at))
            .is_some_and(|byte| byte.is_ascii_alphabetic() || b"-?!*".contains(byte))
    };
    let places = memchr::memmem::find_iter(text.as_bytes(), name);
    places.filter(move |&at| !continues(at.checked_sub(1)) && !continues(Some(at + name.len())))
}
