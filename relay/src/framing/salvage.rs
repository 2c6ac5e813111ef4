//! Finds the id of a request that cannot be parsed, in constant memory, so that its error reaches the right caller.

use super::Id;

/// A longer member of the outermost object is not an id.
const MAX_MEMBER: usize = 256;

/// The id of the request on `line`, however broken the rest of it is.
pub fn request_id(line: &[u8]) -> Option<Id> {
    IdScanner::over(line).id()
}

#[derive(Default)]
pub(super) struct IdScanner {
    depth: usize,
    place: Place,
    /// The start of the current member of the outermost object, without blanks.
    member: Vec<u8>,
    id: Option<Id>,
    is_response: bool,
}

#[derive(Default, Clone, Copy)]
enum Place {
    #[default]
    Outside,
    InString,
    AfterBackslash,
}

impl IdScanner {
    pub(super) fn over(bytes: &[u8]) -> Self {
        let mut scanner = Self::default();
        scanner.feed(bytes);
        scanner
    }

    pub(super) fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match (self.place, byte) {
                (Place::AfterBackslash, _) | (Place::Outside, b'"') => self.place = Place::InString,
                (Place::InString, b'\\') => self.place = Place::AfterBackslash,
                (Place::InString, b'"') => self.place = Place::Outside,
                (Place::Outside, b' ' | b'\t' | b'\r') => continue,
                (Place::Outside, b'{' | b'[') => {
                    self.depth += 1;
                    continue;
                }
                (Place::Outside, b',' | b'}' | b']') => {
                    if self.depth == 1 {
                        self.end_member();
                    }
                    if byte != b',' {
                        self.depth = self.depth.saturating_sub(1);
                    }
                    continue;
                }
                _ => {}
            }
            if self.depth == 1 && self.member.len() < MAX_MEMBER {
                self.member.push(byte);
            }
        }
    }

    fn end_member(&mut self) {
        if let Some(value) = self.member.strip_prefix(br#""id":"#) {
            self.id = serde_json::from_slice(value).ok();
        }
        self.is_response |= self.member.starts_with(br#""result":"#) || self.member.starts_with(br#""error":"#);
        self.member.clear();
    }

    /// A response has none: its id is the other side's, and an error under it would fail an unrelated request.
    pub(super) fn id(self) -> Option<Id> {
        self.id.filter(|_| !self.is_response)
    }
}
