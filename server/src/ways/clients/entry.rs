//! Our entry in a client's config, whatever the file's syntax: read, and changed field by field.

use super::catalog::{Base, Syntax};
use super::{Client, json, toml};
use crate::workspace::files::{self, Sort};
use crate::workspace::{Decoded, Workspace};
use anyhow::{Context, Result};
use serde_json::{Map, Value};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

/// The key of our entry.
pub const NAME: &str = "pillion";

pub(super) type Fields = Map<String, Value>;

/// The text of a config file; empty if there is none.
pub(super) fn read_file(path: &Path) -> Result<String> {
    // Claude Code's holds its history too, and can be larger than any source file.
    const LIMIT: u64 = 1 << 30;
    if !path.try_exists()? {
        return Ok(String::new());
    }
    files::read_within(path, Sort::Chosen, LIMIT).and_then(Decoded::into_exact_text).context("cannot read it")
}

/// The command and its arguments, from either shape of entry.
pub(super) fn words(entry: &Fields) -> Vec<String> {
    let parts = ["command", "args"].into_iter().filter_map(|key| entry.get(key));
    let words = parts.flat_map(|part| part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice));
    words.filter_map(|word| word.as_str().map(str::to_owned)).collect()
}

/// Whether a command line is that of `pillion mcp`.
pub fn is_standalone(words: &[String]) -> bool {
    words.get(1).is_some_and(|word| word == "mcp")
}

/// The words that give `flag`, as `FLAG VALUE` or `FLAG=VALUE`, and its value.
pub fn find_flag<'a>(words: &'a [String], flag: &str) -> Option<(Range<usize>, &'a str)> {
    words.iter().enumerate().find_map(|(at, word)| match word.strip_prefix(flag)? {
        "" => Some((at..at + 2, words.get(at + 1)?.as_str())),
        rest => Some((at..at + 1, rest.strip_prefix('=')?)),
    })
}

pub(super) fn is_remote(entry: &Fields) -> bool {
    ["url", "httpUrl", "serverUrl"].iter().any(|key| entry.contains_key(*key))
}

/// What a config file has the client do.
pub enum Configured {
    /// Run this command, with the client's variables filled in.
    Command(Vec<String>),
    /// Connect by HTTP.
    Remote,
    Disabled,
}

impl Client {
    pub(super) fn entry(self, text: &str) -> Result<Option<Fields>> {
        let spec = self.spec();
        match spec.syntax {
            Syntax::Json => json::entry(text, spec.section),
            Syntax::Toml => toml::entry(text, spec.section),
        }
    }

    /// `text` with these fields of our entry set, and all else as it was.
    pub(super) fn with_fields(self, text: &str, fields: &Fields) -> Result<String> {
        let spec = self.spec();
        match spec.syntax {
            _ if fields.is_empty() => Ok(text.to_owned()),
            Syntax::Json => json::with_fields(text, spec.section, fields),
            Syntax::Toml => toml::with_fields(text, spec.section, fields),
        }
    }

    /// The programs that our hooks in `file` run, each once.
    pub fn hooked(self, file: &Path) -> Result<BTreeSet<String>> {
        let home = Base::Home("").folder()?.components().as_path().display().to_string();
        Ok(self.hook_programs(&read_file(file)?)?.iter().map(|program| program.replace("$HOME", &home)).collect())
    }

    /// `None` if `file` does not exist or has no entry of ours.
    pub fn configured(self, file: &Path, workspace: &Workspace) -> Result<Option<Configured>> {
        let Some(entry) = self.entry(&read_file(file)?)? else { return Ok(None) };
        let flag = |key: &str| entry.get(key).and_then(Value::as_bool);
        if flag("enabled") == Some(false) || flag("disabled") == Some(true) {
            return Ok(Some(Configured::Disabled));
        }
        if is_remote(&entry) {
            return Ok(Some(Configured::Remote));
        }
        let home = Base::Home("").folder()?.components().as_path().display().to_string();
        let fill_in = |word: String| {
            let word = word.replace("${workspaceFolder}", &workspace.root().to_string_lossy());
            self.spec().home.map(|variable| word.replace(variable, &home)).unwrap_or(word)
        };
        Ok(Some(Configured::Command(words(&entry).into_iter().map(fill_in).collect())))
    }
}
