//! Being the one server of a workspace, and staying findable there.

use crate::ways::control::{self, Link};
use crate::workspace::Workspace;
use anyhow::{Result, anyhow, bail, ensure};
use pillion_relay::rendezvous::{Claim, ClaimError, PortFile, Record, Rendezvous};
use std::time::{Duration, Instant};

/// How long to wait for another server that is starting or ending.
const PATIENCE: Duration = Duration::from_secs(15);
const CHECK_EVERY: Duration = Duration::from_secs(1);

pub struct Presence {
    place: Rendezvous,
    claim: Claim,
    pub(super) is_summoned: bool,
}

impl Presence {
    /// For a server that a person starts. It takes the place of a summoned one, and fails naming any other.
    pub async fn claim(workspace: &Workspace) -> Result<Self> {
        let (place, started) = (Rendezvous::of(workspace.root()), Instant::now());
        let claim = loop {
            match place.claim() {
                Ok(claim) => break claim,
                Err(ClaimError::Taken) => ask_for_room(&place).await?,
                Err(error) => return Err(unusable(error)),
            }
            let folder = place.folder();
            ensure!(started.elapsed() < PATIENCE, "another process holds {} and does not answer", folder.display());
            tokio::time::sleep(Duration::from_millis(2)).await;
        };
        Ok(Self::enter(workspace, claim, false).await)
    }

    /// For a summoned server. None if the workspace has another, or the person stopped the last.
    pub async fn claim_if_free(workspace: &Workspace) -> Result<Option<Self>> {
        let place = Rendezvous::of(workspace.root());
        match place.claim() {
            Ok(claim) if !place.is_stopped() => Ok(Some(Self::enter(workspace, claim, true).await)),
            Ok(_) | Err(ClaimError::Taken) => Ok(None),
            Err(error) => Err(unusable(error)),
        }
    }

    async fn enter(workspace: &Workspace, claim: Claim, is_summoned: bool) -> Self {
        if let Some(killed) = claim.leftover() {
            control::remove_if_dead(&killed.control).await;
        }
        // With no state folder it serves all the same, and only `pillion status --all` misses it.
        let _ = workspace.register();
        Self { place: Rendezvous::of(workspace.root()), claim, is_summoned }
    }

    pub(super) fn publish(&mut self, record: &Record) -> Result<PortFile> {
        if !self.is_summoned {
            self.place.clear_stop();
        }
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

/// Fails if the server that holds `place` stays. One that is starting or ending cannot say yet.
async fn ask_for_room(place: &Rendezvous) -> Result<()> {
    let Ok(Record { pid, port, is_summoned, .. }) = place.read() else { return Ok(()) };
    let gives_way = is_summoned && async { Some(Link::open(place).await.ok()?.gives_way().await) }.await == Some(true);
    if !gives_way && place.read().is_ok_and(|now| now.pid == pid) {
        bail!(
            "a server already runs for {} (process {pid}, port {port}). \
             `pillion status` shows it and `pillion stop` ends it.",
            place.workspace().display()
        );
    }
    Ok(())
}

fn unusable(error: ClaimError) -> anyhow::Error {
    anyhow!(
        "{error}.\n`pillion mcp` serves the same tools with no files in the workspace: \
         `pillion setup CLIENT --standalone --global` points a client at it."
    )
}
