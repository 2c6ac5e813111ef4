//! Opens a proven connection to a workspace's server, or says why it cannot.

use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::path::PathBuf;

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
}

pub fn connect(place: &Rendezvous, agent: Option<&str>) -> Result<TcpStream, LinkError> {
    let record = place.read().map_err(|absent| match absent {
        Absent::NotRunning => LinkError::NotRunning(place.workspace().to_owned()),
        Absent::Untrusted { .. } => LinkError::Untrusted(absent),
    })?;
    dial(&record, agent).map_err(|error| LinkError::Unproven(record.port, error))
}

fn dial(record: &Record, agent: Option<&str>) -> Result<TcpStream, ProofError> {
    let mut stream = TcpStream::connect_timeout(&SocketAddr::from((Ipv4Addr::LOCALHOST, record.port)), proof::TIMEOUT)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(proof::TIMEOUT))?;
    proof::prove(&mut stream, &record.secret, agent)?;
    stream.set_read_timeout(None)?;
    Ok(stream)
}
