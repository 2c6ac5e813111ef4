//! What the tools of one workspace share.

use crate::features::clojuredocs::ClojureDocs;
use crate::features::edit::Edits;
use crate::features::lookup::Lookup;
use crate::features::reload::Reloader;
use crate::features::testing::Testing;
use crate::features::trace::Traces;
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
    pub testing: Arc<Testing>,
    pub edits: Arc<Edits>,
    pub traces: Traces,
}

impl Services {
    /// Returns at once: the handshake must not wait for a REPL, a scan or the network.
    pub fn start(workspace: Workspace, repl_source: Source, modes: &Modes) -> Self {
        let index = Index::new(&workspace);
        let (repls, reloader) = (Arc::new(Repls::new(&workspace, repl_source, modes.watch())), Reloader::new(&index));
        Self {
            agents: Agents::default(),
            clojuredocs: ClojureDocs::from_environment(),
            testing: Arc::new(Testing::new(&reloader, &repls, modes.watch())),
            edits: Arc::new(Edits::new(&index)),
            traces: Traces::default(),
            repls,
            reloader,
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
