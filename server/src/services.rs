//! What the tools of one workspace share.

use crate::agents::{Agents, Caller};
use crate::clojuredocs::ClojureDocs;
use crate::edit::Edits;
use crate::index::Index;
use crate::repl::{Repl, Repls, Source, Wanted};
use crate::workspace::Workspace;
use anyhow::Result;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Services {
    pub workspace: Workspace,
    pub agents: Agents,
    pub repls: Repls,
    pub index: Index,
    pub clojuredocs: ClojureDocs,
    pub edits: Edits,
}

impl Services {
    /// Returns at once: the handshake must not wait for a REPL, a scan or the network.
    pub fn start(workspace: Workspace, repl_source: Source) -> Self {
        Self {
            agents: Agents::default(),
            repls: Repls::new(&workspace, repl_source),
            index: Index::new(&workspace),
            clojuredocs: ClojureDocs::from_environment(),
            edits: Edits::default(),
            workspace,
        }
    }

    /// The REPL called `name`, else the one that suits the namespace's files.
    pub async fn repl(&self, name: Option<&str>, ns: Option<&str>, caller: &Caller) -> Result<Arc<Repl>> {
        self.repls.pick(Wanted { name, files: &self.files_of(ns).await }, caller).await
    }

    /// The workspace's files for a namespace: what [`Wanted`] goes by.
    pub async fn files_of(&self, ns: Option<&str>) -> Vec<PathBuf> {
        let Some(ns) = ns else { return Vec::new() };
        self.index.snapshot().await.files_of(ns).iter().map(|file| file.origin.path.clone()).collect()
    }
}

/// Runs slow or blocking work off the runtime's one thread, which every agent shares.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down and is about to drop this task.
        Err(Err(_)) => std::future::pending().await,
    }
}
