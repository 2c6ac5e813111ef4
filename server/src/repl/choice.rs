//! Which of several REPLs a call means. Where that is unclear, it lists them and does not guess.

use super::link::Repl;
use super::own;
use crate::workspace::files::{self, has_clojure_syntax};
use anyhow::{Result, bail, ensure};
use pillion_nrepl::Dialect;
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
    files::extension(file).is_some_and(|extension| repl.dialect.extensions().contains(&extension))
}

/// Whether `repl` is clearly less meant than `other`, where both could take the call.
fn gives_way(repl: &Repl, other: &Repl, files: &[PathBuf]) -> bool {
    let is_own = |repl: &Repl| own::folder_in(&repl.name).is_some();
    let is_apps_jvm = |repl: &Repl| repl.driver().is_jvm() && !repl.only_compiles;
    let has_files =
        |repl: &Repl| repl.site.classpath().iter().any(|folder| files.iter().any(|file| file.starts_with(folder)));
    let is_for_babashka = |bb: &Repl, jvm: &Repl| bb.dialect == Dialect::Babashka && has_files(bb) && !has_files(jvm);
    match (&repl.build, &other.build) {
        _ if repl.folder != other.folder => false,
        // A call that names no REPL means the person's.
        _ if is_own(repl) != is_own(other)
            && (repl.dialect, repl.only_compiles) == (other.dialect, other.only_compiles) =>
        {
            is_own(repl)
        }
        _ if repl.only_compiles => other.build.is_some() || is_apps_jvm(other),
        (Some(build), Some(other)) => !build.has_runtime() && other.has_runtime(),
        (Some(_), None) => is_apps_jvm(other),
        // Beside a JVM, babashka is for the project's tasks.
        _ if repl.dialect == Dialect::Babashka => is_apps_jvm(other) && !is_for_babashka(repl, other),
        _ => is_apps_jvm(repl) && is_for_babashka(other, repl),
    }
}

/// The one called `name`. That of a build may go on with `#` and one of its runtimes.
fn named(repls: &[Arc<Repl>], name: &str) -> Option<Arc<Repl>> {
    let find = |name: &str| repls.iter().find(|repl| repl.name == name);
    find(name).cloned().or_else(|| name.rsplit_once('#').and_then(|(build, runtime)| find(build)?.tab(runtime)))
}

fn names<'a>(repls: impl IntoIterator<Item = &'a Arc<Repl>>) -> String {
    Vec::from_iter(repls.into_iter().map(|repl| format!("`{}`", repl.name))).join(", ")
}

/// `repls` is not empty.
pub fn choose(repls: &[Arc<Repl>], wanted: Wanted) -> Result<Arc<Repl>> {
    let candidates = match wanted.name {
        None => repls,
        Some(name) => match named(repls, name) {
            Some(repl) => &[repl],
            None => bail!("there is no REPL `{}`. Running: {}", crate::text::shorten(name, 80), names(repls)),
        },
    };
    let able = |repl: &&Arc<Repl>| wanted.files.is_empty() || wanted.files.iter().any(|file| loads(repl, file));
    let able = Vec::from_iter(candidates.iter().filter(able));
    if let (Some(path), []) = (wanted.files.first(), &able[..]) {
        let (file, extension) = (repls[0].workspace.display(path), files::extension(path).unwrap_or_default());
        ensure!(extension != "edn" && has_clojure_syntax(path), "{file} is not a Clojure source file");
        bail!(
            "{file} needs a REPL that loads .{extension} files, which {} does not. Ask the person to start one.",
            names(candidates)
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
    let near = Vec::from_iter(able.into_iter().filter(|repl| nearness(repl) == nearest));
    let is_meant = |repl: &&Arc<Repl>| !near.iter().any(|other| gives_way(repl, other, wanted.files));
    match &Vec::from_iter(near.iter().copied().filter(is_meant))[..] {
        [repl] => Ok(Arc::clone(repl)),
        several => bail!("several REPLs could be meant. Pass `repl`: {}", names(several.iter().copied())),
    }
}
