//! Keeps the snapshot equal to the disk: by events where they can be trusted, else by a walk at each look-up.

use super::file::{Origin, SourceFile, Stamp};
use super::snapshot::Snapshot;
use super::walk::{PROJECT_FILES, list};
use super::watch::Watch;
use crate::workspace::Workspace;
use crate::workspace::files::is_source;
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

const MOST_THREADS: usize = 4;

pub(super) struct Scanner {
    workspace: Workspace,
    snapshot: Arc<Snapshot>,
    /// Each source file, with its stamp if an equal one proves that the file is as it was read.
    stamps: HashMap<PathBuf, Option<Stamp>>,
    folders: HashSet<PathBuf>,
    watching: Watching,
}

enum Watching {
    /// To be started by the next walk.
    Due,
    Active(Watch),
    Impossible,
}

impl Scanner {
    pub fn new(workspace: Workspace) -> Self {
        let (stamps, folders) = Default::default();
        Self { workspace, snapshot: Arc::default(), stamps, folders, watching: Watching::Due }
    }

    pub fn refresh(&mut self, mut changed: Vec<PathBuf>) -> Arc<Snapshot> {
        if let Watching::Active(watch) = &mut self.watching {
            let events = watch.take_changes();
            // A folder that was moved or replaced takes its watch with it.
            if events.as_ref().is_none_or(|paths| paths.iter().any(|path| self.folders.contains(path))) {
                self.watching = Watching::Due;
            }
            changed.extend(events.into_iter().flatten());
        }
        let needs_walk =
            !matches!(self.watching, Watching::Active(_)) || changed.iter().any(|path| self.reshapes(path));
        let mut stale: HashSet<_> = changed.into_iter().filter(|path| self.stamps.contains_key(path)).collect();
        if needs_walk {
            let files = self.walk();
            let is_current =
                |path: &PathBuf| self.stamps.get(path).is_some_and(|&was| was.is_some() && was == Stamp::of(path));
            stale.retain(|path| files.contains(path));
            stale.extend(files.iter().filter(|path| !is_current(path)).cloned());
            for (path, _) in self.stamps.extract_if(|path, _| !files.contains(path)) {
                Arc::make_mut(&mut self.snapshot).remove(&path);
            }
        }
        self.read(Vec::from_iter(stale));
        self.snapshot.clone()
    }

    /// Whether a change at `path` may alter which files there are.
    fn reshapes(&self, path: &Path) -> bool {
        let kind = path.symlink_metadata().map(|metadata| metadata.file_type());
        if self.stamps.contains_key(path) {
            return !kind.is_ok_and(|kind| kind.is_file());
        }
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        matches!(name, ".gitignore" | ".ignore")
            || PROJECT_FILES.contains(&name)
            || (!name.starts_with('.') && kind.is_ok_and(|kind| kind.is_dir() || is_source(path)))
    }

    /// Finds the source files, and has every folder watched from before it was listed.
    fn walk(&mut self) -> HashSet<PathBuf> {
        if matches!(self.watching, Watching::Due) {
            self.watching = Watch::start(self.workspace.root()).map_or(Watching::Impossible, Watching::Active);
            self.folders.insert(self.workspace.root().to_owned());
            self.watch_new_folders();
        }
        let mut listing = list(self.workspace.root(), is_source);
        self.folders = std::mem::take(&mut listing.folders);
        // While a build keeps making folders this could go on; the watch then starts afresh at the next look-up.
        for round in 0.. {
            if !self.watch_new_folders() {
                break;
            }
            listing = list(self.workspace.root(), is_source);
            self.folders = std::mem::take(&mut listing.folders);
            if round == 2 {
                self.watching = Watching::Due;
            }
        }
        listing.projects.sort();
        if (&listing.projects, listing.is_cut) != (&self.snapshot.projects, self.snapshot.is_cut) {
            let snapshot = Arc::make_mut(&mut self.snapshot);
            (snapshot.projects, snapshot.is_cut) = (listing.projects, listing.is_cut);
        }
        listing.files.into_iter().collect()
    }

    fn watch_new_folders(&mut self) -> bool {
        let Watching::Active(watch) = &mut self.watching else { return false };
        watch.add(&self.folders).unwrap_or_else(|_| {
            self.watching = Watching::Impossible;
            false
        })
    }

    fn read(&mut self, paths: Vec<PathBuf>) {
        let read = |path: &PathBuf| {
            let stamp = Stamp::of(path).filter(Stamp::is_settled);
            (path.clone(), stamp, self.parse_if_changed(path).transpose())
        };
        for (path, stamp, parsed) in in_parallel(&paths, read) {
            if let Some(parsed) = parsed {
                let snapshot = Arc::make_mut(&mut self.snapshot);
                snapshot.remove(&path);
                match parsed {
                    Ok(file) => snapshot.insert(file),
                    Err(error) => {
                        let reason = format!("{} is not indexed: {error}", self.workspace.display(&path));
                        snapshot.unread.insert(path.clone(), reason);
                    }
                }
            }
            self.stamps.insert(path, stamp);
        }
    }

    fn parse_if_changed(&self, path: &Path) -> Result<Option<SourceFile>> {
        let origin = Origin::file(path.to_owned());
        let bytes = origin.read()?;
        if self.snapshot.file(path).is_some_and(|known| known.has_content(&bytes)) {
            return Ok(None);
        }
        SourceFile::parse(origin, self.workspace.display(path), &bytes).map(Some)
    }
}

/// `work` for each item, in no particular order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let drain =
        || std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed))).map(&work).collect::<Vec<_>>();
    if items.len() < 8 {
        return drain();
    }
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS));
    std::thread::scope(|scope| {
        let others =
            Vec::from_iter((1..threads).filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, drain).ok()));
        let mut results = drain();
        for thread in others {
            results.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}
