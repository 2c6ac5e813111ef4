//! Follows the raw log that tmux pipes a pane into.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

use crate::private;

/// A log past this size is set aside before the next submission, replacing the one set aside before.
const ROTATE_AT: u64 = 32 << 20;
const CHUNK: u64 = 256 << 10;
const SHORTEST_WAIT: Duration = Duration::from_millis(2);
const LONGEST_WAIT: Duration = Duration::from_millis(100);

pub(crate) struct Log {
    file: File,
    changed: Arc<Notify>,
    /// None when the system has no watches left. The timed waits alone then find new output.
    _watcher: Option<RecommendedWatcher>,
    wait: Duration,
}

impl Log {
    /// Follows the log from its present end.
    pub fn follow(path: &Path) -> io::Result<Log> {
        let mut file = private::options().read(true).append(true).create(true).open(path)?;
        file.seek(SeekFrom::End(0))?;
        let changed = Arc::new(Notify::new());
        let notifier = Arc::clone(&changed);
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if event.is_ok_and(|event| event.kind.is_modify()) {
                notifier.notify_one();
            }
        })
        .and_then(|mut watcher| watcher.watch(path, RecursiveMode::NonRecursive).map(|()| watcher));
        Ok(Log { file, changed, _watcher: watcher.ok(), wait: SHORTEST_WAIT })
    }

    /// Gives new bytes as soon as there are some, or none after a pause that grows while the pane is quiet.
    pub async fn next(&mut self) -> io::Result<Vec<u8>> {
        // A flood of output must not keep timers and other calls from running.
        tokio::task::yield_now().await;
        loop {
            let mut bytes = Vec::new();
            if (&self.file).take(CHUNK).read_to_end(&mut bytes)? > 0 {
                self.wait = SHORTEST_WAIT;
                return Ok(bytes);
            }
            if tokio::time::timeout(self.wait, self.changed.notified()).await.is_err() {
                self.wait = (self.wait * 2).min(LONGEST_WAIT);
                return Ok(bytes);
            }
        }
    }

    /// Whether nothing has come for about a tenth of a second.
    pub fn has_settled(&self) -> bool {
        self.wait == LONGEST_WAIT
    }

    pub fn skip_to_end(&mut self) -> io::Result<()> {
        self.file.seek(SeekFrom::End(0)).map(drop)
    }
}

/// Sets a full log aside. tmux goes on writing to the same file until the pane is piped anew.
pub(crate) fn rotate(path: &Path) -> io::Result<()> {
    if path.metadata().is_ok_and(|metadata| metadata.len() > ROTATE_AT) {
        fs::rename(path, path.with_extension("log.1"))?;
    }
    Ok(())
}
