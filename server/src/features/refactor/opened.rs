//! A file that a refactoring reads, with what its symbols mean.

use super::Refactoring;
use crate::index::SourceFile;
use crate::threads::in_parallel;
use anyhow::{Context, Result, bail};
use pillion_analysis::outline::{Declaration, Namespace};
use pillion_analysis::scope::{Mention, mentions};
use pillion_syntax::form::Tree;
use pillion_syntax::reader::Readers;
use std::sync::Arc;

pub struct Opened<'r> {
    pub file: &'r Arc<SourceFile>,
    pub text: String,
    pub mentions: Vec<Mention>,
}

impl Opened<'_> {
    pub fn tree(&self) -> Result<Tree<'_>> {
        Ok(Tree::parse_on(&self.text, Readers::of_file(&self.file.origin.path))?)
    }

    pub fn written(&self, mention: &Mention) -> &str {
        &self.text[mention.span.clone()]
    }

    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.file.label, self.file.line_at(offset).0)
    }
}

impl<'r> Refactoring<'r> {
    pub(super) fn open(&self, file: &'r Arc<SourceFile>) -> Result<Opened<'r>> {
        self.open_with(file, file.text()?)
    }

    /// Those of `files` whose text has one of `words`, in their order.
    pub(super) fn open_all(&self, files: &[&'r Arc<SourceFile>], words: &[&str]) -> Result<Vec<Opened<'r>>> {
        let open = |file: &&'r Arc<SourceFile>| {
            let text = file.text()?;
            words.iter().any(|word| text.contains(word)).then(|| self.open_with(file, text)).transpose()
        };
        let mut all: Vec<_> =
            in_parallel(files, open).into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        all.sort_by_key(|opened| &opened.file.label);
        all.dedup_by_key(|opened| &opened.file.label);
        Ok(all)
    }

    fn open_with(&self, file: &'r Arc<SourceFile>, text: String) -> Result<Opened<'r>> {
        if let Some(flaw) = &file.flaw {
            bail!("{} would have to change, but it {flaw}", file.label);
        }
        let tree = Tree::parse_on(&text, Readers::of_file(&file.origin.path))?;
        let mentions = mentions(&tree, &self.program.seen_from(&file.origin.path));
        drop(tree);
        Ok(Opened { file, text, mentions })
    }
}

/// The namespace of a file's `ns` form.
pub fn namespace_of(file: &SourceFile) -> Result<&Namespace> {
    let declared = file.outline.namespace().filter(|namespace| namespace.declaration == Declaration::Ns);
    declared.with_context(|| format!("{} has no `ns` form", file.label))
}
