//! The parts of ClojureDocs' export that answers use.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

pub(super) const SIZE_LIMIT: usize = 64 << 20;

#[derive(Deserialize)]
pub struct Export {
    /// Sorted by name, with clojure.core's first among namesakes.
    pub(super) vars: Vec<Var>,
}

/// In the export an empty list is `null`.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Var {
    pub ns: String,
    pub name: String,
    pub doc: Option<String>,
    pub arglists: Option<Vec<String>>,
    pub examples: Option<Vec<Post>>,
    pub notes: Option<Vec<Post>>,
    pub see_alsos: Option<Vec<SeeAlso>>,
}

#[derive(Deserialize)]
pub(super) struct Post {
    pub body: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct SeeAlso {
    pub to_var: Option<Link>,
}

#[derive(Deserialize)]
pub(super) struct Link {
    pub ns: Option<String>,
    pub name: Option<String>,
}

impl Export {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut export: Export = serde_json::from_slice(json).context("it is not a ClojureDocs export")?;
        ensure!(!export.vars.is_empty(), "the export has no vars");
        export
            .vars
            .sort_by(|a, b| (&a.name, a.ns != "clojure.core", &a.ns).cmp(&(&b.name, b.ns != "clojure.core", &b.ns)));
        Ok(export)
    }

    pub(super) fn len(&self) -> usize {
        self.vars.len()
    }

    pub(super) fn named(&self, name: &str) -> &[Var] {
        let from = &self.vars[self.vars.partition_point(|var| var.name.as_str() < name)..];
        &from[..from.partition_point(|var| var.name == name)]
    }
}
