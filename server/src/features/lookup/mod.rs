//! The answers of the look-up tools, put together from the source on disk and what a REPL has loaded.

mod agreement;
mod card;
mod classes;
mod keywords;
mod live;
mod made;
mod miss;
mod namespaces;
mod relatives;
mod search;
mod special;
mod symbols;
mod uses;
mod vars;

pub use symbols::SymbolQuery;
pub use vars::VarsQuery;

use crate::index::{Index, Origin, Snapshot, SourceFile, Sources};
use crate::repl::Repls;
use crate::workspace::files::is_source;
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::sync::Arc;

/// The longest name that is looked up, in bytes.
const NAME_LIMIT: usize = 500;

/// What a look-up may ask.
#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    index: &'a Index,
    repls: &'a Repls,
    /// The REPL that the caller chose.
    repl: Option<&'a str>,
}

impl<'a> Lookup<'a> {
    pub fn new(index: &'a Index, repls: &'a Repls, repl: Option<&'a str>) -> Self {
        Self { index, repls, repl: repl.filter(|name| !name.is_empty()) }
    }

    /// Has the index look for libraries where a running REPL does.
    pub async fn learn_classpath(self) {
        if let Ok(mut live) = live::Live::find(self.index, self.repls, self.repl, live::Topic::Any).await {
            live.ask(live::Question::default()).await;
        }
    }

    /// The workspace's file, also one that the index leaves out, if `name` is a path and not a namespace.
    async fn file(self, name: &str) -> Result<Option<Arc<SourceFile>>> {
        let (workspace, path) = (self.index.workspace.clone(), Path::new(name));
        if !is_source(&workspace.root().join(path))
            || !name.contains(['/', '\\']) && !workspace.root().join(path).exists()
        {
            return Ok(None);
        }
        let path = workspace.resolve(path)?;
        let find = move |sources: &Sources| {
            let label = workspace.display(&path);
            ensure!(is_source(&path), "{label} is not a Clojure source file");
            let origin = Origin::file(path.clone());
            let read = || SourceFile::parse(origin.clone(), label.clone(), &origin.read()?).map(Arc::new);
            sources.workspace.file(&path).cloned().map_or_else(read, Ok).with_context(|| format!("cannot read {label}"))
        };
        self.index.with_sources(find).await.map(Some)
    }
}

fn namespace_of(file: &SourceFile) -> String {
    file.outline.namespace().map_or("user", |namespace| &namespace.name).to_owned()
}

/// A caller's name without the blanks and the `'` or `#'` that may stand around it.
pub fn plain_name(text: &str) -> Result<&str> {
    ensure!(text.len() <= NAME_LIMIT, "a name of {} bytes is over the limit of {NAME_LIMIT}", text.len());
    Ok(text.trim().trim_start_matches("#'").trim_start_matches('\''))
}

/// Lines on what the index lacks, for an answer that claims to be complete.
fn gaps(workspace: &Snapshot) -> String {
    const MOST: usize = 3;
    let mut lines = Vec::from_iter(workspace.unread.values().take(MOST).cloned());
    if workspace.unread.len() > MOST {
        lines.push(format!("{} more files are not indexed", workspace.unread.len() - MOST));
    }
    if workspace.is_cut {
        lines.push("the workspace has too many files, and only some are indexed".into());
    }
    lines.iter().map(|line| format!("\nnote: {line}")).collect()
}

/// Lines on those of `files` whose outline may be wrong.
fn flaws<'a>(files: impl IntoIterator<Item = &'a Arc<SourceFile>>) -> String {
    let notes = files.into_iter().filter_map(|file| Some(format!("\nnote: {} {}", file.label, file.flaw.as_ref()?)));
    notes.take(3).collect()
}
