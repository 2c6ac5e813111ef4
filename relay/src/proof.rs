//! How a relay and a server show each other that they know the workspace's secret, without sending it.
//!
//! 1. The relay sends a nonce, signed, so that a stranger gets not one byte from the server.
//! 2. The server sends its own nonce, and signs both. Until then the relay has sent nothing of its client's.
//! 3. The relay signs both nonces and the agent's name, which a recording of an earlier exchange cannot do.
//!
//! Each message has a fixed size, so neither side reads into the MCP stream that follows.

use std::io::{self, Read, Write};
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

/// How long the server gives a connection to prove itself.
pub const TIMEOUT: Duration = Duration::from_secs(10);

const NONCE: usize = 32;
const SIGNATURE: usize = 32;
/// A longer name is cut; a shorter one is padded with zeros.
const NAME: usize = 128;

/// The size of the relay's first message.
pub const HELLO_LEN: usize = NONCE + SIGNATURE;
/// The size of the relay's second message.
pub const ANSWER_LEN: usize = NAME + SIGNATURE;

#[derive(Debug, thiserror::Error)]
pub enum ProofError {
    #[error("it does not know this workspace's secret")]
    Stranger,
    #[error("it did not prove that it is this workspace's server ({0})")]
    Io(#[from] io::Error),
}

/// The key that one run of a server shares with its relays.
#[derive(Clone, Serialize, Deserialize)]
pub struct Secret(String);

impl Secret {
    pub fn generate() -> io::Result<Self> {
        Ok(Self(hex::encode(nonce()?)))
    }

    fn mac(&self, step: &[u8], parts: &[&[u8]]) -> Hmac<Sha256> {
        let mac = Hmac::<Sha256>::new_from_slice(self.0.as_bytes()).expect("HMAC takes a key of any length");
        parts.iter().fold(mac.chain_update(step), |mac, part| mac.chain_update(part))
    }

    /// `payload`, then a signature over it and what came before.
    fn seal(&self, step: &[u8], before: &[u8], payload: &[u8]) -> Vec<u8> {
        [payload, &self.mac(step, &[before, payload]).finalize().into_bytes()].concat()
    }

    /// The payload of a sealed message.
    fn open<'a>(&self, step: &[u8], before: &[u8], sealed: &'a [u8]) -> Result<&'a [u8], ProofError> {
        let (payload, signature) = sealed.split_at(sealed.len() - SIGNATURE);
        self.mac(step, &[before, payload]).verify_slice(signature).map(|()| payload).map_err(|_| ProofError::Stranger)
    }
}

const HELLO: &[u8] = b"pillion 1 hello";
const CHALLENGE: &[u8] = b"pillion 1 challenge";
const ANSWER: &[u8] = b"pillion 1 answer";

fn nonce() -> io::Result<[u8; NONCE]> {
    let mut bytes = [0; NONCE];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes)
}

/// The relay's side. Afterwards the stream carries MCP.
pub fn prove(stream: &mut (impl Read + Write), secret: &Secret, agent: Option<&str>) -> Result<(), ProofError> {
    let hello = secret.seal(HELLO, &[], &nonce()?);
    stream.write_all(&hello)?;
    let mut challenge = [0; NONCE + SIGNATURE];
    stream.read_exact(&mut challenge)?;
    secret.open(CHALLENGE, &hello, &challenge)?;
    let agent = agent.unwrap_or_default();
    let mut name = agent.as_bytes()[..agent.floor_char_boundary(NAME)].to_vec();
    name.resize(NAME, 0);
    Ok(stream.write_all(&secret.seal(ANSWER, &challenge, &name))?)
}

/// The server's side, which leaves the I/O to its caller.
pub struct Challenge(Vec<u8>);

impl Challenge {
    /// Checks the relay's first message.
    pub fn new(secret: &Secret, hello: &[u8; HELLO_LEN]) -> Result<Self, ProofError> {
        secret.open(HELLO, &[], hello)?;
        Ok(Self(secret.seal(CHALLENGE, hello, &nonce()?)))
    }

    /// What to send to the relay.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Checks the relay's second message, and returns the agent's name if it gave one.
    pub fn admit(self, secret: &Secret, answer: &[u8; ANSWER_LEN]) -> Result<Option<String>, ProofError> {
        let name = String::from_utf8_lossy(secret.open(ANSWER, &self.0, answer)?);
        Ok(Some(name.trim_end_matches('\0').trim().to_owned()).filter(|name| !name.is_empty()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recorded_exchange_admits_nobody_else() {
        let secret = Secret::generate().unwrap();
        let hello = secret.seal(HELLO, &[], &nonce().unwrap()).try_into().unwrap();
        let first = Challenge::new(&secret, &hello).unwrap();
        let answer = secret.seal(ANSWER, first.bytes(), &[0; NAME]).try_into().unwrap();
        assert_eq!(first.admit(&secret, &answer).unwrap(), None);
        assert!(Challenge::new(&secret, &hello).unwrap().admit(&secret, &answer).is_err());
        assert!(Challenge::new(&Secret::generate().unwrap(), &hello).is_err());
    }
}
