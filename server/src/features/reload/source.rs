//! A file as it is at the moment of loading.

use super::stamps::{Stamp, modified};
use crate::threads::blocking;
use crate::workspace::Workspace;
use anyhow::{Context, Result};
use pillion_analysis::outline::{DefinitionKind, Outline};
use pillion_syntax::form::Tree;
use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

pub struct Source {
    pub text: String,
    pub outline: Outline,
    pub stamp: Stamp,
}

impl Source {
    pub fn of(text: String, modified: Option<SystemTime>) -> Result<Self> {
        let outline = Outline::of(&Tree::parse(&text)?);
        Ok(Self { stamp: Stamp::of(&text, &outline, modified), outline, text })
    }

    pub async fn read(workspace: &Workspace, path: &Path) -> Result<Self> {
        let (workspace, path) = (workspace.clone(), path.to_owned());
        blocking(move || {
            let (modified, text) = (modified(&path), workspace.read(&path)?);
            crate::features::brackets::check_readable(&text)
                .with_context(|| format!("{} does not read", workspace.display(&path)))?;
            Self::of(text, modified)
        })
        .await
    }

    pub fn forbids_reload(&self) -> bool {
        self.outline.namespace().is_some_and(|namespace| namespace.no_reload)
    }

    /// The vars that this part of the text defines or declares.
    pub fn vars_in(&self, span: &Range<usize>) -> Vec<&str> {
        let inside = self.outline.definitions.iter().filter(|found| span.contains(&found.span.start));
        inside.filter(|found| found.kind.is_var() && !found.in_comment).map(|found| found.name.as_str()).collect()
    }

    pub fn names_of(&self, kinds: &[DefinitionKind]) -> Vec<&str> {
        let definitions =
            self.outline.definitions.iter().filter(|found| kinds.contains(&found.kind) && !found.in_comment);
        definitions.map(|found| found.name.as_str()).collect()
    }
}
