//! What an evaluation printed, returned and threw, in order and in bounded memory.

use crate::text::{head, tail};
use std::fmt::Write;

/// The size of a rendered transcript, which leaves an answer room for its notes.
const BUDGET: usize = 15_000;
/// What output may take even when values could fill the answer.
const OUTPUT_FLOOR: usize = 3_000;
/// How many parts are kept of the start, and as many of the end.
const PARTS_KEPT: usize = 60;

/// The start and the end of a text of any length.
pub struct Clipped {
    start: String,
    end: String,
    total: usize,
    half: usize,
}

impl Clipped {
    pub fn new(limit: usize) -> Self {
        Self { start: String::new(), end: String::new(), total: 0, half: limit / 2 }
    }

    pub fn push(&mut self, text: &str) {
        self.total += text.len();
        let first = if self.end.is_empty() { head(text, self.half - self.start.len()) } else { "" };
        self.start += first;
        self.end += tail(&text[first.len()..], 2 * self.half);
        if self.end.len() > 2 * self.half {
            self.end = tail(&self.end, self.half).to_owned();
        }
    }

    pub fn size(&self) -> usize {
        self.total.min(2 * self.half)
    }

    /// All of it, or its start and end around a mark, cut at line ends where those are near.
    pub fn show(&self, limit: usize) -> String {
        let (kept, limit) = (format!("{}{}", self.start, self.end), limit.min(2 * self.half));
        if self.total <= limit {
            return kept;
        }
        let half = limit.saturating_sub(40) / 2;
        let (start, end) = (head(&kept, half), tail(&kept, half));
        let start = start.rfind('\n').filter(|at| *at > half / 2).map_or(start, |at| &start[..at]);
        let end = end.find('\n').filter(|at| *at < half / 2).map_or(end, |at| &end[at + 1..]);
        format!("{start}\n[cut: {} bytes]\n{end}", self.total - start.len() - end.len())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Stdout,
    Stderr,
    Value,
    Error,
}

impl Kind {
    fn is_output(self) -> bool {
        matches!(self, Self::Stdout | Self::Stderr)
    }
}

#[derive(Default)]
pub struct Transcript {
    parts: Vec<(Kind, Clipped)>,
    dropped: usize,
}

impl Transcript {
    pub fn push(&mut self, kind: Kind, text: &str) {
        if !kind.is_output() || self.parts.last().is_none_or(|(last, _)| *last != kind) {
            if self.parts.len() == 2 * PARTS_KEPT {
                self.parts.remove(PARTS_KEPT);
                self.dropped += 1;
            }
            self.parts.push((kind, Clipped::new(BUDGET)));
        }
        if let Some((_, part)) = self.parts.last_mut() {
            part.push(text);
        }
    }

    /// Drops output that the failure about to be added repeats.
    pub fn retract(&mut self, kind: Kind) {
        self.parts.pop_if(|(last, _)| *last == kind);
    }

    pub fn size(&self, kind: Kind) -> usize {
        self.parts.iter().filter(|(other, _)| *other == kind).map(|(_, part)| part.size()).sum()
    }

    /// The last part of this kind, in at most `limit` bytes.
    pub fn last(&self, kind: Kind, limit: usize) -> Option<String> {
        self.parts.iter().rfind(|(other, _)| *other == kind).map(|(_, part)| part.show(limit))
    }

    /// What was printed, on either stream.
    pub fn output(&self) -> String {
        let printed = Vec::from_iter(self.parts.iter().filter(|(kind, _)| kind.is_output()).map(|(_, part)| part));
        let share = share(printed.iter().map(|part| part.size()), BUDGET);
        printed.iter().map(|part| part.show(share)).collect()
    }

    pub fn render(&self) -> String {
        self.render_within(BUDGET)
    }

    /// Each part on its own lines, ending in a newline unless there are none.
    pub fn render_within(&self, budget: usize) -> String {
        let budget = budget.saturating_sub(10 * self.parts.len());
        let sizes =
            |output| self.parts.iter().filter(move |(kind, _)| kind.is_output() == output).map(|(_, part)| part.size());
        let for_output = sizes(true).sum::<usize>().min(budget.saturating_sub(sizes(false).sum()).max(OUTPUT_FLOOR));
        let output_share = share(sizes(true), for_output.min(budget));
        let value_share = share(sizes(false), budget.saturating_sub(for_output));
        let (mut text, mut output_cut) = (String::new(), false);
        for (index, (kind, part)) in self.parts.iter().enumerate() {
            if index == PARTS_KEPT && self.dropped > 0 {
                let _ = writeln!(text, "[cut: {} values and runs of output]", self.dropped);
            }
            let (label, share) = match kind {
                Kind::Stdout => ("stdout:\n", output_share),
                Kind::Stderr => ("stderr:\n", output_share),
                Kind::Value => ("=> ", value_share),
                Kind::Error => ("error: ", value_share),
            };
            output_cut |= kind.is_output() && part.total > share.min(BUDGET);
            let shown = part.show(share);
            let _ = writeln!(text, "{label}{}", shown.strip_suffix('\n').unwrap_or(&shown));
        }
        if output_cut {
            text += "note: output was cut. To see all of it, print less or spit it to a file.\n";
        }
        text
    }
}

/// The most that any part may take so that all fit in `budget`: small parts leave their room to large ones.
fn share(sizes: impl Iterator<Item = usize>, mut budget: usize) -> usize {
    let mut sizes = Vec::from_iter(sizes);
    sizes.sort_unstable();
    for (done, size) in sizes.iter().enumerate() {
        let fair = budget / (sizes.len() - done);
        if *size > fair {
            return fair;
        }
        budget -= size;
    }
    usize::MAX
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_keeps_its_ends_and_the_value() {
        let mut transcript = Transcript::default();
        (0..100_000).for_each(|line| transcript.push(Kind::Stdout, &format!("é {line}\n")));
        transcript.push(Kind::Value, ":done");
        let text = transcript.render();
        assert!(text.starts_with("stdout:\né 0\né 1\n") && text.contains("é 99999\n=> :done\n"), "{text}");
        assert!(text.len() <= BUDGET + 100);
    }

    #[test]
    fn alternating_streams_stay_bounded() {
        let mut transcript = Transcript::default();
        for _ in 0..10_000 {
            transcript.push(Kind::Stdout, &"o".repeat(900));
            transcript.push(Kind::Stderr, &"e".repeat(900));
        }
        transcript.push(Kind::Error, "the end");
        let text = transcript.render();
        assert!(text.len() <= BUDGET + 200 && text.contains("error: the end\n"), "{}", text.len());
    }
}
