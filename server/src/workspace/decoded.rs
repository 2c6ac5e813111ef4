//! Bytes as the text that Clojure takes them for, and the way back.

use anyhow::{Result, ensure};
use std::io::Read;
use std::ops::{Deref, Range};

const STAND_IN: &str = "\u{fffd}";

/// A BOM and CRLF stay. What is not UTF-8, such as a Latin-1 letter in a comment, reads as U+FFFD.
pub struct Decoded {
    text: String,
    /// Only where they are not the text's own.
    bytes: Option<Vec<u8>>,
}

impl Decoded {
    /// Reads to the end, but stops at `limit` bytes, so that endless input gets a quick refusal.
    pub fn read(source: impl Read, limit: u64, expected_size: u64) -> Result<Self> {
        let mut bytes = Vec::with_capacity(expected_size.min(limit) as usize + 1);
        source.take(limit + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= limit, "it is over the limit of {} MB", limit >> 20);
        let bytes = match String::from_utf8(bytes) {
            Ok(text) => return Ok(Self { text, bytes: None }),
            Err(error) => error.into_bytes(),
        };
        ensure!(!bytes.contains(&0), "it is not UTF-8, but UTF-16 or binary");
        Ok(Self { text: String::from_utf8_lossy(&bytes).into_owned(), bytes: Some(bytes) })
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or(self.text.as_bytes())
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// For text that is sent on or rewritten whole, where a stand-in would be a silent change.
    pub fn into_exact_text(self) -> Result<String> {
        ensure!(self.bytes.is_none(), "it is not UTF-8");
        Ok(self.text)
    }

    /// The bytes of `edited`, which is this text with additions and without the spans `removed`, given in order.
    /// Each stand-in that is left becomes again what it stood for.
    pub fn encode(&self, edited: &str, removed: &[Range<usize>]) -> Result<Vec<u8>> {
        let Some(bytes) = &self.bytes else { return Ok(edited.into()) };
        let originals = bytes.utf8_chunks().flat_map(|chunk| {
            let written_so = chunk.valid().matches(STAND_IN).map(str::as_bytes);
            written_so.chain(Some(chunk.invalid()).filter(|invalid| !invalid.is_empty()))
        });
        let is_kept =
            |at| removed.get(removed.partition_point(|span| span.end <= at)).is_none_or(|span| at < span.start);
        let kept = self.text.match_indices(STAND_IN).zip(originals).filter(|((at, _), _)| is_kept(*at));
        let kept = Vec::from_iter(kept.map(|(_, original)| original));
        ensure!(
            edited.matches(STAND_IN).count() == kept.len(),
            "the file has bytes that are not UTF-8, which are shown as {STAND_IN}, and that mark cannot be written in \
             their place. Write the character that is meant, or target a smaller form."
        );
        let pieces = edited.split(STAND_IN).zip(kept.into_iter().chain([&[][..]]));
        Ok(Vec::from_iter(pieces.flat_map(|(piece, original)| [piece.as_bytes(), original])).concat())
    }
}

impl Deref for Decoded {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use proptest::{array::uniform3, collection::vec, sample::select};

    /// They make Latin-1 letters, whole and broken UTF-8 sequences, and a U+FFFD that is written so.
    const PIECES: &[&[u8]] = &[b"a", b"\xe9", b"\xe8", b"\xc3", b"\xa9", b"\xe2\x82", b"\xef\xbf\xbd"];

    fn decoded(bytes: &[u8]) -> Decoded {
        Decoded::read(bytes, 1 << 20, 0).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_an_edit_leaves_keeps_its_bytes(parts in uniform3(vec(select(PIECES), 0..6))) {
            let [before, target, after] = parts.map(|part| part.concat());
            let old = decoded(&[&before[..], b"(", &target, b")", &after].concat());
            let span = old.find('(').unwrap()..old.find(')').unwrap() + 1;
            let edited = [&old[..span.start], "caf\u{e9}", &old[span.end..]].concat();
            assert_eq!(old.encode(&edited, &[span]).unwrap(), [&before[..], "caf\u{e9}".as_bytes(), &after].concat());
        }
    }
}
