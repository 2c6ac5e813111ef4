//! Reads from a pane's screen whether the REPL can take a line.

use std::fmt;

use regex_lite::Regex;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum State {
    /// At an empty top-level prompt.
    Ready,
    /// At the prompt, after which the person has typed this.
    Typing(String),
    /// Running code, or waiting for the rest of something.
    Busy,
}

impl State {
    /// `rows` are the screen's lines without their trailing blanks.
    pub(crate) fn of(rows: &str, (column, row): (usize, usize), prompt: &Regex) -> State {
        let mut rows = rows.lines().skip(row);
        let line = format!("{:column$}", rows.next().unwrap_or_default());
        let Some(found) = prompt.find(&line) else { return State::Busy };
        // An editor of several lines can have its cursor on an empty first one.
        match (&line[found.end()..], rows.next().unwrap_or_default()) {
            ("", "") => State::Ready,
            ("", below) => State::Typing(below.to_owned()),
            (typed, _) => State::Typing(typed.to_owned()),
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            State::Ready => f.write_str("ready"),
            State::Typing(text) => write!(f, "holding a line that the person has half typed ({text:?})"),
            State::Busy => f.write_str("busy, or waiting for more input"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Runtime;

    #[test]
    fn only_an_empty_top_level_prompt_is_ready() {
        let typing = |text: &str| State::Typing(text.to_owned());
        let cases = [
            ("python", "1\n>>>\n\n", (4, 1), State::Ready),
            ("python", "no newline>>>\n", (14, 0), State::Ready),
            ("python", ">>> x = 1\n", (4, 0), typing("x = 1")),
            ("python", ">>>\n", (6, 0), typing("  ")),
            ("python", ">>> print('>>>\n", (15, 0), typing("print('>>> ")),
            ("python", ">>> if x:\n...\n", (4, 1), State::Busy),
            ("python", ">>> sleep(9)\n\n", (0, 1), State::Busy),
            ("python", "(Pdb)\n", (6, 0), State::Busy),
            ("ipython", "In [2]:\n   ...: x\n", (8, 0), typing("   ...: x")),
            ("r", "Browse[1]>\n", (11, 0), State::Busy),
            ("ruby", "irb(main):002:1>\n", (17, 0), State::Busy),
            ("ghci", "ghci| \\x ->\n", (12, 0), State::Busy),
        ];
        for (runtime, rows, cursor, expected) in cases {
            let prompt = Regex::new(Runtime::named(runtime).unwrap().prompt).unwrap();
            assert_eq!(State::of(rows, cursor, &prompt), expected, "{rows:?}");
        }
    }
}
