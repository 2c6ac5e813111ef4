//! The journal's record of what agents ran in terminal REPLs, as Markdown.

use crate::tools::journal::{Entry, Outcome};
use pillion_terminal::Runtime;

/// With no runtime, the record of all.
pub fn markdown(entries: impl Iterator<Item = Entry>, only: Option<&Runtime>) -> Option<String> {
    let sections: String = entries.filter_map(|entry| section(&entry, only)).collect();
    (!sections.is_empty()).then(|| format!("# Terminal REPL record\n{sections}"))
}

fn section(entry: &Entry, only: Option<&Runtime>) -> Option<String> {
    if entry.tool != "repl_send" || entry.outcome == Outcome::Refused {
        return None;
    }
    let session = Runtime::named(entry.input["target"].as_str()?).ok()?.session;
    if only.is_some_and(|only| only.session != session) {
        return None;
    }
    let code = entry.input["code"].as_str().map_or_else(|| entry.input["code"].to_string(), str::to_owned);
    let time = entry.time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S");
    let result = if entry.outcome == Outcome::Ok { "Output" } else { "Error" };
    let language = if session == "ghci" { "haskell" } else { session };
    let (agent, code, answer) = (escape(&entry.agent), fence(language, &code), fence("text", &entry.answer));
    Some(format!("\n## {agent} in {session}, {time}\n\n{code}\n{result}:\n\n{answer}"))
}

fn escape(text: &str) -> String {
    text.chars().flat_map(|c| r"\`*_[]<>&~".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// A block that its text cannot close, and that cannot steer a terminal.
fn fence(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(3.max(longest + 1));
    let text = text.replace("\r\n", "\n").replace(|c: char| c.is_control() && !"\n\t".contains(c), "\u{fffd}");
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end_matches('\n'))
}
