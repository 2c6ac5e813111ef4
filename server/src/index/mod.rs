//! What the workspace and its libraries define, read from their source. Nothing here runs any of it.

mod classpath;
mod file;
mod jar;
mod keywords;
mod library;
mod namesakes;
mod program;
mod references;
mod requires;
mod scan;
mod snapshot;
pub mod sources;
mod uses;
mod watch;

pub use file::{Origin, Platform, SIZE_LIMIT, SourceFile, Stamp};
pub use keywords::Keywords;
pub use library::{Listed, Shelf};
pub use namesakes::{Family, is_among};
pub use program::Program;
pub use references::{Reference, Usage};
pub use snapshot::Snapshot;
pub use sources::Sources;

use crate::threads::{STACK_BYTES, blocking};
use crate::workspace::Workspace;
use library::Libraries;
use parking_lot::Mutex;
use program::{Files, Memory};
use scan::Scanner;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// `add-lib` can lengthen a classpath.
const CLASSPATH_LIFE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Index {
    pub workspace: Workspace,
    scanner: Arc<Mutex<Scanner>>,
    written: Arc<Mutex<Vec<PathBuf>>>,
    libraries: Arc<Mutex<Libraries>>,
    memory: Arc<Memory>,
    /// Who last gave a classpath, and when.
    classpath_taken: Arc<Mutex<Option<(u64, Instant)>>>,
}

impl Index {
    /// Starts to read the workspace in the background.
    pub fn new(workspace: &Workspace) -> Self {
        let index = Self {
            scanner: Arc::new(Mutex::new(Scanner::new(workspace.clone()))),
            written: Arc::default(),
            workspace: workspace.clone(),
            libraries: Arc::new(Mutex::new(Libraries::new(workspace.clone()))),
            memory: Arc::default(),
            classpath_taken: Arc::default(),
        };
        let background = index.clone();
        // If no thread is to be had, the first look-up does the work.
        let _ = std::thread::Builder::new()
            .name("index".into())
            .stack_size(STACK_BYTES)
            .spawn(move || background.snapshot_blocking());
        index
    }

    /// The workspace as it is on disk now: every save that ended before this call is in it.
    pub async fn snapshot(&self) -> Arc<Snapshot> {
        let index = self.clone();
        blocking(move || index.snapshot_blocking()).await
    }

    /// As [`Self::snapshot`], for a mere hint: on macOS and Windows it may lack a save of the last few milliseconds.
    pub async fn recent_snapshot(&self) -> Arc<Snapshot> {
        let index = self.clone();
        blocking(move || index.refresh(false)).await
    }

    pub fn snapshot_blocking(&self) -> Arc<Snapshot> {
        self.refresh(true)
    }

    fn refresh(&self, to_be_sure: bool) -> Arc<Snapshot> {
        let mut scanner = self.scanner.lock();
        let written = std::mem::take(&mut *self.written.lock());
        scanner.refresh(written, to_be_sure)
    }

    /// Runs `work`, off the runtime's thread, on a new snapshot and the libraries.
    pub async fn with_sources<T: Send + 'static>(&self, work: impl FnOnce(&Sources) -> T + Send + 'static) -> T {
        let index = self.clone();
        blocking(move || work(&Sources::new(index.snapshot_blocking(), index))).await
    }

    /// Runs `work`, which may block, on the workspace as it is on disk now.
    pub fn with_program<T>(&self, work: impl FnOnce(&Program) -> T) -> T {
        self.with_program_of(self.snapshot_blocking(), work)
    }

    /// The same on a snapshot that the caller has too.
    pub fn with_program_of<T>(&self, snapshot: Arc<Snapshot>, work: impl FnOnce(&Program) -> T) -> T {
        let (files, repl) = (Files::Indexed(snapshot), self.libraries.lock().repl_roots.as_slice().into());
        work(&Program::new(&self.workspace, &files, &self.memory, repl))
    }

    /// The workspace's files for a namespace.
    pub async fn paths_of(&self, ns: Option<&str>) -> Vec<PathBuf> {
        let Some(ns) = ns else { return Vec::new() };
        self.snapshot().await.files_of(ns).iter().map(|file| file.origin.path.clone()).collect()
    }

    pub fn has_fresh_classpath(&self, giver: u64) -> bool {
        self.classpath_taken.lock().is_some_and(|(from, at)| from == giver && at.elapsed() < CLASSPATH_LIFE)
    }

    /// Looks for libraries in the `roots` that a running program has, if it has any.
    pub async fn take_classpath(&self, giver: u64, roots: Option<Vec<PathBuf>>) {
        *self.classpath_taken.lock() = Some((giver, Instant::now()));
        if let Some(roots) = roots {
            let libraries = self.libraries.clone();
            blocking(move || libraries.lock().repl_roots = roots).await;
        }
    }

    /// Has these files read again for the next snapshot, whatever their time stamps say.
    pub fn written(&self, paths: impl IntoIterator<Item = PathBuf>) {
        self.written.lock().extend(paths);
    }
}

/// [`Index::with_program`] for a process that keeps no index. Only the files that `work` needs are read.
pub fn with_program_once<T>(workspace: &Workspace, work: impl FnOnce(&Program) -> T) -> T {
    work(&Program::new(workspace, &Files::list(workspace), &Memory::default(), Arc::default()))
}
