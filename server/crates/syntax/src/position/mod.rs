//! Byte offsets to lines and columns, and back.
//!
//! Both count from 1, and columns count characters. LF, CRLF and a lone CR each end a line, as they do for Clojure's
//! reader. A byte order mark takes up no column.

use std::fmt;
use std::ops::Range;

/// A place in a text, as a person counts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    /// The position of one byte offset. For many, use [`Lines`].
    pub fn of(text: &str, offset: usize) -> Position {
        Positions::new(text).at(offset)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// The length in bytes of the text's byte order mark, or 0.
pub fn bom_len(text: &str) -> usize {
    if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 }
}

/// The offsets at which a line starts because of a line end inside `range`.
fn line_starts(text: &str, range: Range<usize>) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\n', b'\r', &bytes[range.clone()])
        .map(move |found| range.start + found + 1)
        .filter(|&next| bytes[next - 1] == b'\n' || bytes.get(next) != Some(&b'\n'))
}

/// Finds positions by reading on from the last one, so rising offsets cost one pass in all, even on one huge line.
#[derive(Clone, Debug)]
pub struct Positions<'a> {
    text: &'a str,
    offset: usize,
    position: Position,
}

impl<'a> Positions<'a> {
    pub fn new(text: &'a str) -> Self {
        Positions { text, offset: bom_len(text), position: Position { line: 1, column: 1 } }
    }

    /// An offset past the end counts as the end, and one inside a character as that character's.
    pub fn at(&mut self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset).max(bom_len(self.text));
        if offset < self.offset {
            *self = Positions::new(self.text);
        }
        // Counting LFs in bulk is several times faster than visiting each, and right when no CR is among them.
        let passed = &self.text.as_bytes()[self.offset..offset];
        if let Some(last) = memchr::memrchr(b'\n', passed).filter(|_| memchr::memchr(b'\r', passed).is_none()) {
            self.offset += last + 1;
            self.position =
                Position { line: self.position.line + memchr::memchr_iter(b'\n', passed).count(), column: 1 };
        }
        for start in line_starts(self.text, self.offset..offset) {
            self.offset = start;
            self.position = Position { line: self.position.line + 1, column: 1 };
        }
        self.position.column += self.text[self.offset..offset].chars().count();
        self.offset = offset;
        self.position
    }
}

/// A table of a text's lines, for look-ups in any order.
#[derive(Clone, Debug)]
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<u32>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let starts = std::iter::once(bom_len(text)).chain(line_starts(text, 0..text.len()));
        Lines { text, starts: starts.map_while(|start| u32::try_from(start).ok()).collect() }
    }

    /// How many lines there are. Text that ends with a line end has an empty last line.
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// The line that holds `offset`.
    pub fn line(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start as usize <= offset).max(1)
    }

    /// An offset past the end counts as the end, and one inside a character as that character's.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset).max(self.starts[0] as usize);
        let line = self.line(offset);
        Position { line, column: self.text[self.starts[line - 1] as usize..offset].chars().count() + 1 }
    }

    /// The bytes of a line, without its line end.
    pub fn range(&self, line: usize) -> Option<Range<usize>> {
        let start = *self.starts.get(line.checked_sub(1)?)? as usize;
        let next = self.starts.get(line).map_or(self.text.len(), |&next| next as usize);
        Some(start..start + self.text[start..next].trim_end_matches(['\r', '\n']).len())
    }

    /// The text of a line, without its line end.
    pub fn text(&self, line: usize) -> Option<&'a str> {
        self.range(line).map(|range| &self.text[range])
    }

    /// The byte offset of a position, which may be just past its line's last character.
    pub fn offset(&self, position: Position) -> Option<usize> {
        let range = self.range(position.line)?;
        let offsets = self.text[range.clone()].char_indices().map(|(at, _)| range.start + at);
        offsets.chain([range.end]).nth(position.column.checked_sub(1)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "\u{feff}aé\r\nb\rc\n\n\td";

    #[test]
    fn every_line_end_counts_once_and_columns_count_characters() {
        let lines = Lines::new(TEXT);
        for (character, line, column) in [('a', 1, 1), ('é', 1, 2), ('\r', 1, 3), ('b', 2, 1), ('c', 3, 1), ('d', 5, 2)]
        {
            let offset = TEXT.find(character).unwrap();
            assert_eq!(lines.position(offset), Position { line, column });
            assert_eq!(lines.offset(Position { line, column }), Some(offset));
        }
        assert_eq!((lines.count(), lines.text(1), lines.text(4), lines.text(6)), (5, Some("aé"), Some(""), None));
        assert_eq!(lines.offset(Position { line: 2, column: 3 }), None);
    }

    #[test]
    fn reading_on_agrees_with_the_table_at_any_offset() {
        let (lines, mut positions) = (Lines::new(TEXT), Positions::new(TEXT));
        for offset in (0..TEXT.len() + 2).chain([4, 0]) {
            assert_eq!(positions.at(offset), lines.position(offset), "at {offset}");
        }
    }
}
