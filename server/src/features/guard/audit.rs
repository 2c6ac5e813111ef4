//! The audit log: one JSON line for each attempt to evaluate in a guarded mode.
//!
//! A line holds the outcome, so it can only be appended afterwards. Until then the attempt stands in a locked file of
//! its own beside the log. Such a file that nobody locks was left by a call that never ended, and goes into the log.

use super::Refused;
use super::code::MAX_LENGTH;
use crate::text::{ANSWER_LIMIT, shorten};
use crate::workspace::agents::Agent;
use crate::workspace::folders;
use crate::workspace::json_lines::Writer;
use crate::workspace::mode::Mode;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use tempfile::NamedTempFile;

const UNKNOWN: &str = "The outcome is unknown: Pillion ended, or could not write this log, while the call ran.";

/// A call as its tool tells of it.
pub struct Asked<'a> {
    pub mode: Mode,
    pub agent: &'a Agent,
    pub tool: &'static str,
    pub ns: Option<&'a str>,
    pub code: &'a str,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Outcome {
    Ok { result: String },
    Blocked { reason: String },
    Error { reason: String },
}

#[derive(Serialize, Deserialize)]
struct Line {
    ts: jiff::Timestamp,
    mode: Mode,
    agent: String,
    tool: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    ns: Option<String>,
    code: String,
    #[serde(flatten)]
    outcome: Outcome,
}

pub struct Audit {
    path: PathBuf,
    /// How the names of the attempts' files begin.
    prefix: String,
    log_all: bool,
    /// Whether such a file still waits to go into the log. Nothing runs until it has.
    is_behind: AtomicBool,
}

impl Audit {
    /// Creates the file if need be, and logs what a killed server was running.
    pub fn open(path: &Path, log_all: bool) -> Result<Self> {
        let opening = || {
            probe(path)?;
            let path = dunce::canonicalize(path)?;
            let prefix = format!("{}.running-", path.file_name().unwrap_or_default().display());
            let audit = Self { path, prefix, log_all, is_behind: AtomicBool::new(false) };
            audit.attempt_file()?;
            audit.log_abandoned()?;
            anyhow::Ok(audit)
        };
        opening().with_context(|| format!("cannot write the audit log {}", path.display()))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails unless the attempt is on disk, and the log could take its line now.
    pub fn begin(&self, asked: Asked) -> Result<Attempt<'_>> {
        probe(&self.path).with_context(|| self.path.display().to_string())?;
        if self.is_behind.load(Ordering::Relaxed) {
            self.log_abandoned()?;
        }
        let line = Line {
            ts: jiff::Timestamp::now(),
            mode: asked.mode,
            agent: asked.agent.name().to_owned(),
            tool: asked.tool.to_owned(),
            ns: asked.ns.map(|ns| shorten(ns, 200)),
            code: shorten(asked.code, MAX_LENGTH),
            outcome: Outcome::Error { reason: UNKNOWN.to_owned() },
        };
        let mut file = self.attempt_file()?;
        file.write_all(&serde_json::to_vec(&line)?)?;
        Ok(Attempt { audit: self, line, file: Some(file) })
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn attempt_file(&self) -> io::Result<NamedTempFile> {
        let file = tempfile::Builder::new().prefix(&self.prefix).tempfile_in(self.folder())?;
        file.as_file().lock()?;
        Ok(file)
    }

    fn append(&self, line: &Line) -> Result<()> {
        // Opened anew each time, so that a log which was rotated away is followed by a fresh one.
        Writer::new(self.path.clone(), None).append(line)
    }

    fn log_abandoned(&self) -> Result<()> {
        for entry in fs::read_dir(self.folder())? {
            let (entry, is_ours) = (entry?, |name: &str| name.starts_with(&self.prefix));
            if !is_ours(&entry.file_name().to_string_lossy()) || !entry.file_type().is_ok_and(|kind| kind.is_file()) {
                continue;
            }
            // Another server's call may be running, or may have ended since the listing.
            let Ok(file) = File::open(entry.path()) else { continue };
            if file.try_lock().is_ok()
                && entry.path().exists()
                && let Ok(line) = serde_json::from_reader(io::BufReader::new(&file))
            {
                self.append(&line)?;
                fs::remove_file(entry.path())?;
            }
        }
        self.is_behind.store(false, Ordering::Relaxed);
        Ok(())
    }
}

/// A call under way.
pub struct Attempt<'a> {
    audit: &'a Audit,
    line: Line,
    /// Deleted once the log has the outcome.
    file: Option<NamedTempFile>,
}

impl Attempt<'_> {
    pub fn end(mut self, answer: &Result<String>) -> Result<()> {
        let reason = |error| shorten(&format!("{error:#}"), ANSWER_LIMIT);
        self.line.outcome = match answer {
            Ok(result) => Outcome::Ok { result: shorten(result, ANSWER_LIMIT) },
            Err(error) if error.is::<Refused>() => Outcome::Blocked { reason: reason(error) },
            Err(error) => Outcome::Error { reason: reason(error) },
        };
        if self.audit.log_all || answer.is_err() {
            self.audit.append(&self.line)?;
        }
        self.file = None;
        Ok(())
    }
}

/// After a panic, the server's end or a failed write.
impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        if let Some(mut file) = self.file.take() {
            file.disable_cleanup(true);
            drop(file);
            self.audit.is_behind.store(true, Ordering::Relaxed);
            let _ = self.audit.log_abandoned();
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
