//! Starting a server for a caller that needs one, with no person at hand. It runs in the mode that was kept for the
//! workspace, ends when idle, and gives way to one that a person starts.

use crate::ways::clients::Programs;
use crate::ways::control::Started;
use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use pillion_relay::rendezvous::{Absent, Rendezvous};
use std::time::{Duration, Instant};

/// How long a server gets to start, or the last one to end. Clients give up on a call at 60 s.
const PATIENCE: Duration = Duration::from_secs(30);

/// Returns once the workspace has a server. Of several callers at once, each may start one; all but one give up.
pub async fn summon(workspace: &Workspace) -> Result<()> {
    let (place, began, root) = (Rendezvous::of(workspace.root()), Instant::now(), workspace.root().display());
    let mut started: Option<Started> = None;
    loop {
        ensure!(
            !place.is_stopped(),
            "the person stopped it. They can start it again from their editor, or with:\n  {}",
            Programs::running().command_for(workspace).with("start")
        );
        if !matches!(place.read(), Err(Absent::NotRunning)) {
            return Ok(());
        }
        ensure!(!workspace.holds_home(), "{root} is no project's folder, so none was started there");
        ensure!(began.elapsed() < PATIENCE, "another process holds {} and does not answer", place.folder().display());
        if !place.is_held() {
            match started.as_mut().map(|server| server.child.try_wait()).transpose()? {
                Some(None) => {}
                Some(Some(status)) if !status.success() => return Err(started.expect("it was matched").complaint()),
                // Ours met a server that has ended since.
                Some(Some(_)) | None => started = Some(Started::spawn(workspace, &["--summoned".into()])?),
            }
        }
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}
