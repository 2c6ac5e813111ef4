//! One source file, of the workspace or a library: its outline, and the way back to its text.

use super::jar::Jar;
use super::keywords::Keywords;
use super::uses::Uses;
use crate::workspace::Decoded;
use crate::workspace::files::{self, Sort, changed};
use anyhow::{Context, Result, ensure};
use pillion_analysis::outline::{Declaration, Definition, DefinitionKind, MAX_ENTRIES, Outline};
use pillion_syntax::form::Tree;
use pillion_syntax::position::Lines;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The largest file that is indexed, in bytes.
pub const SIZE_LIMIT: u64 = 4 << 20;

/// Which of a namespace's files, and which arm of a reader conditional, an answer prefers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Platform {
    #[default]
    Jvm,
    JavaScript,
}

impl Platform {
    /// How well a file ending or a reader feature fits; lower is better.
    pub fn distance(self, feature: &str) -> u8 {
        match (self, feature) {
            (Platform::Jvm, "clj") | (Platform::JavaScript, "cljs") => 0,
            (_, "cljc" | "default") => 1,
            _ => 2,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The file, or the jar that holds it.
    pub path: PathBuf,
    pub jar_entry: Option<String>,
}

impl Origin {
    pub fn file(path: PathBuf) -> Self {
        Self { path, jar_entry: None }
    }

    pub fn read(&self) -> Result<String> {
        let Some(entry) = &self.jar_entry else {
            return files::read_within(&self.path, Sort::Clojure, SIZE_LIMIT).map(Decoded::into_text);
        };
        Jar::open(&self.path)?.read(entry, |bytes| Decoded::read(bytes, SIZE_LIMIT, 0)).map(Decoded::into_text)
    }
}

/// What tells, without reading a file, that it has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    changed: SystemTime,
    size: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self { changed: changed(&metadata)?, size: metadata.len() })
    }

    /// Whether any later write must give another stamp. File systems keep time in steps of up to two seconds.
    pub fn is_settled(&self) -> bool {
        self.changed.elapsed().is_ok_and(|age| age.as_secs() >= 2)
    }
}

pub struct SourceFile {
    pub origin: Origin,
    /// As answers show it: `src/my/app.clj`, `clojure-1.11.1.jar:clojure/core.clj`.
    pub label: String,
    pub outline: Outline,
    /// Why the outline may be wrong or incomplete, as a clause: "does not read: line 3, ...".
    pub flaw: Option<String>,
    pub(super) digest: u64,
    /// The indices of the definitions, sorted by name.
    by_name: Vec<u32>,
    pub(super) uses: Uses,
    pub keywords: Keywords,
    line_starts: Vec<u32>,
}

impl SourceFile {
    pub fn parse(origin: Origin, label: String, text: &str) -> Result<Self> {
        let tree = Tree::parse(text)?;
        let mut outline = Outline::of(&tree);
        // Leiningen's project name is no var, and project.clj no part of `user`.
        outline.definitions.retain(|definition| definition.definer != "defproject");
        let mut by_name = Vec::from_iter(0..outline.definitions.len() as u32);
        by_name.sort_by_key(|&index| &outline.definitions[index as usize].name);
        let fault = tree.error().and_then(|_| tree.verdict().faults.first());
        let cut = || outline.is_cut.then(|| format!("has over {MAX_ENTRIES} definitions, and the rest are left out"));
        let flaw = fault.map(|fault| format!("does not read: {fault}")).or_else(cut);
        let (uses, lines) = (Uses::of(&tree), Lines::new(text));
        let line_starts = (1..=lines.count()).map(|line| lines.range(line).map_or(0, |it| it.start as u32)).collect();
        let keywords = Keywords::of(&tree, &outline);
        Ok(Self { origin, label, outline, flaw, digest: digest(text), by_name, uses, keywords, line_starts })
    }

    pub(super) fn has_content(&self, text: &str) -> bool {
        self.digest == digest(text)
    }

    /// The text that the outline's spans point into. It is not kept in memory.
    pub fn text(&self) -> Result<String> {
        let text = self.origin.read().with_context(|| format!("cannot read {}", self.label))?;
        ensure!(self.has_content(&text), "{} changed during this call; ask again", self.label);
        Ok(text)
    }

    pub fn extension(&self) -> &str {
        // Only a babashka script is source without one.
        self.label.rsplit(['/', '\\']).next().and_then(|name| name.rsplit_once('.')).map_or("bb", |(_, ending)| ending)
    }

    pub fn platform(&self) -> Platform {
        if self.extension() == "cljs" { Platform::JavaScript } else { Platform::Jvm }
    }

    /// The namespaces that the file declares, enters or defines something in. A name may come twice.
    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        let (implicit, named) = self.outline.namespaces.split_at(1);
        let is_used =
            self.outline.definitions.first().is_some_and(|first| self.outline.namespace_of(first) == &implicit[0]);
        implicit.iter().filter(move |_| is_used).chain(named).filter(|ns| !ns.in_comment).map(|ns| ns.name.as_str())
    }

    /// Whether it has the `ns` form of `namespace`, and does not just enter it.
    pub fn declares(&self, namespace: &str) -> bool {
        let mut parts = self.outline.namespaces.iter();
        parts.any(|part| part.name == namespace && part.declaration == Declaration::Ns && !part.in_comment)
    }

    /// The definitions of `name` in `namespace`, in source order. A `defmethod` is none.
    pub fn definitions_of(&self, namespace: &str, name: &str) -> impl Iterator<Item = (usize, &Definition)> {
        let definition = |index: &u32| (*index as usize, &self.outline.definitions[*index as usize]);
        let first = self.by_name.partition_point(|index| definition(index).1.name.as_str() < name);
        self.by_name[first..].iter().map(definition).take_while(move |(_, found)| found.name == name).filter(
            move |(_, found)| {
                found.kind != DefinitionKind::Method && self.outline.namespace_of(found).name == namespace
            },
        )
    }

    /// The name of the definition that holds `offset`.
    pub fn definition_at(&self, offset: usize) -> Option<String> {
        let all = &self.outline.definitions;
        let mut before = all[..all.partition_point(|it| it.span.start <= offset)].iter().rev().take(64);
        let found = before.find(|it| it.span.contains(&offset) && !it.kind.is_derived());
        let named =
            found.map(|it| it.dispatch.as_ref().map_or(it.name.clone(), |value| format!("{} {value}", it.name)));
        named.or_else(|| Some(self.keywords.definitions.iter().find(|it| it.span.contains(&offset))?.keyword.clone()))
    }

    /// The number of the line that holds `offset`, and where it starts.
    pub fn line_at(&self, offset: usize) -> (usize, usize) {
        let line = self.line_starts.partition_point(|&start| start as usize <= offset).max(1);
        (line, self.line_starts[line - 1] as usize)
    }
}

pub(super) fn digest(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}
