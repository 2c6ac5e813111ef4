//! Sifting what the app prints: a line that comes both by the REPL and by its pipe counts once, and errors are noticed.

use crate::text::{count, shorten, without_colours};
use regex_lite::Regex;
use std::collections::{HashMap, VecDeque};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// How many lines may have come by one route and not yet by the other.
const UNMATCHED_KEPT: usize = 4096;
/// The app's output takes another way than a call's answer, and so may arrive just after it.
const STRAGGLING: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub enum Route {
    Repl,
    Pipe,
}

#[derive(Default)]
pub struct Echoes {
    /// By route, the digests of those lines.
    unmatched: [VecDeque<u64>; 2],
}

impl Echoes {
    /// The lines of `text` that have not come by the other route.
    pub fn sift(&mut self, route: Route, text: &str) -> String {
        let (own, other) = (route as usize, 1 - route as usize);
        let is_new = |line: &&str| {
            let digest = xxhash_rust::xxh3::xxh3_64(line.trim_end().as_bytes());
            if let Some(at) = self.unmatched[other].iter().position(|it| *it == digest) {
                self.unmatched[other].remove(at);
                return false;
            }
            if self.unmatched[own].len() == UNMATCHED_KEPT {
                self.unmatched[own].pop_front();
            }
            self.unmatched[own].push_back(digest);
            true
        };
        text.split_inclusive('\n').filter(is_new).collect()
    }
}

/// The errors that one agent has yet to be told of.
#[derive(Default)]
struct Untold {
    first: String,
    count: usize,
    calls_running: usize,
    last_call_ended: Option<Instant>,
    is_from_earlier_call: bool,
}

#[derive(Default)]
pub struct Errors(HashMap<u64, Untold>);

impl Untold {
    fn is_listening(&self) -> bool {
        self.calls_running > 0 || self.last_call_ended.is_some_and(|ended| ended.elapsed() < STRAGGLING)
    }
}

impl Errors {
    pub fn notice(&mut self, text: &str) {
        self.0.retain(|_, untold| untold.count > 0 || untold.is_listening());
        if !self.0.values().any(Untold::is_listening) {
            return;
        }
        for line in without_colours(text).lines().filter(|line| is_error(line)) {
            for untold in self.0.values_mut().filter(|untold| untold.is_listening()) {
                if untold.count == 0 {
                    (untold.first, untold.is_from_earlier_call) =
                        (shorten(line.trim(), 300), untold.calls_running == 0);
                }
                untold.count += 1;
            }
        }
    }

    pub fn begin_call(&mut self, agent: u64) {
        self.0.entry(agent).or_default().calls_running += 1;
    }

    /// The note for the call's answer, if there is something to tell.
    pub fn end_call(&mut self, agent: u64) -> Option<String> {
        let untold = self.0.get_mut(&agent)?;
        (untold.calls_running, untold.last_call_ended) = (untold.calls_running - 1, Some(Instant::now()));
        let errors = Some(std::mem::take(&mut untold.count)).filter(|errors| *errors > 0)?;
        let when = if untold.is_from_earlier_call { "since your last call" } else { "during this call" };
        Some(format!("note: the app logged {} {when} (see output_log): {}", count(errors, "error"), untold.first))
    }
}

/// Whether the line begins an entry at the error level, or tells of a thread that died.
fn is_error(line: &str) -> bool {
    static LEVEL: LazyLock<Regex> = LazyLock::new(|| {
        let word = r"(?:^|[\s\[|:])(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|SEVERE|FATAL)(?:$|[\s\]|:])";
        Regex::new(&format!(r#"{word}|(?i:level"?[ :=]+"?(\w+))"#)).expect("a valid pattern")
    });
    if let Some(thread) = line.strip_prefix("Exception in thread \"") {
        // A session's thread dies when its code is stopped by force, which the answer says already.
        return !thread.starts_with("nREPL-");
    }
    let level = LEVEL.captures(crate::text::head(line, 200)).and_then(|found| found.get(1).or(found.get(2)));
    level.is_some_and(|level| ["error", "severe", "fatal"].iter().any(|bad| level.as_str().eq_ignore_ascii_case(bad)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_level_of_a_line_decides() {
        for (line, expected) in [
            ("12:00:01.123 [qtp-17] ERROR shop.api - payment failed", true),
            ("2027-01-08T12:00:01Z box ERROR [shop.api:12] - payment failed", true),
            ("[main] ERROR shop.api - failed", true),
            ("SEVERE: failed", true),
            (r#"{"time":1,"level":"error","msg":"failed"}"#, true),
            ("{:level :error, :msg \"failed\"}", true),
            ("Exception in thread \"worker-1\" java.lang.NullPointerException", true),
            ("12:00:01 INFO shop.api - answered with ERROR 404", false),
            ("0 errors, no ERRORS", false),
            ("\tat shop.api$error.invoke(api.clj:3)", false),
        ] {
            assert_eq!(is_error(line), expected, "{line}");
        }
    }

    #[test]
    fn a_line_counts_as_often_as_it_was_printed() {
        let mut echoes = Echoes::default();
        assert_eq!(echoes.sift(Route::Pipe, "a\r\na\r\nlogger\r\n"), "a\r\na\r\nlogger\r\n");
        assert_eq!(echoes.sift(Route::Repl, "a\na\na\n"), "a\n");
        assert_eq!(echoes.sift(Route::Pipe, "a\r\n"), "");
    }
}
