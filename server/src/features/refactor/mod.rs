//! Changes that reach across files and keep what the code means: renames, moves and requires.
//!
//! Each is worked out against the files as they are, or refused. What cannot be decided is listed. Saving is for `edit`.

mod alias;
mod changes;
mod datatype;
mod keyword;
mod local;
mod moving;
mod namespace;
mod opened;
mod require;
mod var;

pub use changes::{Changes, FileChanges};

use crate::index::{Family, Index, Program, Snapshot, SourceFile};
use crate::text::shorten;
use crate::workspace::project::other_checkout;
use anyhow::{Context, Result, ensure};
use opened::Opened;
use pillion_analysis::outline::DefinitionKind;
use pillion_analysis::scope::{self, Target};
use pillion_syntax::form::Name;
use pillion_syntax::{lexer, reader};
use std::path::Path;
use std::sync::Arc;

/// One edit of a batch.
#[derive(Clone, Copy)]
pub struct Ask<'a> {
    /// Absolute, with symlinks resolved.
    pub path: &'a Path,
    pub target: &'a str,
    pub within: &'a str,
    pub line: Option<usize>,
    pub all: bool,
    pub code: &'a str,
}

/// The refactorings of one batch.
pub struct Refactoring<'r> {
    index: &'r Index,
    program: &'r Program<'r>,
    snapshot: &'r Snapshot,
    changes: Changes,
    vars: var::Renames,
}

impl<'r> Refactoring<'r> {
    /// Runs `work`, which may block, and gives what it has asked for.
    pub fn run(index: &Index, work: impl FnOnce(&mut Refactoring)) -> Result<Changes> {
        let snapshot = index.snapshot_blocking();
        index.with_program_of(snapshot.clone(), |program| {
            // A copy that lives no longer than the snapshot.
            let (program, (changes, vars)) = (&program.with(Vec::new()), Default::default());
            let mut refactoring = Refactoring { index, program, snapshot: &snapshot, changes, vars };
            work(&mut refactoring);
            refactoring.vars.ensure_complete()?;
            refactoring.changes.finished()
        })
    }

    pub fn rename(&mut self, ask: Ask) -> Result<()> {
        self.ensure_all_listed()?;
        let target = ask.target.split_whitespace().last().context("`target` is missing: give the name to change")?;
        let ask = Ask { target: target.trim_start_matches("#'"), code: ask.code.trim(), ..ask };
        if target.starts_with(':') {
            return self.rename_keyword(ask);
        }
        let file = self.file(ask.path)?;
        let is_defined =
            file.outline.definitions.iter().any(|it| it.name == ask.target && it.kind != DefinitionKind::Method);
        let is_alias = |name| file.outline.namespaces.iter().any(|part| part.aliased(name).next().is_some());
        if (!ask.within.trim().is_empty() || ask.line.is_some()) && self.rename_local(ask, file)? {
            return Ok(());
        }
        match ask.target {
            alias if let Some(alias) = alias.strip_suffix('/').filter(|it| is_alias(it)) => {
                self.rename_alias(file, alias, ask.code)
            }
            _ if is_defined => self.rename_definition(ask, file),
            "ns" => self.rename_namespace(file, &opened::namespace_of(file)?.name, ask.code),
            name if !name.contains('.') && is_alias(name) => self.rename_alias(file, name, ask.code),
            name if !self.snapshot.files_meant(ask.path, name).is_empty() => {
                self.rename_namespace(file, name, ask.code)
            }
            name if is_alias(name) => self.rename_alias(file, name, ask.code),
            _ => self.rename_definition(ask, file),
        }
    }

    fn file(&self, path: &Path) -> Result<&'r Arc<SourceFile>> {
        let workspace = &self.index.workspace;
        self.snapshot.file(path).with_context(|| match other_checkout(workspace, workspace.root(), path) {
            Some(checkout) => {
                format!("{} is another checkout. It needs a server of its own.", workspace.display(checkout))
            }
            None => "this file is not among the workspace's indexed sources".to_owned(),
        })
    }

    /// Lists the code that goes through the vars of a namespace, and so may notice one that goes.
    fn leave_reflection(&mut self, family: &Family) {
        let mut places = Vec::new();
        for (file, name) in
            family.users.iter().flat_map(|file| ["ns-publics", "ns-interns", "ns-map"].map(|name| (file, name)))
        {
            let calls =
                self.snapshot.references_in_file(file, Target { namespace: "clojure.core", name, protocol: None });
            places.extend(calls.iter().map(|it| format!("{}:{}", file.label, file.line_at(it.span.start).0)));
        }
        self.changes.leave("code that lists the vars of a namespace", places);
    }

    fn ensure_all_listed(&self) -> Result<()> {
        ensure!(!self.snapshot.is_cut, "the workspace has too many files to be sure of finding every use");
        Ok(())
    }

    /// Refuses if a file that is not indexed has `word`.
    fn ensure_all_read(&self, word: &str) -> Result<()> {
        for (path, why) in &self.snapshot.unread {
            let may_use = self.index.workspace.read(path).map_or(true, |text| text.contains(word));
            ensure!(!may_use, "a file that may use `{word}` was not searched: {why}");
        }
        Ok(())
    }
}

/// Whether `text` is one token of this kind, which Clojure reads.
fn is_token(text: &str, kind: lexer::Kind) -> bool {
    lexer::tokens(text).map(|token| (token.kind, token.text(text))).eq([(kind, text)])
        && reader::read_on(text, reader::Readers::Clj).is_ok()
}

/// Refuses what cannot be the name of `what`. Only a namespace or an alias may have dots.
fn ensure_name(new: &str, what: &str, may_have_dots: bool) -> Result<()> {
    let has_parts = new.split('.').all(|part| !part.is_empty()) && (may_have_dots || !new.contains('.'));
    let is_plain =
        Name::parse(new).namespace.is_none() && !new.contains('/') && !new.starts_with('%') && !new.ends_with('#');
    let is_reserved = matches!(new, "nil" | "true" | "false") || scope::is_special(new);
    ensure!(
        is_token(new, lexer::Kind::Symbol) && has_parts && is_plain && !is_reserved,
        "`code` must be {what} name, a plain symbol, and `{}` cannot be one",
        shorten(new, 80)
    );
    Ok(())
}
