//! `load_namespace`: makes a namespace in the REPL as it is on disk.

use super::{Call, Tool};
use crate::features::reload::{self, DEFAULT_TIMEOUT, Depth};
use crate::repl::{Limits, Wanted, allowed_time};
use crate::workspace::mode::Needs;
use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct LoadNamespace {
    ns: Option<String>,
    /// A file, instead of ns
    path: Option<String>,
    /// Evaluate every form, also of what it requires
    reload_all: Option<bool>,
    timeout_ms: Option<u64>,
    repl: Option<String>,
}

impl Tool for LoadNamespace {
    const NAME: &str = "load_namespace";
    const DESCRIPTION: &str = "Load what changed on disk in a namespace and what it requires. Removes vars that left \
        the file, updates dependents, names any state that was reset.";
    const NEEDS: Needs = Needs::Dev;

    async fn run(self, call: &Call) -> Result<String> {
        let (services, timeout) = (&call.services, allowed_time(self.timeout_ms, DEFAULT_TIMEOUT)?);
        let ns = self.ns.as_deref().map(str::trim).filter(|ns| !ns.is_empty());
        let path =
            self.path.filter(|path| !path.is_empty()).map(|path| services.workspace.resolve(path)).transpose()?;
        let files = match &path {
            Some(path) => {
                ensure!(path.is_file(), "there is no file {}", services.workspace.display(path));
                vec![path.clone()]
            }
            None => services.index.paths_of(ns).await,
        };
        ensure!(ns.is_some() || path.is_some(), "pass `ns` or `path`");
        ensure!(!ns.is_some_and(|ns| ns.contains('/')), "`ns` takes a namespace's name; pass a file as `path`");
        let repl = services.repls.pick(Wanted { name: self.repl.as_deref(), files: &files }, &call.caller).await?;
        let mut turn = services.repls.turn(repl, &call.caller, None, timeout).await?;
        let cancel = turn.caller.cancel.clone();
        let limits = Limits::new(timeout, &cancel);
        let depth = if self.reload_all == Some(true) { Depth::All } else { Depth::Changed };
        let loaded = match path {
            Some(path) => reload::file(&services.reloader, &mut turn, &path, depth, &limits).await?,
            None => reload::namespace(&services.reloader, &mut turn, ns.unwrap_or_default(), depth, &limits).await?,
        };
        if loaded.ok { Ok(loaded.text) } else { bail!(loaded.text) }
    }
}
