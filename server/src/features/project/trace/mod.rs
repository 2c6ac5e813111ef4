//! A pasted stack trace, explained: its root cause, the project's frames with their source, and the usual fix.

mod classics;
mod data;
mod frames;
mod printed;

use crate::index::Snapshot;
use crate::text::shorten;
use anyhow::{Result, ensure};
use regex_lite::Regex;
use std::sync::LazyLock;

/// The largest trace, in bytes.
const TRACE_LIMIT: usize = 4 << 20;
const MOST_WRAPPERS: usize = 5;

/// One exception of a chain.
#[derive(Default)]
struct Thrown {
    /// As it was printed, with or without its package. The REPL's summary may leave it out.
    class: String,
    message: String,
    frames: Vec<Frame>,
}

struct Frame {
    /// A JVM class, or a demunged `my.app/f`. Empty for a place that the compiler names.
    code: String,
    method: String,
    /// A bare name or any longer part of the path.
    file: String,
    line: usize,
}

impl Thrown {
    fn headline(&self) -> String {
        let parts = [self.class.as_str(), self.message.trim()];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(": ")
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub fn explain(snapshot: &Snapshot, trace: &str) -> Result<String> {
    ensure!(trace.len() <= TRACE_LIMIT, "`trace` is over the limit of {} MB", TRACE_LIMIT >> 20);
    let trace = cleaned(trace);
    ensure!(!trace.trim().is_empty(), "`trace` is empty");
    let mut chain = data::chain(&trace).unwrap_or_else(|| printed::chain(&trace));
    let is_bare_message = chain.is_empty();
    let root = chain.pop().unwrap_or_else(|| Thrown { message: trace.clone(), ..Thrown::default() });
    let advice = [&root].into_iter().chain(chain.iter().rev()).find_map(|thrown| classics::advice(thrown, snapshot));
    ensure!(
        !is_bare_message || advice.is_some(),
        "No exception found in `trace`. Paste a stack trace, the REPL's error message, or the #error map that `*e` prints."
    );

    let mut lines = vec![format!("Root cause: {}", shorten(&root.headline(), 2000).replace('\n', "\n  "))];
    for wrapper in chain.iter().rev().take(MOST_WRAPPERS) {
        lines.push(format!("Wrapped in: {}", shorten(&wrapper.headline(), 400).replace('\n', " ")));
    }
    lines.extend((chain.len() > MOST_WRAPPERS).then(|| format!("[cut: {} more]", chain.len() - MOST_WRAPPERS)));
    lines.extend(frames::describe(snapshot, &Vec::from_iter([&root].into_iter().chain(chain.iter().rev()))));
    lines.extend(advice);
    Ok(lines.join("\n"))
}

/// Without what terminals, editors and logs add.
fn cleaned(trace: &str) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern("\x1b\\[[0-9;]*m"));
    let trace = trace.trim_start_matches('\u{feff}');
    let json = serde_json::from_str(trace).ok();
    let mut text = json.as_ref().and_then(trace_within).unwrap_or(trace).replace("\r\n", "\n");
    // Editors show output as comments.
    if text.trim_start().starts_with(';') {
        text = Vec::from_iter(text.lines().map(|line| line.trim_start_matches(';'))).join("\n");
    }
    if text.contains('\x1b') { COLOUR.replace_all(&text, "").into_owned() } else { text }
}

/// The string of a structured log's entry that holds frames.
fn trace_within(entry: &serde_json::Value) -> Option<&str> {
    match entry {
        serde_json::Value::Object(fields) => fields.values().find_map(trace_within),
        _ => entry.as_str().filter(|text| text.contains("\n\tat ") || text.contains(":via")),
    }
}
