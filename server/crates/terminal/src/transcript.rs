//! Turns the bytes that a program wrote to its terminal into the lines that a person would have seen.

use anstyle_parse::{Params, Parser, Perform};

/// A longer line is handed on in pieces, so that one without end takes no more memory.
const PIECE: usize = 4096;

#[derive(Default)]
pub(crate) struct Transcript {
    parser: Parser,
    line: Line,
}

#[derive(Default)]
struct Line {
    cells: Vec<char>,
    column: usize,
    finished: String,
}

impl Transcript {
    /// Gives the lines that these bytes finish, each with its newline. A piece of a long line has none.
    pub fn feed(&mut self, bytes: &[u8]) -> String {
        for &byte in bytes {
            self.parser.advance(&mut self.line, byte);
        }
        std::mem::take(&mut self.line.finished)
    }

    /// The line that the cursor is on.
    pub fn unfinished(&self) -> String {
        self.line.cells.iter().collect()
    }
}

impl Line {
    fn finish(&mut self) {
        self.finished.extend(self.cells.drain(..));
        self.column = 0;
    }
}

impl Perform for Line {
    fn print(&mut self, character: char) {
        if self.column >= PIECE {
            self.finish();
        }
        if self.cells.len() <= self.column {
            self.cells.resize(self.column + 1, ' ');
        }
        self.cells[self.column] = character;
        self.column += 1;
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\n' => {
                self.finish();
                self.finished.push('\n');
            }
            b'\r' => self.column = 0,
            b'\x08' => self.column = self.column.saturating_sub(1),
            b'\t' => self.print('\t'),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], _ignore: bool, action: u8) {
        let count = params.iter().flatten().next().map_or(0, |&count| usize::from(count));
        match action {
            _ if !intermediates.is_empty() => {}
            b'C' => self.column = (self.column + count.max(1)).min(PIECE),
            b'D' => self.column = self.column.saturating_sub(count.max(1)),
            b'G' => self.column = count.saturating_sub(1).min(PIECE),
            b'K' | b'J' if count == 0 => self.cells.truncate(self.column),
            b'K' if count == 2 => self.cells.clear(),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_what_a_terminal_would_however_the_bytes_are_split() {
        let bytes = "\x1b[31mrød\x1b[0m\r\n10%\r100%\r\nabc\x08\x08\x1b[K\t日本\x1b]0;title\x07\r\n>>> ".as_bytes();
        for size in 1..bytes.len() {
            let mut transcript = Transcript::default();
            let text: String = bytes.chunks(size).map(|chunk| transcript.feed(chunk)).collect();
            assert_eq!((text.as_str(), transcript.unfinished().as_str()), ("rød\n100%\na\t日本\n", ">>> "));
        }
    }

    #[test]
    fn a_long_line_loses_nothing() {
        let line = "x".repeat(3 * PIECE);
        assert_eq!(Transcript::default().feed(format!("{line}\r\n").as_bytes()), line + "\n");
    }
}
