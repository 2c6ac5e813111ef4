//! Which of several REPLs a call means. Where that is unclear, it lists them and does not guess.

use super::link::Repl;
use crate::workspace::files::has_clojure_syntax;
use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Copy, Default)]
pub struct Wanted<'a> {
    /// The caller's `repl`.
    pub name: Option<&'a str>,
    /// The absolute files of the namespace or path in question: a namespace may have both a .clj and a .cljs.
    pub files: &'a [PathBuf],
}

fn loads(repl: &Repl, file: &Path) -> bool {
    file.extension()
        .and_then(|extension| extension.to_str())
        .is_some_and(|extension| repl.dialect.extensions().contains(&extension))
}

/// `repls` is not empty.
pub fn choose(repls: &[Arc<Repl>], wanted: Wanted) -> Result<Arc<Repl>> {
    let names = |repls: &[&Arc<Repl>]| Vec::from_iter(repls.iter().map(|repl| format!("`{}`", repl.name))).join(", ");
    let all = Vec::from_iter(repls);
    let named = Vec::from_iter(repls.iter().filter(|repl| wanted.name.is_none_or(|name| name == repl.name)));
    if let (Some(name), []) = (wanted.name, &named[..]) {
        bail!("there is no REPL `{}`. Running: {}", crate::text::shorten(name, 80), names(&all));
    }
    let able = |repl: &&Arc<Repl>| wanted.files.is_empty() || wanted.files.iter().any(|file| loads(repl, file));
    let able = Vec::from_iter(named.iter().copied().filter(able));
    if let (Some(path), []) = (wanted.files.first(), &able[..]) {
        let (file, extension) = (repls[0].workspace.display(path), path.extension().unwrap_or_default());
        ensure!(extension != "edn" && has_clojure_syntax(path), "{file} is not a Clojure source file");
        bail!(
            "{file} needs a REPL that loads .{} files, which {} does not. Ask the person to start one.",
            extension.display(),
            names(&named)
        );
    }
    // The innermost project around the file.
    let nearness = |repl: &Repl| {
        wanted
            .files
            .iter()
            .any(|file| loads(repl, file) && file.starts_with(&repl.folder))
            .then(|| repl.folder.components().count())
    };
    let nearest = able.iter().map(|repl| nearness(repl)).max().flatten();
    match &Vec::from_iter(able.into_iter().filter(|repl| nearness(repl) == nearest))[..] {
        [repl] => Ok(Arc::clone(repl)),
        several => bail!("several REPLs could be meant. Pass `repl`: {}", names(several)),
    }
}
