//! What the tools of one workspace share.

use crate::features::clojuredocs::ClojureDocs;
use crate::features::edit::Edits;
use crate::features::lookup::Lookup;
use crate::features::reload::Reloader;
use crate::index::Index;
use crate::repl::{Repl, Repls, Source, Wanted};
use crate::workspace::Workspace;
use crate::workspace::agents::{Agents, Caller};
use crate::workspace::mode::Modes;
use anyhow::Result;
use std::sync::Arc;

pub struct Services {
    pub workspace: Workspace,
    pub agents: Agents,
    pub repls: Arc<Repls>,
    pub index: Index,
    pub clojuredocs: ClojureDocs,
    pub reloader: Reloader,
    pub edits: Arc<Edits>,
}

impl Services {
    /// Returns at once: the handshake must not wait for a REPL, a scan or the network.
    pub fn start(workspace: Workspace, repl_source: Source, modes: &Modes) -> Self {
        let index = Index::new(&workspace);
        Self {
            agents: Agents::default(),
            repls: Arc::new(Repls::new(&workspace, repl_source, modes.watch())),
            clojuredocs: ClojureDocs::from_environment(),
            reloader: Reloader::new(&index),
            edits: Arc::new(Edits::new(&index)),
            index,
            workspace,
        }
    }

    pub fn lookup<'a>(&'a self, repl: Option<&'a str>) -> Lookup<'a> {
        Lookup::new(&self.index, &self.repls, repl)
    }

    /// The REPL called `name`, else the one that suits the namespace's files.
    pub async fn repl(&self, name: Option<&str>, ns: Option<&str>, caller: &Caller) -> Result<Arc<Repl>> {
        self.repls.pick(Wanted { name, files: &self.index.paths_of(ns).await }, caller).await
    }
}
