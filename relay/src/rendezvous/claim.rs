//! The server's side of the rendezvous: becoming the workspace's one server, and writing and removing its files.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{FOLDER, Record, Rendezvous, open};

#[derive(Debug, thiserror::Error)]
pub enum ClaimError {
    #[error("another server holds this workspace")]
    Taken,
    #[error("cannot use {}: {reason}", path.display())]
    Unusable { path: PathBuf, reason: io::Error },
}

fn unusable(path: &Path) -> impl FnOnce(io::Error) -> ClaimError {
    |reason| ClaimError::Unusable { path: path.to_owned(), reason }
}

/// Whose port the port file holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PortFile {
    Ours,
    /// Another live program's, so it was left alone.
    Foreign(u16),
}

/// The right to serve a workspace. Dropping it removes what it published.
pub struct Claim {
    place: Rendezvous,
    /// The record of a server that was killed here.
    leftover: Option<Record>,
    published: Option<u16>,
    lock: File,
}

impl Rendezvous {
    /// Keeps relays from starting a server. The mark is here and not in the user's state folder, which a client that
    /// passes on little of its environment would not find.
    pub fn mark_stop(&self) -> Result<(), ClaimError> {
        self.make_folders()?;
        self.hide_from_git()?;
        replace(&self.stop_file(), b"").map_err(unusable(&self.stop_file()))
    }

    pub fn clear_stop(&self) {
        let _ = fs::remove_file(self.stop_file());
    }

    fn make_folders(&self) -> Result<(), ClaimError> {
        let mut folder = self.workspace.clone();
        for name in FOLDER {
            folder.push(name);
            make_folder(&folder).map_err(unusable(&folder))?;
        }
        Ok(())
    }

    fn hide_from_git(&self) -> Result<(), ClaimError> {
        let ignore_file = self.folder().join(".gitignore");
        ignore_everything(&ignore_file).map_err(unusable(&ignore_file))
    }

    pub fn claim(&self) -> Result<Claim, ClaimError> {
        self.make_folders()?;
        let path = self.lock_file();
        let lock = open(&path, OpenOptions::new().read(true).write(true).create(true)).map_err(unusable(&path))?;
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if self.is_held() => return Err(ClaimError::Taken),
                // A relay is checking for a server at this instant.
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
                Err(TryLockError::Error(reason)) => return Err(unusable(&path)(reason)),
            }
        }
        let leftover = self.last_record().ok();
        let _ = fs::remove_file(self.record_file());
        Ok(Claim { place: self.clone(), leftover, published: None, lock })
    }
}

impl Claim {
    pub fn leftover(&self) -> Option<&Record> {
        self.leftover.as_ref()
    }

    /// Writes the files. The port file comes last, so a script that waits for it can connect at once.
    pub fn publish(&mut self, record: &Record) -> Result<PortFile, ClaimError> {
        self.place.hide_from_git()?;
        self.published = Some(record.port);

        let path = self.place.record_file();
        let write = || {
            replace(&path, &serde_json::to_vec(record)?)?;
            // Some file systems cannot keep a file private, and no relay would trust this one.
            self.place.last_record()
        };
        write().map_err(unusable(&path))?;

        let is_ours = |port| port == record.port || self.leftover.as_ref().is_some_and(|old| old.port == port);
        let foreign = self.place.port().filter(|&port| !is_ours(port) && is_listening(port));
        if foreign.is_none() {
            let path = self.place.port_file();
            replace(&path, record.port.to_string().as_bytes()).map_err(unusable(&path))?;
        }
        Ok(foreign.map_or(PortFile::Ours, PortFile::Foreign))
    }

    /// Whether relays still find this server. `git clean`, for one, removes the folder.
    pub fn is_intact(&self) -> bool {
        self.place.read().is_ok_and(|record| Some(record.port) == self.published) && self.place.port_file().exists()
    }

    /// Publishes again, under a new lock if ours went with the folder.
    pub fn renew(&mut self, record: &Record) -> Result<PortFile, ClaimError> {
        // Unlocked first, because our own lock would stand in the way. Another server may slip in; then it has won.
        let _ = self.lock.unlock();
        let mut renewed = self.place.claim()?;
        std::mem::swap(&mut self.lock, &mut renewed.lock);
        self.publish(record)
    }

    /// Removes the files, but not a successor's. The lock is kept until the claim is dropped.
    pub fn withdraw(&mut self) {
        let Some(port) = self.published.take() else { return };
        if self.place.port() == Some(port) {
            let _ = fs::remove_file(self.place.port_file());
        }
        if !self.place.last_record().is_ok_and(|record| record.port != port) {
            let _ = fs::remove_file(self.place.record_file());
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.withdraw();
    }
}

/// A link is refused: it may have come with the repository, and would have us write outside the workspace.
fn make_folder(path: &Path) -> io::Result<()> {
    match fs::create_dir(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => match fs::symlink_metadata(path)?.is_dir() {
            true => Ok(()),
            false => Err(io::Error::other("it is a link or a file, not a folder")),
        },
        created => created,
    }
}

fn ignore_everything(path: &Path) -> io::Result<()> {
    let rules = open(path, OpenOptions::new().read(true)).and_then(io::read_to_string).unwrap_or_default();
    match rules.trim_end() {
        rules if rules.lines().last() == Some("*") => Ok(()),
        "" => replace(path, b"*\n"),
        rules => replace(path, format!("{rules}\n*\n").as_bytes()),
    }
}

/// Replaces the file in one step, with one that only its owner can read.
fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(content)?;
    file.persist(path)?;
    Ok(())
}

fn is_listening(port: u16) -> bool {
    [IpAddr::from(Ipv4Addr::LOCALHOST), IpAddr::from(Ipv6Addr::LOCALHOST)]
        .into_iter()
        .any(|host| TcpStream::connect_timeout(&SocketAddr::new(host, port), Duration::from_millis(250)).is_ok())
}
