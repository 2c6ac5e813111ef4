//! The agents' port. A connection reaches MCP only after it has proved that it knows the secret.

use crate::tools::Gate;
use pillion_relay::framing::{code, error_line, request_id};
use pillion_relay::proof::{self, Challenge, ProofError, Secret};
use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};
use tokio_util::sync::CancellationToken;

/// Past this many unproven connections the oldest is dropped, so that strangers cannot use up our descriptors.
const UNPROVEN_LIMIT: usize = 128;

/// How much is read from a connection that has not proved itself.
const STRANGER_BYTES: u64 = 256 * 1024;
const WRONG_PROGRAM: &str = "This port is Pillion's, which only its own `relay` can use. Your client runs another \
    program, probably Calva Backseat Driver's calva-mcp-server.js. Run `pillion setup` in the project, remove the old \
    entry from the client's MCP config, and restart the client. Nothing was run.";

/// Never returns. Dropping it disconnects every agent. Once `withdrawn` fires, each relay is told to move on.
pub async fn accept<T>(listener: TcpListener, secret: &Secret, gate: &Arc<Gate>, withdrawn: &CancellationToken) -> T {
    let (mut proofs, mut agents) = (JoinSet::new(), JoinSet::new());
    let mut unproven = VecDeque::<AbortHandle>::new();
    loop {
        tokio::select! {
            biased;
            Some(_) = agents.join_next() => {}
            Some(proof) = proofs.join_next() => {
                if let Ok(Ok(Ok((stream, name)))) = proof {
                    agents.spawn(serve(gate.clone(), stream, name, withdrawn.clone()));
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
    let (mut hello, mut length) = ([0; proof::HELLO_LEN], 0);
    let is_json_line = |bytes: &[u8]| bytes.starts_with(b"{\"") && bytes.ends_with(b"}\n");
    while length < hello.len() && !is_json_line(&hello[..length]) {
        match stream.read(&mut hello[length..]).await? {
            0 => break,
            count => length += count,
        }
    }
    let challenge = match Challenge::new(&secret, &hello) {
        Ok(challenge) => challenge,
        Err(stranger) => {
            redirect(&hello[..length], stream).await?;
            return Err(stranger);
        }
    };
    stream.write_all(challenge.bytes()).await?;
    let mut answer = [0; proof::ANSWER_LEN];
    stream.read_exact(&mut answer).await?;
    Ok((stream, challenge.admit(&secret, &answer)?))
}

/// Backseat Driver's wrapper script finds our port in the file that we share, and speaks MCP at once. Its requests are
/// answered with the cure. Anything else, such as a web page's request, gets not one byte.
async fn redirect(first: &[u8], mut stream: TcpStream) -> io::Result<()> {
    if !first.starts_with(b"{") {
        return Ok(());
    }
    let (rest, mut writer) = stream.split();
    let mut lines = BufReader::new(first.chain(rest).take(STRANGER_BYTES)).split(b'\n');
    while let Some(line) = lines.next_segment().await? {
        if let Some(id) = request_id(&line) {
            writer.write_all(&error_line(Some(&id), code::INVALID_REQUEST, WRONG_PROGRAM)).await?;
        }
    }
    Ok(())
}

async fn serve(gate: Arc<Gate>, stream: TcpStream, name: Option<String>, withdrawn: CancellationToken) {
    let (reader, writer) = stream.into_split();
    crate::ways::mcp::serve(gate, name.as_deref(), reader, writer, withdrawn).await;
}
