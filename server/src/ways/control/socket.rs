//! The local socket itself: a Unix socket in an owner-only folder, or a named pipe. Its name is new at each start.

use crate::workspace::{Workspace, folders};
use anyhow::{Context, Result};
use futures::stream::{LocalBoxStream, StreamExt};
use parity_tokio_ipc::Endpoint;
use std::io;
use std::path::Path;
use std::pin::Pin;
use tokio::io::{AsyncRead, AsyncWrite};

pub trait Duplex: AsyncRead + AsyncWrite + Send {}
impl<T: AsyncRead + AsyncWrite + Send> Duplex for T {}
pub type Stream = Pin<Box<dyn Duplex>>;

const FOLDER_PREFIX: &str = "pillion-";

pub struct Listener {
    address: String,
    incoming: LocalBoxStream<'static, io::Result<Stream>>,
    _folder: tempfile::TempDir,
}

impl Listener {
    /// A socket's path may have about 100 bytes, which macOS's state folder uses up; shorter places are tried then.
    /// The temporary folder comes late, as macOS clears it of what has lain there for three days.
    pub fn bind(workspace: &Workspace) -> Result<Self> {
        let preferred = [workspace.state_folder().ok(), folders::state().ok(), Some(std::env::temp_dir())];
        let bound = preferred.into_iter().flatten().find_map(|parent| Self::bind_in(&parent).ok());
        bound.map_or_else(|| Self::bind_in(Path::new("/tmp")), Ok).context("cannot open the control socket")
    }

    fn bind_in(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(FOLDER_PREFIX).tempdir_in(parent)?;
        let address = match cfg!(windows) {
            true => Path::new(r"\\.\pipe").join(folder.path().file_name().unwrap_or_default()),
            false => folder.path().join("socket"),
        };
        let address = address.into_os_string().into_string().map_err(|_| io::Error::other("the path is not UTF-8"))?;
        let incoming = Endpoint::new(address.clone()).incoming()?;
        let incoming = incoming.map(|accepted| accepted.map(|stream| Box::pin(stream) as Stream)).boxed_local();
        Ok(Self { address, incoming, _folder: folder })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub(super) async fn accept(&mut self) -> Option<Stream> {
        self.incoming.next().await?.ok()
    }
}

pub(super) async fn connect(address: &str) -> io::Result<Stream> {
    Ok(Box::pin(Endpoint::connect(address).await?))
}

/// Removes the socket of a killed server. One that answers stays: the workspace may be a copy of a served one.
pub async fn remove_if_dead(address: &str) {
    let socket = Path::new(address);
    if let Some(folder) = socket.parent()
        && folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(FOLDER_PREFIX))
        && socket.ends_with("socket")
        && connect(address).await.is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
    {
        let _ = std::fs::remove_file(socket);
        let _ = std::fs::remove_dir(folder);
    }
}
