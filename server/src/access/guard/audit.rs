//! The audit log: one JSON line for each attempt to evaluate in a guarded mode.

use crate::access::Mode;
use crate::access::journal::Writer;
use crate::text::{ANSWER_LIMIT, shorten};
use crate::workspace::folders;
use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde::Serialize;
use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Outcome {
    Ok { result: String },
    Blocked { reason: String },
    Error { reason: String },
}

#[derive(Serialize)]
pub struct Attempt {
    pub ts: jiff::Timestamp,
    pub mode: Mode,
    pub agent: String,
    pub tool: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ns: Option<String>,
    pub code: String,
}

#[derive(Serialize)]
struct Line {
    #[serde(flatten)]
    attempt: Attempt,
    #[serde(flatten)]
    outcome: Outcome,
}

pub struct Audit {
    path: PathBuf,
    log_all: bool,
    /// Lines that the log would not take. Nothing runs until they are written, so they cannot pile up.
    unwritten: Mutex<VecDeque<Line>>,
}

impl Audit {
    /// Creates the file if need be.
    pub fn open(path: &Path, log_all: bool) -> Result<Self> {
        let real = probe(path).and_then(|()| dunce::canonicalize(path));
        let path = real.with_context(|| format!("cannot write the audit log {}", path.display()))?;
        Ok(Self { path, log_all, unwritten: Mutex::default() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether a line could be written now. A line holds the outcome, so it can only be written afterwards.
    pub fn ready(&self) -> Result<()> {
        probe(&self.path).with_context(|| format!("cannot write {}", self.path.display()))?;
        self.flush()
    }

    pub fn record(&self, attempt: Attempt, mut outcome: Outcome) -> Result<()> {
        if !self.log_all && matches!(outcome, Outcome::Ok { .. }) {
            return Ok(());
        }
        let (Outcome::Ok { result: text } | Outcome::Blocked { reason: text } | Outcome::Error { reason: text }) =
            &mut outcome;
        *text = shorten(text, ANSWER_LIMIT);
        self.unwritten.lock().push_back(Line { attempt, outcome });
        self.flush()
    }

    fn flush(&self) -> Result<()> {
        // Opened anew each time, so that a log which was rotated away is followed by a fresh one.
        let mut writer = Writer::new(self.path.clone(), None);
        let mut unwritten = self.unwritten.lock();
        while let Some(line) = unwritten.front() {
            writer.append(line)?;
            unwritten.pop_front();
        }
        Ok(())
    }
}

fn probe(path: &Path) -> io::Result<()> {
    let file = folders::private_file().read(true).append(true).open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    #[cfg(unix)]
    {
        /// More than the longest line.
        const ROOM: u64 = 1024 * 1024;
        let disk = rustix::fs::fstatvfs(&file)?;
        // Some network file systems report no size at all.
        if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < ROOM {
            return Err(io::ErrorKind::StorageFull.into());
        }
    }
    Ok(())
}
