//! Reading the journal as it grows. That needs no server, goes on across restarts, and shows `pillion mcp` too.

use super::Entry;
use crate::workspace::{Workspace, json_lines};
use anyhow::Result;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::PathBuf;

pub struct Follower {
    path: PathBuf,
    file: Option<File>,
    unread: Vec<u8>,
}

impl Follower {
    /// From the oldest entry that is kept.
    pub fn new(workspace: &Workspace) -> Result<Self> {
        let path = super::path(workspace)?;
        let unread = std::fs::read(json_lines::previous(&path)).unwrap_or_default();
        Ok(Self { file: File::open(&path).ok(), path, unread })
    }

    /// The `last` of the entries that it has not yet passed, oldest first, each with its line.
    pub fn read(&mut self, last: usize) -> Result<Vec<(String, Entry)>> {
        let position = self.file.as_mut().map(File::stream_position).transpose()?;
        let is_replaced = !self.path.metadata().is_ok_and(|now| position.is_some_and(|read| read <= now.len()));
        self.file.as_mut().map(|file| file.read_to_end(&mut self.unread)).transpose()?;
        if is_replaced {
            self.file = File::open(&self.path).ok();
        }
        let whole = memchr::memrchr(b'\n', &self.unread).map_or(0, |end| end + 1);
        let entry = |line| Some((String::from_utf8_lossy(line).into_owned(), serde_json::from_slice(line).ok()?));
        let mut entries =
            Vec::from_iter(self.unread[..whole].rsplit(|&byte| byte == b'\n').filter_map(entry).take(last));
        self.unread = self.unread.split_off(whole);
        entries.reverse();
        Ok(entries)
    }
}
