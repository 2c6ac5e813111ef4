//! Being the one server of a workspace, and staying findable there.

use crate::ways::control;
use crate::workspace::Workspace;
use anyhow::{Result, anyhow, bail};
use pillion_relay::rendezvous::{Claim, ClaimError, PortFile, Record, Rendezvous};
use std::time::{Duration, Instant};

/// How long to wait for another server that is starting or ending.
const PATIENCE: Duration = Duration::from_secs(15);
const CHECK_EVERY: Duration = Duration::from_secs(1);

pub struct Presence {
    place: Rendezvous,
    claim: Claim,
}

impl Presence {
    /// Fails, naming it, if the workspace has a server.
    pub async fn claim(workspace: &Workspace) -> Result<Self> {
        let (place, started) = (Rendezvous::of(workspace.root()), Instant::now());
        let claim = loop {
            match place.claim() {
                Ok(claim) => break claim,
                Err(ClaimError::Taken) => match place.read() {
                    Ok(Record { pid, port, .. }) => bail!(
                        "a server already runs for {} (process {pid}, port {port}). \
                         `pillion status` shows it and `pillion stop` ends it.",
                        workspace.root().display()
                    ),
                    Err(_) if started.elapsed() < PATIENCE => tokio::time::sleep(Duration::from_millis(20)).await,
                    Err(_) => bail!("another process holds {} and does not answer", place.folder().display()),
                },
                Err(error) => return Err(unusable(error)),
            }
        };
        if let Some(killed) = claim.leftover() {
            control::remove_if_dead(&killed.control).await;
        }
        Ok(Self { place, claim })
    }

    pub(super) fn publish(&mut self, record: &Record) -> Result<PortFile> {
        self.claim.publish(record).map_err(unusable)
    }

    /// Writes the files again whenever they vanish. Returns only when that fails: a server that nobody can find or
    /// stop must not run on.
    pub(super) async fn keep(&mut self, record: &Record) -> anyhow::Error {
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            if self.claim.is_intact() {
                continue;
            }
            // Whatever removed them may still be at work, and an `rm -r` would trip over new ones.
            tokio::time::sleep(CHECK_EVERY).await;
            if !self.place.workspace().is_dir() {
                return anyhow!("its workspace is gone");
            }
            if let Err(error) = self.claim.renew(record) {
                return anyhow!("its files were removed, and {error}");
            }
        }
    }

    pub(super) fn withdraw(&mut self) {
        self.claim.withdraw();
    }
}

fn unusable(error: ClaimError) -> anyhow::Error {
    anyhow!(
        "{error}.\n`pillion mcp` serves the same tools with no files in the workspace: \
         `pillion setup CLIENT --standalone --global` points a client at it."
    )
}
