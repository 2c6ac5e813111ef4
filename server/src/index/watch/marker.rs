//! A file that is made and removed at once. Events come in order, so when its own has come, so have all earlier ones.

use parking_lot::{Condvar, Mutex};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

const PREFIX: &str = ".pillion-marker-";
/// A watcher that takes longer is taken to have stopped.
const PATIENCE: Duration = Duration::from_secs(2);

/// Also those of other servers.
pub fn is_marker(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
}

pub struct Marker {
    root: PathBuf,
    /// It must be in the watched tree, since Windows keeps no order between two trees.
    folder: PathBuf,
    awaited: Arc<(Mutex<Option<PathBuf>>, Condvar)>,
}

impl Marker {
    pub fn new(root: &Path) -> Self {
        // There it is out of sight of git, editors and other watchers.
        let git = root.join(".git");
        let folder = if git.symlink_metadata().is_ok_and(|it| it.is_dir()) { git } else { root.to_owned() };
        Self { root: root.to_owned(), folder, awaited: Arc::default() }
    }

    /// What the watcher must call with the paths of each event.
    pub fn listener(&self) -> impl Fn(&[PathBuf]) + use<> {
        let shared = self.awaited.clone();
        move |paths| {
            let (awaited, has_come) = &*shared;
            if awaited.lock().take_if(|marker| paths.contains(marker)).is_some() {
                has_come.notify_all();
            }
        }
    }

    /// Whether `folder` is in the watched tree under that very name.
    pub fn covers(&self, folder: &Path) -> bool {
        folder.starts_with(&self.root) && dunce::canonicalize(folder).is_ok_and(|real| real == folder)
    }

    /// Waits for the event of a new marker. False if that cannot be written, or the event does not come.
    pub fn comes_back(&self) -> bool {
        let path = self.folder.join(format!("{PREFIX}{:x}", RandomState::new().hash_one(())));
        let (awaited, has_come) = &*self.awaited;
        *awaited.lock() = Some(path.clone());
        if std::fs::File::create_new(&path).is_err() {
            return false;
        }
        let _ = std::fs::remove_file(&path);
        !has_come.wait_while_for(&mut awaited.lock(), |marker| marker.is_some(), PATIENCE).timed_out()
    }
}
