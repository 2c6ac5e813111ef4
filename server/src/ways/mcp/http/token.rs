//! The bearer token: the person's own, or one that lasts as long as this server.

use crate::workspace::Workspace;
use crate::workspace::folders::private_file;
use crate::workspace::shell::HTTP_TOKEN_VARIABLE as VARIABLE;
use anyhow::{Context, Result, ensure};
use pillion_relay::proof::Secret;
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use std::fmt;
use std::io::Write;
use std::path::PathBuf;
use subtle::ConstantTimeEq;

const SHORTEST: usize = 16;

pub struct Token {
    /// Digests are compared, so that the time taken gives away neither the token nor its length.
    digest: [u8; 32],
    /// Where a generated one was written.
    file: Option<PathBuf>,
}

impl Token {
    pub fn obtain(workspace: &Workspace) -> Result<Self> {
        let Some(given) = std::env::var_os(VARIABLE) else { return Self::generate(workspace) };
        let given = given.as_encoded_bytes().trim_ascii();
        ensure!(
            given.len() >= SHORTEST && given.iter().all(u8::is_ascii_graphic),
            "{VARIABLE} must have at least {SHORTEST} ASCII characters and no blanks. Unset it to have a token generated."
        );
        Ok(Self { digest: Sha256::digest(given).into(), file: None })
    }

    /// The file lies outside the workspace, where no tool reads and nothing is committed or mounted in a container.
    fn generate(workspace: &Workspace) -> Result<Self> {
        let token = String::deserialize(json!(Secret::generate()?))?;
        let file = workspace.state_folder()?.join("http-token");
        // One that a killed server left may have been given other permissions since.
        let _ = std::fs::remove_file(&file);
        let written =
            private_file().write(true).create_new(true).open(&file).and_then(|mut new| new.write_all(token.as_bytes()));
        written.with_context(|| format!("cannot write {}", file.display()))?;
        Ok(Self { digest: Sha256::digest(token).into(), file: Some(file) })
    }

    pub fn is(&self, shown: &str) -> bool {
        Sha256::digest(shown)[..].ct_eq(&self.digest).into()
    }
}

/// Where the person finds it.
impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.file {
            Some(file) => file.display().fmt(f),
            None => f.write_str(VARIABLE),
        }
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        // Late in a shutdown the file may already be the next server's.
        if let Some(file) = &self.file
            && std::fs::read_to_string(file).is_ok_and(|token| self.is(&token))
        {
            let _ = std::fs::remove_file(file);
        }
    }
}
