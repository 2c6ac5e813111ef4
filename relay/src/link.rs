//! Opens a proven connection to a workspace's server, or says why it cannot.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::path::PathBuf;
use std::time::Duration;

use crate::proof::{self, ProofError};
use crate::rendezvous::{Absent, Record, Rendezvous};

/// Worded for a model, which reads it as the answer to its call.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error(
        "The Pillion server for {} is not running. Ask the person to start it, from their editor or with \
         `pillion serve` in that folder, then call again: there is no need to reconnect.", .0.display()
    )]
    NotRunning(PathBuf),
    #[error("{0}. Ask the person to restart the Pillion server, or to run `pillion doctor`.")]
    Untrusted(Absent),
    #[error("Nothing was sent to the listener on port {0}: {1}. Ask the person to run `pillion doctor`.")]
    Unproven(u16, ProofError),
    #[error(
        "The Pillion server (process {0}) does not answer, so nothing was sent. Ask the person to resume or restart it."
    )]
    Silent(u32),
}

/// `patience` bounds the wait for each of the server's steps.
pub fn connect(place: &Rendezvous, agent: Option<&str>, patience: Duration) -> Result<TcpStream, LinkError> {
    let record = place.read().map_err(|absent| match absent {
        Absent::NotRunning => LinkError::NotRunning(place.workspace().to_owned()),
        Absent::Untrusted { .. } => LinkError::Untrusted(absent),
    })?;
    dial(&record, agent, patience).map_err(|error| match error {
        ProofError::Io(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock) => {
            LinkError::Silent(record.pid)
        }
        // It was on its way out.
        ProofError::Io(_) if !place.read().is_ok_and(|now| now.port == record.port) => {
            LinkError::NotRunning(place.workspace().to_owned())
        }
        error => LinkError::Unproven(record.port, error),
    })
}

fn dial(record: &Record, agent: Option<&str>, patience: Duration) -> Result<TcpStream, ProofError> {
    let mut stream = TcpStream::connect_timeout(&SocketAddr::from((Ipv4Addr::LOCALHOST, record.port)), patience)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(patience))?;
    proof::prove(&mut stream, &record.secret, agent)?;
    stream.set_read_timeout(None)?;
    Ok(stream)
}
