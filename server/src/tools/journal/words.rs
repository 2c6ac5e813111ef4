//! An entry as a person reads it: a heading, then the input and the answer, indented so that neither can pass for one.

use super::{Entry, Outcome, PERSON};
use crate::text::shorten;
use regex_lite::Regex;
use serde_json::Value;
use std::fmt;
use std::sync::LazyLock;

const MAX_INPUT_LINES: usize = 20;

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let time = clock(self.time);
        if self.tool == PERSON && self.outcome == Outcome::Ok {
            return write!(f, "{time} {}", printable(&self.answer));
        }
        let who = self.input["who"].as_str().map_or_default(|who| format!("/{}", shorten(who, 40)));
        let outcome = match self.outcome {
            Outcome::Ok => "ok",
            Outcome::Error => "error",
            Outcome::Refused => "refused",
        };
        let heading = format!("{time} {}{who} {} ({}, {outcome}, {} ms)", self.agent, self.tool, self.mode, self.ms);
        f.write_str(&printable(&heading))?;
        let (input, answer) = match self.input["code"].as_str() {
            Some(code) => (code.to_owned(), shorten(&self.answer, 2000)),
            None if self.input["edits"].is_array() => (inputs(&self.input), with_places(&self.answer)),
            None => (inputs(&self.input), shorten(&self.answer, 600)),
        };
        input.lines().try_for_each(|line| write!(f, "\n  > {}", printable(line)))?;
        answer.lines().try_for_each(|line| write!(f, "\n  {}", printable(line)))
    }
}

/// The local time, with the day unless that is today.
pub fn clock(time: jiff::Timestamp) -> String {
    let local = |time: jiff::Timestamp| time.to_zoned_datetime(jiff::tz::TimeZone::system());
    let is_today = local(time).date() == local(jiff::Timestamp::now()).date();
    local(time).strftime(if is_today { "%H:%M:%S" } else { "%Y-%m-%d %H:%M:%S" }).to_string()
}

/// A line for each input, and for each edit, whose code is left to the diff.
fn inputs(input: &Value) -> String {
    let mut lines = Vec::new();
    for (name, value) in input.as_object().into_iter().flatten() {
        match value.as_array().filter(|_| name == "edits") {
            Some(edits) => lines.extend(edits.iter().map(edit)),
            None => lines.push(format!("{name}: {}", plain(value))),
        }
    }
    let more = lines.len().saturating_sub(MAX_INPUT_LINES);
    lines.truncate(MAX_INPUT_LINES);
    lines.extend((more > 0).then(|| format!("and {more} more")));
    Vec::from_iter(lines.iter().map(|line| shorten(line, 400))).join("\n")
}

fn edit(edit: &Value) -> String {
    let part = |before: &str, name: &str| edit[name].as_str().map_or_default(|text| format!("{before}{text}"));
    [part("", "op"), part(" ", "target"), part(" in ", "path")].concat()
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(plain)).join(", "),
        Value::Object(fields) => {
            Vec::from_iter(fields.iter().map(|(name, value)| format!("{name}={}", plain(value)))).join(" ")
        }
        other => other.to_string(),
    }
}

/// The answer of a batch, with each hunk of its diff headed by a place that an editor can open.
fn with_places(answer: &str) -> String {
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^([^ +-].*?) (?:(?:moved here, )?\+\d+ -\d+$|created, \d)").expect("valid"));
    let mut file = "";
    let lines = answer.lines().map(|line| {
        file = FILE.captures(line).and_then(|found| found.get(1)).map_or(file, |found| found.as_str());
        let hunk = line.strip_circumfix("@@ line ", " @@");
        hunk.map_or_else(|| line.to_owned(), |number| format!("@@ {file}:{number} @@"))
    });
    Vec::from_iter(lines).join("\n")
}

/// An agent's text must not steer the person's terminal.
pub fn printable(line: &str) -> String {
    line.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}
