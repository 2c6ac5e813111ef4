//! What moves: whole top-level forms with their comments, and the names that they define.

use super::super::Opened;
use super::super::changes::to;
use super::Move;
use anyhow::{Result, bail, ensure};
use pillion_analysis::near::{did_you_mean, near_names};
use pillion_analysis::outline::{Definition, DefinitionKind};
use pillion_analysis::resolve::Role;
use pillion_analysis::scope::Meant;
use pillion_edit::Respelling;
use pillion_syntax::form::Form;
use std::collections::BTreeSet;
use std::ops::Range;

pub struct Cargo {
    pub names: BTreeSet<String>,
    /// In the order of the text.
    pub spans: Vec<Range<usize>>,
    /// What `declare` says of those names, which goes.
    declarations: Vec<Range<usize>>,
    /// Each top-level form of the source.
    forms: Vec<Range<usize>>,
}

fn gives_a_value(definition: &Definition) -> bool {
    !matches!(definition.kind, DefinitionKind::Method | DefinitionKind::Declaration) && !definition.in_comment
}

impl Cargo {
    pub fn of(source: &Opened, target: &str) -> Result<Self> {
        let (tree, all) = (source.tree()?, || source.file.outline.definitions.iter().filter(|it| gives_a_value(it)));
        let words = target.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
        let wanted = BTreeSet::from_iter(words.filter(|word| all().all(|it| it.definer != *word || it.name == *word)));
        ensure!(!wanted.is_empty(), "`target` is missing: give the names of the definitions to move");
        if let Some(name) = wanted.iter().find(|name| all().all(|it| it.name != **name)) {
            bail!(
                "this file does not define `{name}`.{}",
                did_you_mean(&near_names(name, all().map(|it| it.name.as_str())))
            );
        }
        let (mut names, mut spans) = (BTreeSet::new(), Vec::new());
        for form in tree.forms() {
            let inside = || all().filter(|it| form.span().contains(&it.span.start));
            if inside().any(|it| wanted.contains(&*it.name)) {
                if let Some(other) = inside().find(|it| !it.kind.is_derived() && !wanted.contains(&*it.name)) {
                    bail!("`{}` is defined by the same top-level form, so it must move too", other.name);
                }
                names.extend(inside().map(|it| it.name.clone()));
                // A macro may define more than an outline shows.
                let defined = source
                    .mentions
                    .iter()
                    .filter(|it| it.role == Role::Definition && form.span().contains(&it.span.start));
                names.extend(
                    defined.filter(|it| matches!(it.meant, Meant::Var(..))).map(|it| source.written(it).to_owned()),
                );
                spans.push(pillion_edit::with_comments(&tree, form));
            }
        }
        let mut declarations = Vec::new();
        for form in tree.root().descendants().filter(|form| form.core_head() == Some("declare")) {
            let (gone, kept): (Vec<Form>, Vec<Form>) =
                form.children().skip(1).partition(|it| names.contains(it.bare_text()));
            let is_whole = kept.is_empty() && !gone.is_empty() && form.parent() == Some(tree.root());
            declarations.extend(if is_whole { vec![form] } else { gone }.into_iter().map(Form::span));
        }
        declarations.retain(|it| !spans.iter().any(|span| span.contains(&it.start)));
        Ok(Self { names, spans, declarations, forms: tree.forms().map(Form::span).collect() })
    }

    pub fn holds(&self, offset: usize) -> bool {
        self.spans.iter().any(|span| span.contains(&offset))
    }

    pub fn removals(&self) -> impl Iterator<Item = Respelling> {
        self.spans.iter().chain(&self.declarations).map(|span| to(span.clone(), ""))
    }

    pub fn is_private(&self, source: &Opened, name: &str) -> bool {
        source.file.outline.definitions.iter().any(|it| it.name == name && it.private)
    }

    /// The `declare` for the names that the moved code uses above their definition.
    pub fn declaration(&self, this: &Move) -> Option<String> {
        let definitions = || this.source.file.outline.definitions.iter().filter(|it| gives_a_value(it));
        let early = this.mentions(true).filter(|it| it.role != Role::Template).filter_map(|it| {
            this.moved(&it.meant)
                .filter(|name| definitions().all(|own| own.name != *name || own.span.start > it.span.start))
        });
        let early = Vec::from_iter(BTreeSet::from_iter(early.filter(|name| definitions().any(|it| it.name == *name))));
        (!early.is_empty()).then(|| format!("(declare {})", early.join(" ")))
    }

    /// The names of what else must move: all of the source that the code uses, directly or not, or `only_private` ones.
    /// What uses a private one must go with it.
    pub fn also(&self, this: &Move, only_private: bool) -> String {
        let (source, mut names) = (this.source, self.names.clone());
        let defined_by = |span: &Range<usize>| {
            let inside =
                source.file.outline.definitions.iter().filter(|it| span.contains(&it.span.start) && gives_a_value(it));
            Vec::from_iter(inside)
        };
        let used_by = |span: &Range<usize>| {
            let inside =
                source.mentions.iter().filter(|it| span.contains(&it.span.start) && it.role != Role::Definition);
            Vec::from_iter(inside.filter_map(|it| this.in_source(&it.meant)))
        };
        let forms = Vec::from_iter(self.forms.iter().map(|span| (defined_by(span), used_by(span))));
        let mut count = 0;
        while std::mem::replace(&mut count, names.len()) < names.len() {
            for (defined, used) in &forms {
                let uses_a_secret = used.iter().any(|name| names.contains(*name) && self.is_private(source, name));
                if uses_a_secret || defined.iter().any(|it| names.contains(&it.name)) {
                    names.extend(defined.iter().map(|it| it.name.clone()));
                    names.extend(
                        used.iter().filter(|it| !only_private || self.is_private(source, it)).map(|it| it.to_string()),
                    );
                }
            }
        }
        let others = forms.iter().flat_map(|(defined, _)| defined).filter(|it| !it.kind.is_derived());
        let others =
            others.map(|it| it.name.as_str()).filter(|name| names.contains(*name) && !self.names.contains(*name));
        Vec::from_iter(others).join(" ")
    }
}
