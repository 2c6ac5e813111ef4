//! The agents' port. A connection reaches MCP only after it has proved that it knows the secret.

use crate::tools::Gate;
use pillion_relay::proof::{self, Challenge, ProofError, Secret};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};

/// Past this many unproven connections the oldest is dropped, so that strangers cannot use up our descriptors.
const UNPROVEN_LIMIT: usize = 128;

/// Never returns. Dropping it disconnects every agent.
pub async fn accept<T>(listener: TcpListener, secret: &Secret, gate: &Arc<Gate>) -> T {
    let (mut proofs, mut agents) = (JoinSet::new(), JoinSet::new());
    let mut unproven = VecDeque::<AbortHandle>::new();
    loop {
        tokio::select! {
            biased;
            Some(_) = agents.join_next() => {}
            Some(proof) = proofs.join_next() => {
                if let Ok(Ok(Ok((stream, name)))) = proof {
                    agents.spawn(serve(gate.clone(), stream, name));
                }
            }
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    unproven.retain(|proof| !proof.is_finished());
                    if unproven.len() >= UNPROVEN_LIMIT && let Some(oldest) = unproven.pop_front() {
                        oldest.abort();
                    }
                    unproven.push_back(proofs.spawn(tokio::time::timeout(proof::TIMEOUT, admit(stream, secret.clone()))));
                }
                // Out of descriptors, most likely, until somebody leaves.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            },
        }
    }
}

async fn admit(mut stream: TcpStream, secret: Secret) -> Result<(TcpStream, Option<String>), ProofError> {
    stream.set_nodelay(true)?;
    let mut hello = [0; proof::HELLO_LEN];
    stream.read_exact(&mut hello).await?;
    let challenge = Challenge::new(&secret, &hello)?;
    stream.write_all(challenge.bytes()).await?;
    let mut answer = [0; proof::ANSWER_LEN];
    stream.read_exact(&mut answer).await?;
    Ok((stream, challenge.admit(&secret, &answer)?))
}

async fn serve(gate: Arc<Gate>, stream: TcpStream, name: Option<String>) {
    let (reader, writer) = stream.into_split();
    crate::ways::mcp::serve(gate, name.as_deref(), reader, writer).await;
}
