//! Learns from the system which paths have changed, so that a look-up need not check every file.

use notify::{Config, Event, EventKindMask, PathOp, RecommendedWatcher, Watcher};
use parking_lot::Mutex;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Past this many changed paths, a new walk is as cheap as the list.
const MOST_CHANGES: usize = 10_000;

/// The changed paths, or nothing when events were lost.
type Changes = Option<HashSet<PathBuf>>;

/// Watches folders one by one, so that ignored ones cost nothing.
pub(super) struct Watch {
    watcher: RecommendedWatcher,
    changes: Arc<Mutex<Changes>>,
    folders: HashSet<PathBuf>,
}

impl Watch {
    /// Nothing where events cannot be relied on to have arrived by the time a look-up asks.
    pub fn start(root: &Path) -> Option<Self> {
        if !has_prompt_events(root) || std::env::var_os("PILLION_WATCH").is_some_and(|value| value == "off") {
            return None;
        }
        let changes = Arc::new(Mutex::new(Some(HashSet::new())));
        let shared = changes.clone();
        let record = move |event: notify::Result<Event>| {
            let mut changes = shared.lock();
            match (event, changes.as_mut()) {
                (Ok(event), Some(paths)) if !event.need_rescan() && paths.len() < MOST_CHANGES => {
                    paths.extend(event.paths)
                }
                _ => *changes = None,
            }
        };
        let watcher = RecommendedWatcher::new(record, Config::default().with_event_kinds(EventKindMask::CORE)).ok()?;
        Some(Self { watcher, changes, folders: HashSet::new() })
    }

    /// Watches these folders too, and says whether any was new. Fails at the system's limit of watches.
    pub fn add<'a>(&mut self, folders: impl IntoIterator<Item = &'a PathBuf>) -> notify::Result<bool> {
        let new = folders.into_iter().filter(|folder| self.folders.insert((*folder).clone()));
        let mut requests: Vec<_> = new.map(PathOp::watch_non_recursive).collect();
        let any_new = !requests.is_empty();
        while let Err(failure) = self.watcher.update_paths(requests) {
            // A folder that is gone or unreadable holds nothing to index, and its parent reports its return.
            if failure.origin.is_none_or(|request| request.as_path().read_dir().is_ok()) {
                return Err(failure.source);
            }
            requests = failure.remaining;
        }
        Ok(any_new)
    }

    /// Every change made before this call and since the last.
    pub fn take_changes(&mut self) -> Changes {
        // The first request has the watcher's thread empty the kernel's queue. It hands on what it found only after
        // it has replied, and so before it replies to the second.
        let flushed = (0..2).all(|_| self.watcher.update_paths(Vec::new()).is_ok());
        self.changes.lock().replace(HashSet::new()).filter(|_| flushed)
    }
}

/// inotify queues an event before the write returns, but sees no write that another machine makes.
#[cfg(target_os = "linux")]
fn has_prompt_events(root: &Path) -> bool {
    // NFS, 9p (WSL), FUSE and virtiofs (Docker Desktop, sshfs), CIFS, SMB2, VirtualBox, Ceph.
    const SHARED: [u32; 7] = [0x6969, 0x0102_1997, 0x6573_5546, 0xFF53_4D42, 0xFE53_4D42, 0x786F_4256, 0x00C3_6400];
    rustix::fs::statfs(root).is_ok_and(|system| !SHARED.contains(&(system.f_type as u32)))
}

/// Other systems deliver events some time after the write.
#[cfg(not(target_os = "linux"))]
fn has_prompt_events(_root: &Path) -> bool {
    false
}
