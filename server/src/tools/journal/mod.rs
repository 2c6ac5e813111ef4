//! The record of every call: one JSON line each, owner-only, in the user's state folder.

mod follower;
mod under_way;
mod words;

pub use follower::Follower;
pub use under_way::Running;
pub use words::{clock, printable};

use crate::text::shorten;
use crate::workspace::Workspace;
use crate::workspace::json_lines::{Writer, previous};
use crate::workspace::mode::Mode;
use anyhow::Result;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::broadcast;

/// The size at which the journal becomes the previous one, replacing the one before.
const ROTATE_AT: u64 = 8 * 1024 * 1024;
/// The most that is kept of each string in a call's input.
const INPUT_LIMIT: usize = 64 * 1024;
/// The agent and the tool of an entry for what the person did. No tool can have this name.
const PERSON: &str = "the person";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Ok,
    Error,
    Refused,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub time: jiff::Timestamp,
    pub agent: String,
    pub mode: Mode,
    pub tool: String,
    pub input: Value,
    pub outcome: Outcome,
    pub answer: String,
    pub ms: u64,
}

impl Entry {
    pub(super) fn new(
        agent: &str,
        mode: Mode,
        tool: &str,
        mut input: Value,
        outcome: Outcome,
        answer: &str,
        took: Duration,
    ) -> Self {
        clip(&mut input);
        let (agent, tool, answer) = (agent.to_owned(), shorten(tool, 80), answer.to_owned());
        Self { time: jiff::Timestamp::now(), agent, mode, tool, input, outcome, answer, ms: took.as_millis() as u64 }
    }
}

fn clip(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > INPUT_LIMIT => *text = shorten(text, INPUT_LIMIT),
        Value::Array(items) => items.iter_mut().for_each(clip),
        Value::Object(fields) => fields.values_mut().for_each(clip),
        _ => {}
    }
}

pub fn path(workspace: &Workspace) -> Result<PathBuf> {
    Ok(workspace.state_folder()?.join("journal.jsonl"))
}

/// The entries on disk, oldest first. A line torn by a full disk or a crash is passed over.
pub fn read(workspace: &Workspace) -> Result<impl Iterator<Item = Entry> + use<>> {
    let path = path(workspace)?;
    let files = [previous(&path), path].into_iter().filter_map(|path| File::open(path).ok());
    let lines = files.flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
    Ok(lines.filter_map(|line| serde_json::from_slice(&line).ok()))
}

pub struct Journal {
    pub under_way: under_way::UnderWay,
    workspace: Workspace,
    writer: Mutex<Option<Writer>>,
    complaint: std::sync::Once,
    live: broadcast::Sender<Arc<Entry>>,
}

impl Journal {
    pub fn new(workspace: &Workspace) -> Self {
        let (workspace, complaint) = (workspace.clone(), std::sync::Once::new());
        let (under_way, writer) = Default::default();
        Self { under_way, workspace, writer, complaint, live: broadcast::Sender::new(256) }
    }

    /// The entries of this process from now on.
    pub fn subscribe(&self) -> broadcast::Receiver<Arc<Entry>> {
        self.live.subscribe()
    }

    /// A killed batch left no entry of its own, so what became of it gets one.
    pub fn record_recovery(&self, mode: Mode, words: &str) {
        self.record(Entry::new("pillion", mode, "edit_forms", json!({}), Outcome::Ok, words, Duration::ZERO));
    }

    /// What the person did, such as to change the mode. It is no call, so it is not among those of [`Self::subscribe`].
    pub fn record_choice(&self, mode: Mode, words: &str) {
        self.write(&Entry::new(PERSON, mode, PERSON, json!({}), Outcome::Ok, words, Duration::ZERO));
    }

    pub(super) fn record(&self, entry: Entry) {
        self.write(&entry);
        let _ = self.live.send(Arc::new(entry));
    }

    fn write(&self, entry: &Entry) {
        if let Err(error) = self.append(entry) {
            self.complaint.call_once(|| log::warn!("the journal is incomplete: {error:#}"));
        }
    }

    fn append(&self, entry: &Entry) -> Result<()> {
        let mut slot = self.writer.lock();
        let mut writer = match slot.take() {
            Some(writer) => writer,
            None => Writer::new(path(&self.workspace)?, Some(ROTATE_AT)),
        };
        writer.append(entry)?;
        *slot = Some(writer);
        Ok(())
    }
}
