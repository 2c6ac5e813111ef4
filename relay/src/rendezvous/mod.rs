//! The files in `.calva/mcp-server/` by which a workspace's server is found. Here they are read; `claim` writes them.
//!
//! A server holds a lock on `pillion.lock` for as long as it lives, so what a killed server left, or a copy of the
//! folder holds, is never taken for a running one. `port` is for people and other tools: we go by `pillion.json`.

mod claim;

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

pub use claim::{Claim, ClaimError, PortFile};
use serde::{Deserialize, Serialize};

use crate::proof::Secret;

const FOLDER: [&str; 2] = [".calva", "mcp-server"];

/// How to reach a running server.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub version: String,
    pub pid: u32,
    pub port: u16,
    pub secret: Secret,
    /// The address of the control socket.
    pub control: String,
    /// Whether it was started for a caller that needed one, and so gives way to a person's.
    #[serde(default)]
    pub is_summoned: bool,
}

/// Why there is no server to reach.
#[derive(Debug, thiserror::Error)]
pub enum Absent {
    #[error("no server is running")]
    NotRunning,
    #[error("{} cannot be trusted: {reason}", path.display())]
    Untrusted { path: PathBuf, reason: io::Error },
}

/// The meeting place of one workspace. Nothing of it need exist.
#[derive(Clone, Debug, PartialEq)]
pub struct Rendezvous {
    workspace: PathBuf,
}

/// Whether `folder` is the top of a linked git worktree. Its `.git` is a file, as a submodule's is, but names
/// `worktrees/NAME` in the repository.
pub fn is_worktree(folder: &Path) -> bool {
    let file = Some(folder.join(".git")).filter(|file| file.is_file());
    let link = file.and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
    let mut above = link.trim_end().rsplit(['/', '\\']).skip(1);
    above.next() == Some("worktrees") && above.next() != Some("modules")
}

impl Rendezvous {
    pub fn of(workspace: impl Into<PathBuf>) -> Self {
        Self { workspace: workspace.into() }
    }

    /// From the path of a workspace, of its port file, or of that file's folder.
    pub fn at(path: &Path) -> Self {
        let folder = path.parent().filter(|_| path.ends_with("port")).unwrap_or(path);
        let is_ours = folder.ends_with(PathBuf::from_iter(FOLDER));
        Self::of(folder.ancestors().nth(FOLDER.len()).filter(|_| is_ours).unwrap_or(path))
    }

    /// The nearest workspace, from `folder` upward, whose server runs.
    ///
    /// The search ends at a linked git worktree: agents keep those inside the main checkout, whose server would
    /// edit the wrong copy of each file.
    pub fn above(folder: &Path) -> Option<Self> {
        for folder in folder.ancestors() {
            let place = Self::of(folder);
            if place.is_held() {
                return Some(place);
            }
            if is_worktree(folder) {
                break;
            }
        }
        None
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    pub fn folder(&self) -> PathBuf {
        self.workspace.join(PathBuf::from_iter(FOLDER))
    }

    pub fn port_file(&self) -> PathBuf {
        self.folder().join("port")
    }

    pub fn record_file(&self) -> PathBuf {
        self.folder().join("pillion.json")
    }

    fn lock_file(&self) -> PathBuf {
        self.folder().join("pillion.lock")
    }

    /// Whether a server of this user lives here, though it may still be starting or already ending.
    pub fn is_held(&self) -> bool {
        open(&self.lock_file(), OpenOptions::new().read(true))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn stop_file(&self) -> PathBuf {
        self.folder().join("pillion.stopped")
    }

    /// Whether the person stopped the server, and has not started one since.
    pub fn is_stopped(&self) -> bool {
        self.stop_file().exists()
    }

    pub fn is_summoned(&self) -> bool {
        self.read().is_ok_and(|record| record.is_summoned)
    }

    /// The record of the running server.
    pub fn read(&self) -> Result<Record, Absent> {
        if !self.is_held() {
            return Err(Absent::NotRunning);
        }
        self.last_record().map_err(|reason| match reason.kind() {
            io::ErrorKind::NotFound => Absent::NotRunning,
            _ => Absent::Untrusted { path: self.record_file(), reason },
        })
    }

    fn last_record(&self) -> io::Result<Record> {
        let file = open(&self.record_file(), OpenOptions::new().read(true))?;
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&file.metadata()?) & 0o077 != 0 {
            return Err(io::Error::other("other users have access to it"));
        }
        Ok(serde_json::from_reader(BufReader::new(file))?)
    }

    /// The number in the port file, which may be another program's.
    pub fn port(&self) -> Option<u16> {
        let file = open(&self.port_file(), OpenOptions::new().read(true)).ok()?;
        io::read_to_string(io::Read::take(file, 256)).ok()?.trim_prefix('\u{feff}').trim().parse().ok()
    }
}

/// Opens a regular file of this user's, never through a link: the folder's content may have come with the repository.
fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        use std::os::unix::fs::OpenOptionsExt;
        options.mode(0o600).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed());
    }
    let file = options.open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&metadata) != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("it belongs to another user"));
    }
    Ok(file)
}
