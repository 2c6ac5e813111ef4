//! The audit log: one JSON line for each attempt to evaluate in a guarded mode.

use super::Refused;
use super::code::MAX_LENGTH;
use crate::access::Mode;
use crate::access::journal::Writer;
use crate::agents::Agent;
use crate::text::{ANSWER_LIMIT, shorten};
use crate::workspace::folders;
use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde::Serialize;
use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};

/// A call as its tool tells of it.
pub struct Asked<'a> {
    pub mode: Mode,
    pub agent: &'a Agent,
    pub tool: &'static str,
    pub ns: Option<&'a str>,
    pub code: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Outcome {
    Ok { result: String },
    Blocked { reason: String },
    Error { reason: String },
}

#[derive(Serialize)]
struct Line {
    ts: jiff::Timestamp,
    mode: Mode,
    agent: String,
    tool: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    ns: Option<String>,
    code: String,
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

    /// Fails unless a line could be written now. The line holds the outcome, so it is written only afterwards.
    pub fn begin(&self, asked: Asked) -> Result<Attempt<'_>> {
        probe(&self.path).with_context(|| self.path.display().to_string())?;
        self.flush()?;
        let line = Line {
            ts: jiff::Timestamp::now(),
            mode: asked.mode,
            agent: asked.agent.name().to_owned(),
            tool: asked.tool,
            ns: asked.ns.map(|ns| shorten(ns, 200)),
            code: shorten(asked.code, MAX_LENGTH),
            outcome: Outcome::Error { reason: "Pillion gave up the call before its outcome was known".to_owned() },
        };
        Ok(Attempt { audit: self, line: Some(line) })
    }

    fn record(&self, line: Line) -> Result<()> {
        if self.log_all || !matches!(line.outcome, Outcome::Ok { .. }) {
            self.unwritten.lock().push_back(line);
        }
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

/// A call under way. It is logged even when it is dropped, as by a panic or the server's end.
pub struct Attempt<'a> {
    audit: &'a Audit,
    line: Option<Line>,
}

impl Attempt<'_> {
    pub fn end(mut self, answer: &Result<String>) -> Result<()> {
        let reason = |error| shorten(&format!("{error:#}"), ANSWER_LIMIT);
        let outcome = match answer {
            Ok(result) => Outcome::Ok { result: shorten(result, ANSWER_LIMIT) },
            Err(error) if error.is::<Refused>() => Outcome::Blocked { reason: reason(error) },
            Err(error) => Outcome::Error { reason: reason(error) },
        };
        self.line.take().map_or(Ok(()), |line| self.audit.record(Line { outcome, ..line }))
    }
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        if let Some(line) = self.line.take() {
            let _ = self.audit.record(line);
        }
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
