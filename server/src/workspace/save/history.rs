//! The latest batches of edits, each file whole before and after, so that the person can see one and undo it.
//!
//! A batch is one owner-only file in the workspace's state folder: a JSON line, then the bytes that the line counts.

use super::{Change, Old};
use crate::workspace::{Workspace, folders, unsaved};
use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

const KEPT_BATCHES: usize = 100;
const KEPT_BYTES: u64 = 64 << 20;
/// Clearing old batches away takes longer than keeping a new one.
const PRUNE_EVERY: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub time: jiff::Timestamp,
    /// Who made it.
    pub agent: String,
    pub files: Vec<Touched>,
}

#[derive(Serialize, Deserialize)]
pub struct Touched {
    /// From the workspace's root.
    pub path: String,
    /// The file's length. Nothing where there was no file.
    before: Option<usize>,
    after: Option<usize>,
}

/// One file of a batch. Nothing where there was no file.
pub struct Versions {
    pub path: String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

fn folder(workspace: &Workspace) -> Result<PathBuf> {
    Ok(workspace.state_path()?.join("batches"))
}

/// Keeps a batch that has been saved. That it cannot be kept is no reason to fail it.
pub fn keep(workspace: &Workspace, agent: &str, changes: &[Change]) {
    static KEPT: AtomicUsize = AtomicUsize::new(0);
    if changes.is_empty() {
        return;
    }
    if let Err(error) = write(workspace, agent, changes) {
        log::warn!("this batch of edits cannot be undone: {error:#}");
    }
    if KEPT.fetch_add(1, Ordering::Relaxed).is_multiple_of(PRUNE_EVERY) {
        prune(workspace);
    }
}

fn write(workspace: &Workspace, agent: &str, changes: &[Change]) -> Result<()> {
    let (mut files, mut texts) = (Vec::new(), Vec::new());
    for change in changes {
        let (before, after) = match change.old {
            Old::Bytes(old) => (Some(old), Some(change.new)),
            Old::Removed(old) => (Some(old), None),
            Old::Missing | Old::MissingLike(_) | Old::MissingPrivate => (None, Some(change.new)),
        };
        let path = workspace.display(change.path);
        files.push(Touched { path, before: before.map(<[u8]>::len), after: after.map(<[u8]>::len) });
        texts.extend(before.into_iter().chain(after));
    }
    let (batch, folder) = (Batch { time: jiff::Timestamp::now(), agent: agent.to_owned(), files }, folder(workspace)?);
    folders::create_private(&folder)?;
    let name = batch.time.as_microsecond().to_string();
    let mut file = folders::private_file().write(true).create_new(true).open(folder.join(name))?;
    file.write_all((serde_json::to_string(&batch)? + "\n").as_bytes())?;
    Ok(texts.iter().try_for_each(|text| file.write_all(text))?)
}

/// Each batch's number and file, the newest first.
fn numbered(workspace: &Workspace) -> Vec<(u64, PathBuf)> {
    let entries = folder(workspace).into_iter().flat_map(fs::read_dir).flatten().flatten();
    let number = |entry: fs::DirEntry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path()));
    let mut numbered = Vec::from_iter(entries.filter_map(number));
    numbered.sort_by(|a, b| b.cmp(a));
    numbered
}

fn prune(workspace: &Workspace) {
    let mut newer_bytes = 0;
    for (newer, (_, file)) in numbered(workspace).into_iter().enumerate() {
        if newer >= KEPT_BATCHES || newer_bytes >= KEPT_BYTES {
            let _ = fs::remove_file(file);
        } else {
            newer_bytes += file.metadata().map_or(0, |file| file.len());
        }
    }
}

fn open(workspace: &Workspace, number: u64) -> Result<(Batch, impl Read + use<>)> {
    let file = File::open(folder(workspace)?.join(number.to_string())).context("That batch is no longer kept")?;
    let (mut file, mut line) = (BufReader::new(file), String::new());
    file.read_line(&mut line)?;
    Ok((serde_json::from_str(&line).context("That batch was not kept whole")?, file))
}

/// The batches with their numbers, the newest first.
pub fn list(workspace: &Workspace) -> Vec<(u64, Batch)> {
    let numbers = numbered(workspace).into_iter().map(|(number, _)| number).take(KEPT_BATCHES);
    numbers.filter_map(|number| Some((number, open(workspace, number).ok()?.0))).collect()
}

pub fn read(workspace: &Workspace, number: u64) -> Result<(Batch, Vec<Versions>)> {
    let (batch, mut file) = open(workspace, number)?;
    let mut next = |length: usize| {
        let mut bytes = Vec::new();
        file.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        ensure!(bytes.len() == length, "That batch was not kept whole.");
        Ok(bytes)
    };
    let mut versions = Vec::new();
    for Touched { path, before, after } in &batch.files {
        let (before, after) = (before.map(&mut next).transpose()?, after.map(&mut next).transpose()?);
        versions.push(Versions { path: path.clone(), before, after });
    }
    Ok((batch, versions))
}

/// Puts every file of a batch back, or none. That is a batch of `person`'s, so it can be undone in turn.
pub fn undo(workspace: &Workspace, number: u64, person: &str) -> Result<Batch> {
    let (batch, versions) = read(workspace, number)?;
    let paths = Vec::from_iter(versions.iter().map(|file| workspace.root().join(&file.path)));
    let mut changes = Vec::new();
    for (index, (Versions { path: label, before, after }, path)) in versions.iter().zip(&paths).enumerate() {
        let is_as_left = workspace.resolve(path).is_ok_and(|real| real == *path) && fs::read(path).ok() == *after;
        ensure!(is_as_left, "Nothing was undone, because {label} has changed since.");
        ensure!(!unsaved::is_listed(path), "Nothing was undone, because {label} has unsaved changes.");
        // A file is removed only when it moves, and its new place comes just before it.
        let moved_to = index.checked_sub(1).filter(|&other| versions[other].before.is_none());
        let old = match (before, after) {
            (Some(_), Some(after)) => Old::Bytes(after),
            (None, Some(after)) => Old::Removed(after),
            (_, None) => moved_to.map_or(Old::Missing, |other| Old::MissingLike(&paths[other])),
        };
        changes.push(Change { path, label, old, new: before.as_deref().unwrap_or_default() });
    }
    changes.reverse();
    super::all(&changes).map_err(|failure| anyhow!(failure.message))?;
    keep(workspace, person, &changes);
    Ok(batch)
}
