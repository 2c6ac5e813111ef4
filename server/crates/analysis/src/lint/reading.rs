//! What the reader refuses.

use super::{Found, Level};
use pillion_syntax::form::Name;
use pillion_syntax::lexer::{self, Kind, Prefix};
use pillion_syntax::reader::{MAX_FAULTS, Verdict};

pub(super) fn is_data(path: &str) -> bool {
    path.ends_with(".edn")
}

/// Whether it is compiled as a namespace is. Leiningen's files and the table of readers are data, whatever their ending.
pub(super) fn is_code(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let is_settings = matches!(name, "project.clj" | "profiles.clj" | "deps.cljs") || name.starts_with("data_readers.");
    !is_settings && [".clj", ".cljs", ".cljc", ".bb"].iter().any(|ending| name.ends_with(ending))
}

pub(super) fn faults(path: &str, text: &str, verdict: &Verdict) -> Vec<Found> {
    let fault = |at, level, message| Found::new(at, level, "syntax", message);
    let mut found = Vec::from_iter(verdict.faults.iter().map(|it| fault(it.offset, Level::Error, it.kind.to_string())));
    // A .cljc file is there to be loaded by Clojure too, but data may be for one platform alone.
    let level = if is_data(path) { Level::Warning } else { Level::Error };
    found.extend(
        verdict.on_the_jvm.iter().map(|it| fault(it.offset, level, format!("for Clojure on the JVM, {}", it.kind))),
    );
    if let Some(at) = found.get(MAX_FAULTS - 1).map(|last| last.at) {
        found.push(fault(at, Level::Warning, format!("the faults after the first {MAX_FAULTS} are not listed")));
    }
    // The tasks of bb.edn are code, with requires of their own.
    if is_data(path) && !path.ends_with("bb.edn") {
        found.extend(alias_in_data(text));
    }
    found
}

/// The first use of an alias in EDN, which has no way to make one.
fn alias_in_data(text: &str) -> Option<Found> {
    lexer::tokens(if text.contains("::") { text } else { "" }).find_map(|token| {
        let alias = match token.kind {
            Kind::Keyword => Name::parse(token.text(text).strip_prefix("::")?).namespace?,
            Kind::Prefix(Prefix::NamespacedMap) => token.text(text).strip_prefix("#::").filter(|it| !it.is_empty())?,
            _ => return None,
        };
        let message = format!("unknown alias `{alias}`: data has no aliases; write the namespace");
        Some(Found::new(token.start, Level::Error, "unresolved-namespace", message))
    })
}
