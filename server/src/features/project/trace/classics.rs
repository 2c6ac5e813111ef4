//! The usual cause and fix of the classic Clojure errors, which classics.edn lists.

use super::{Thrown, pattern};
use crate::index::Snapshot;
use crate::text::head;
use pillion_syntax::edn::{self, Value};
use regex_lite::Regex;
use std::collections::BTreeSet;
use std::sync::LazyLock;

struct Classic {
    pattern: Regex,
    advice: String,
}

static CLASSICS: LazyLock<Vec<Classic>> = LazyLock::new(|| {
    let classic = |entry: &Value| {
        let Value::Regex(source) = entry.get("match")? else { return None };
        let words = |key| Some(Vec::from_iter(entry.get(key)?.as_str()?.split_whitespace()).join(" "));
        Some(Classic {
            pattern: pattern(source),
            advice: format!("Usual cause: {}\nFix: {}", words("cause")?, words("fix")?),
        })
    };
    let entries = edn::read_all(include_str!("classics.edn")).ok();
    entries.and_then(|entries| entries.iter().map(classic).collect()).expect("classics.edn is well formed")
});

pub(super) fn advice(thrown: &Thrown, snapshot: &Snapshot) -> Option<String> {
    let headline = thrown.headline();
    let (classic, found) =
        CLASSICS.iter().find_map(|classic| Some((classic, classic.pattern.captures(head(&headline, 1000))?)))?;
    let mut advice = String::new();
    found.expand(&classic.advice, &mut advice);
    if let Some(name) = found.name("var") {
        let labels = BTreeSet::from_iter(snapshot.files_defining(name.as_str()).iter().map(|file| file.label.as_str()));
        if !labels.is_empty() {
            let labels = Vec::from_iter(labels.into_iter().take(5)).join(", ");
            advice += &format!(" The workspace defines {} in {labels}.", name.as_str());
        }
    }
    Some(advice)
}
