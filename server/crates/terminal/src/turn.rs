//! Makes callers take turns, whatever process they are in. The system ends the turn of one that dies.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use crate::private;

pub(crate) struct Turn {
    _lock: File,
}

impl Turn {
    /// Waits for the turn. Dropping the future gives up the place in the queue.
    pub async fn take(path: &Path) -> io::Result<Turn> {
        let file = private::options().write(true).create(true).truncate(false).open(path)?;
        match file.try_lock() {
            Ok(()) => return Ok(Turn { _lock: file }),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {}
        }
        // Not spawn_blocking: the runtime would wait for an abandoned lock when it shuts down.
        let (sender, receiver) = tokio::sync::oneshot::channel();
        std::thread::Builder::new().spawn(move || sender.send(file.lock().map(|()| Turn { _lock: file })).is_ok())?;
        receiver.await.map_err(io::Error::other)?
    }
}
