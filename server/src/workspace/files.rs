//! Users' files: which are Clojure, and reading one within a limit.

use anyhow::{Context, Result, ensure};
use std::io::Read;
use std::path::Path;

/// The endings of the source files that are indexed.
pub const EXTENSIONS: [&str; 4] = ["clj", "cljc", "cljs", "bb"];

pub fn is_source(path: &Path) -> bool {
    ends_in(path, &EXTENSIONS)
}

pub fn is_edn(path: &Path) -> bool {
    ends_in(path, &["edn"])
}

/// What `lint` checks.
pub fn is_source_or_edn(path: &Path) -> bool {
    is_source(path) || is_edn(path)
}

/// What can be balanced and edited. That takes only the syntax, which ClojureDart and basilisp share.
pub fn has_clojure_syntax(path: &Path) -> bool {
    is_source_or_edn(path) || ends_in(path, &["cljd", "lpy"])
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known))
}

/// Reads to the end, but stops at `limit` bytes, so that endless input gets a quick refusal.
pub fn read_within(source: impl Read, limit: u64, expected_size: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected_size.min(limit) as usize + 1);
    source.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it is over the limit of {} MB", limit >> 20);
    Ok(bytes)
}

/// [`read_within`], as text exactly as saved: a BOM and CRLF stay.
pub fn read_text(source: impl Read, limit: usize) -> Result<String> {
    String::from_utf8(read_within(source, limit as u64, 0)?).context("it is not UTF-8")
}
