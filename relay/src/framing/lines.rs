//! Cuts a stream into lines of bounded length.

use super::Id;
use super::salvage::IdScanner;

/// The longest line, with its line ending.
pub const MAX_LINE: usize = 16 * 1024 * 1024;

const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, thiserror::Error)]
#[error("The message is over the limit of {} MiB a line. Nothing ran.", MAX_LINE >> 20)]
pub struct TooLong {
    /// Of the request that the line held.
    pub id: Option<Id>,
}

/// Holds at most one line, of at most [`MAX_LINE`] bytes.
pub struct Lines {
    limit: usize,
    line: Vec<u8>,
    /// Set while the rest of an over-long line is skipped, since its id may come last.
    skipping: Option<IdScanner>,
}

impl Default for Lines {
    fn default() -> Self {
        Self::with_limit(MAX_LINE)
    }
}

impl Lines {
    pub(super) fn with_limit(limit: usize) -> Self {
        Self { limit, line: Vec::new(), skipping: None }
    }

    /// The lines that `bytes` complete, each without a BOM or trailing blanks. Blank lines are left out.
    pub fn push(&mut self, mut bytes: &[u8]) -> Vec<Result<Vec<u8>, TooLong>> {
        let mut lines = Vec::new();
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            self.extend(&bytes[..end]);
            lines.extend(self.finish());
            bytes = &bytes[end + 1..];
        }
        self.extend(bytes);
        lines
    }

    /// Ends the current line.
    pub fn finish(&mut self) -> Option<Result<Vec<u8>, TooLong>> {
        if let Some(scanner) = self.skipping.take() {
            return Some(Err(TooLong { id: scanner.id() }));
        }
        let mut line = std::mem::take(&mut self.line);
        if line.starts_with(BOM) {
            line.drain(..BOM.len());
        }
        line.truncate(line.trim_ascii_end().len());
        (!line.is_empty()).then_some(Ok(line))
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
