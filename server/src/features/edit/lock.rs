//! Makes the batches of several Pillion processes take turns.

use crate::workspace::{Workspace, folders};
use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

/// How long to wait for another process's batch.
const PATIENCE: Duration = Duration::from_secs(10);

/// Keeps other Pillion processes in the workspace waiting. Without it a clash is refused, and still loses nothing.
pub fn take(workspace: &Workspace) -> Option<File> {
    let file = folders::private_file().write(true).open(workspace.state_folder().ok()?.join("edits.lock")).ok()?;
    let started = Instant::now();
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(1));
    }
    Some(file)
}
