//! Keeps the start and the end of a submission's output, in bounded memory.

use std::path::Path;

pub(crate) struct Output {
    /// Half of the limit: the most that is shown of each end.
    half: usize,
    head: String,
    tail: String,
    dropped: usize,
}

impl Output {
    pub fn new(limit: usize) -> Output {
        Output { half: limit / 2, head: String::new(), tail: String::new(), dropped: 0 }
    }

    pub fn push(&mut self, text: &str) {
        let room = if self.tail.is_empty() { text.floor_char_boundary(self.half - self.head.len()) } else { 0 };
        self.head.push_str(&text[..room]);
        self.tail.push_str(&text[room..]);
        if self.tail.len() > 4 * self.half {
            self.trim_tail();
        }
    }

    fn trim_tail(&mut self) {
        let excess = self.tail.ceil_char_boundary(self.tail.len().saturating_sub(self.half));
        self.tail.drain(..excess);
        self.dropped += excess;
    }

    pub fn finish(mut self, log: &Path) -> String {
        self.trim_tail();
        let Output { head, tail, dropped, .. } = self;
        let text = match dropped {
            0 => head + &tail,
            _ => format!("{head}\n[{dropped} bytes cut; print less, or read them in {}]\n{tail}", log.display()),
        };
        text.trim_matches('\n').to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_the_middle_between_characters_and_counts_it() {
        let mut output = Output::new(10);
        (0..100).for_each(|_| output.push("é"));
        assert_eq!(output.finish(Path::new("log")), "éé\n[192 bytes cut; print less, or read them in log]\néé");
    }
}
