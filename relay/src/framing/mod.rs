//! Cuts a client's bytes into JSON-RPC messages, and words the error for each line that is not one.
//!
//! MCP libraries skip what they cannot parse, which leaves the client waiting. Whatever passes here can be answered
//! by its id. No I/O: the caller pushes bytes and writes the refusals.

mod message;
mod salvage;
#[cfg(test)]
mod tests;

pub use message::{Id, Message, code, error_line, json_line};
use salvage::IdScanner;

/// The longest line, with its line ending.
pub const MAX_LINE: usize = 16 * 1024 * 1024;

/// What became of one line.
#[derive(Debug, PartialEq)]
pub enum Screened {
    /// A well-formed message, to pass on.
    Good(Message),
    /// A JSON-RPC error, with its newline, to send back.
    Refused(Vec<u8>),
}

/// Screens one stream. It holds at most one line of at most [`MAX_LINE`] bytes.
pub struct Screen {
    limit: usize,
    line: Vec<u8>,
    /// Set while the rest of an over-long line is skipped, since its id may come last.
    skipping: Option<IdScanner>,
}

impl Default for Screen {
    fn default() -> Self {
        Self::with_limit(MAX_LINE)
    }
}

impl Screen {
    fn with_limit(limit: usize) -> Self {
        Self { limit, line: Vec::new(), skipping: None }
    }

    /// Takes the next bytes of the stream, and returns the verdict on each line that they complete, bar blank ones.
    pub fn push(&mut self, mut bytes: &[u8]) -> Vec<Screened> {
        let mut verdicts = Vec::new();
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            self.extend(&bytes[..end]);
            verdicts.extend(self.finish());
            bytes = &bytes[end + 1..];
        }
        self.extend(bytes);
        verdicts
    }

    /// Ends the current line. Call it when the stream ends, for a last line that has no newline.
    pub fn finish(&mut self) -> Option<Screened> {
        if let Some(scanner) = self.skipping.take() {
            let reason = format!("The message is over the limit of {} bytes a line. Nothing ran.", self.limit);
            return Some(Screened::Refused(error_line(scanner.id().as_ref(), code::INVALID_REQUEST, &reason)));
        }
        let mut line = std::mem::take(&mut self.line);
        if line.starts_with(BOM) {
            line.drain(..BOM.len());
        }
        line.truncate(line.trim_ascii_end().len());
        if line.is_empty() {
            return None;
        }
        Some(Message::parse(line).map_or_else(Screened::Refused, Screened::Good))
    }

    fn extend(&mut self, bytes: &[u8]) {
        if self.skipping.is_none() && self.line.len() + bytes.len() >= self.limit {
            self.skipping = Some(IdScanner::over(&std::mem::take(&mut self.line)));
        }
        match &mut self.skipping {
            Some(scanner) => scanner.feed(bytes),
            None => self.line.extend_from_slice(bytes),
        }
    }
}

const BOM: &[u8] = "\u{feff}".as_bytes();
