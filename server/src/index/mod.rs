//! What the workspace and its libraries define, read from their source. Nothing here runs any of it.

mod file;
mod references;
mod scan;
mod snapshot;
mod watch;

pub use file::{Origin, Platform, SourceFile, is_source};
pub use references::{Reference, Usage};
pub use scan::source_files;
pub use snapshot::Snapshot;

use crate::services::blocking;
use crate::workspace::Workspace;
use parking_lot::Mutex;
use scan::Scanner;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone)]
pub struct Index {
    scanner: Arc<Mutex<Scanner>>,
    written: Arc<Mutex<Vec<PathBuf>>>,
}

impl Index {
    /// Starts to read the workspace in the background.
    pub fn new(workspace: &Workspace) -> Self {
        let index = Self { scanner: Arc::new(Mutex::new(Scanner::new(workspace.clone()))), written: Arc::default() };
        let background = index.clone();
        // If no thread is to be had, the first look-up does the work.
        let _ = std::thread::Builder::new().name("index".into()).spawn(move || background.snapshot_blocking());
        index
    }

    /// The workspace as it is on disk now: every save that ended before this call is in it.
    pub async fn snapshot(&self) -> Arc<Snapshot> {
        let index = self.clone();
        blocking(move || index.snapshot_blocking()).await
    }

    pub fn snapshot_blocking(&self) -> Arc<Snapshot> {
        let mut scanner = self.scanner.lock();
        let written = std::mem::take(&mut *self.written.lock());
        scanner.refresh(written)
    }

    /// Has these files read again for the next snapshot, whatever their time stamps say.
    pub fn written(&self, paths: impl IntoIterator<Item = PathBuf>) {
        self.written.lock().extend(paths);
    }
}
