//! The REPLs that a file must be tried in: one, or for a .cljc file one on each platform.

use super::choice::{self, Wanted};
use super::{Repl, Repls};
use crate::workspace::agents::Caller;
use crate::workspace::files::extension;
use anyhow::Result;
use pillion_nrepl::Dialect;
use std::sync::Arc;

const JVM: &str = "the JVM";
const CLOJURESCRIPT: &str = "ClojureScript";

pub struct Platforms {
    pub repls: Vec<Arc<Repl>>,
    /// Of the JVM and ClojureScript, those that the file may be for and is not tried on.
    pub untried: Vec<&'static str>,
}

fn platform(repl: &Repl) -> &'static str {
    match repl.dialect {
        Dialect::Jvm => JVM,
        Dialect::Nbb | Dialect::Shadow | Dialect::Piggieback => CLOJURESCRIPT,
        other => other.name(),
    }
}

impl Repls {
    /// As [`Self::pick`], for one file.
    pub async fn pick_each(&self, wanted: Wanted<'_>, caller: &Caller) -> Result<Platforms> {
        let picked = self.pick(wanted, caller).await;
        let Some(file) = wanted.files.first().filter(|file| extension(file) == Some("cljc")) else {
            return Ok(Platforms { repls: vec![picked?], untried: Vec::new() });
        };
        let has_file = |repl: &Repl| repl.site.classpath().iter().any(|folder| file.starts_with(folder));
        let is_fit = |repl: &Arc<Repl>| {
            let is_for_all = [JVM, CLOJURESCRIPT].contains(&platform(repl)) && file.starts_with(&repl.folder);
            let can_run = !repl.only_compiles && repl.build.as_ref().is_none_or(|build| build.has_runtime());
            wanted.name.is_none() && can_run && (is_for_all || has_file(repl))
        };
        let mut fit = Vec::from_iter(self.search.live().into_iter().filter(is_fit));
        fit.sort_by_key(|repl| platform(repl));
        let each = fit.chunk_by(|one, other| platform(one) == platform(other));
        let mut repls = each.map(|rivals| choice::choose(rivals, wanted)).collect::<Result<Vec<_>>>()?;
        if repls.is_empty() {
            repls.push(picked?);
        }
        let is_untried = |name: &&str| repls.iter().all(|repl| platform(repl) != *name);
        let untried = [JVM, CLOJURESCRIPT].into_iter().filter(is_untried).collect();
        Ok(Platforms { repls, untried })
    }
}
