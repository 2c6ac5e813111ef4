//! Learns from the system which paths have changed, so that a look-up need not check every file.

mod disk;
mod marker;

use marker::Marker;
use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Past this many changed paths, a new walk is as cheap as the list.
const MOST_CHANGES: usize = 10_000;
/// Up to this many source files a walk takes a few milliseconds, which is no longer than a marker may.
const FEW_FILES: usize = 200;

/// The changed paths, or nothing when events were lost.
type Changes = Option<HashSet<PathBuf>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// Linux queues an event before the write returns. Folders are watched one by one, so ignored ones cost nothing.
    Queue,
    /// macOS and Windows watch a whole tree at once, and deliver events some time after the write.
    Marker,
}

impl Method {
    /// Nothing where a walk does better for a workspace of so many source files.
    pub fn for_workspace(files: usize) -> Option<Self> {
        match std::env::var("PILLION_WATCH").as_deref() {
            Ok("off") => None,
            Ok("marker") => Some(Self::Marker),
            _ if cfg!(target_os = "linux") => Some(Self::Queue),
            _ => (files > FEW_FILES).then_some(Self::Marker),
        }
    }
}

/// What the watcher's thread shares with look-ups.
struct Heard {
    changes: Changes,
    /// Those whose entries matter.
    folders: HashSet<PathBuf>,
}

impl Heard {
    fn record(&mut self, event: Event) {
        // Windows says this of a folder whenever one of its entries changes, which has an event of its own.
        let is_echo = |path: &Path| event.kind == EventKind::Modify(ModifyKind::Any) && path.is_dir();
        for path in event.paths.iter().filter(|path| !marker::is_marker(path)) {
            let matters = path.ancestors().take(2).any(|it| self.folders.contains(it));
            match &mut self.changes {
                Some(paths) if paths.len() >= MOST_CHANGES || disk::may_be_short_name(path) => self.changes = None,
                Some(paths) if matters && !is_echo(path) => drop(paths.insert(path.clone())),
                _ => {}
            }
        }
    }
}

pub(super) struct Watch {
    watcher: RecommendedWatcher,
    heard: Arc<Mutex<Heard>>,
    marker: Option<Marker>,
    /// The folders that the watch of a whole tree does not reach: those outside it, or behind a symlink.
    unreached: HashSet<PathBuf>,
}

impl Watch {
    /// Nothing where events cannot be relied on.
    pub fn start(root: &Path, method: Method) -> Option<Self> {
        if !disk::is_local(root) {
            return None;
        }
        let heard = Arc::new(Mutex::new(Heard { changes: Some(HashSet::new()), folders: HashSet::new() }));
        let marker = (method == Method::Marker).then(|| Marker::new(root));
        let (shared, notice) = (heard.clone(), marker.as_ref().map(Marker::listener));
        let record = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => {
                notice.iter().for_each(|notice| notice(&event.paths));
                shared.lock().record(event);
            }
            _ => shared.lock().changes = None,
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(marker.is_none());
        let mut watcher = RecommendedWatcher::new(record, config).ok()?;
        if let Some(marker) = &marker {
            watcher.watch(root, RecursiveMode::Recursive).ok()?;
            marker.comes_back().then_some(())?;
        }
        Some(Self { watcher, heard, marker, unreached: HashSet::new() })
    }

    /// Watches these folders too, and says whether any was new. Fails at the system's limit of watches.
    pub fn add<'a>(&mut self, folders: impl IntoIterator<Item = &'a PathBuf>) -> notify::Result<bool> {
        let mut heard = self.heard.lock();
        let new = Vec::from_iter(folders.into_iter().filter(|folder| heard.folders.insert((*folder).clone())));
        drop(heard);
        if let Some(marker) = &self.marker {
            self.unreached.extend(new.iter().copied().filter(|folder| !marker.covers(folder)).cloned());
            return Ok(!new.is_empty());
        }
        let mut requests = Vec::from_iter(new.iter().map(PathOp::watch_non_recursive));
        while let Err(failure) = self.watcher.update_paths(requests) {
            // A folder that is gone or unreadable holds nothing to index, and its parent reports its return.
            if failure.origin.is_none_or(|request| request.as_path().read_dir().is_ok()) {
                return Err(failure.source);
            }
            requests = failure.remaining;
        }
        Ok(!new.is_empty())
    }

    /// Whether a change of `path`, or of its entries, would go unheard although its folder was added.
    pub fn misses(&self, path: &Path) -> bool {
        !self.unreached.is_empty() && path.ancestors().take(2).any(|folder| self.unreached.contains(folder))
    }

    /// Every change since the last call. Unless `to_be_sure`, those of the last few milliseconds may come at the next.
    pub fn take_changes(&mut self, to_be_sure: bool) -> Changes {
        let is_complete = match &self.marker {
            Some(marker) => !to_be_sure || marker.comes_back(),
            // The first request has the watcher's thread empty the kernel's queue. It hands on what it found only after
            // it has replied, and so before it replies to the second.
            None => (0..2).all(|_| self.watcher.update_paths(Vec::new()).is_ok()),
        };
        self.heard.lock().changes.replace(HashSet::new()).filter(|_| is_complete)
    }
}
