//! Finds vars by the words of their names and docs, or literal text, in the workspace and its libraries.

use super::{Lookup, gaps};
use crate::index::sources::Sources;
use crate::index::{Listed, Shelf};
use crate::text::{ANSWER_LIMIT, count, shorten};
use crate::threads::in_parallel;
use anyhow::{Result, ensure};
use memchr::memmem::Finder;
use pillion_analysis::outline::{Definition, DefinitionKind};
use pillion_syntax::position::Lines;
use std::cmp::Reverse;
use std::path::Path;

const LONGEST_QUERY: usize = 500;
const MOST_VARS: usize = 30;
const LINES_FOR_A_FILE: usize = 20;

impl Lookup<'_> {
    pub async fn search(self, query: String, is_text: bool) -> Result<String> {
        ensure!(!query.trim().is_empty(), "`query` is empty; give some words of a name or a doc");
        ensure!(query.len() <= LONGEST_QUERY, "`query` is over the limit of {LONGEST_QUERY} bytes");
        self.learn_classpath().await;
        let search = if is_text { text } else { vars };
        Ok(self.index.with_sources(move |sources| search(sources, &query) + &gaps(&sources.workspace)).await)
    }
}

fn vars(sources: &Sources, query: &str) -> String {
    let query = query.trim().to_lowercase();
    let words =
        Vec::from_iter(query.split(|c: char| c.is_whitespace() || "-/".contains(c)).filter(|word| !word.is_empty()));
    let libraries = in_parallel(&sources.shelves(), Shelf::listed);
    let own = sources.workspace.files().flat_map(|file| {
        let bonus = if sources.workspace.is_test_code(file) { -3 } else { 2 };
        file.outline.definitions.iter().map(move |it| (&file.label, &file.outline.namespace_of(it).name, it, bonus))
    });
    let others =
        libraries.iter().flat_map(|files| files.iter()).flat_map(|Listed { label, namespace, definitions }| {
            let bonus = if namespace.contains(".impl") || namespace.contains(".internal") {
                -3
            } else {
                i32::from(namespace == "clojure.core") * 2
            };
            definitions.iter().map(move |it| (label, namespace, it, bonus))
        });
    let scored = own.chain(others).filter_map(|(label, namespace, it, bonus)| {
        Some((score(&words, &query, namespace, it)? + bonus, namespace, it, label))
    });
    let mut hits = Vec::from_iter(scored);
    hits.sort_by_key(|&(score, namespace, it, label)| (Reverse(score), it.name.len(), &it.name, namespace, label));
    hits.dedup_by_key(|&mut (_, namespace, it, _)| (namespace, &it.name));
    let mut lines = Vec::from_iter(hits.iter().take(MOST_VARS).map(|(_, namespace, it, label)| {
        let doc = Vec::from_iter(it.doc.as_deref().unwrap_or_default().split_whitespace().take(30)).join(" ");
        let arguments = it.arglists.as_ref().map_or_default(|all| format!(" {}", shorten(all, 60)));
        let doc = if doc.is_empty() { doc } else { format!("\n  {}", shorten(&doc, 100)) };
        format!("{namespace}/{}{arguments} {label}:{}{doc}", it.name, it.line)
    }));
    match hits.len().checked_sub(MOST_VARS) {
        Some(more @ 1..) => lines.push(format!("[cut: {}. Give more words.]", count(more, "more var"))),
        _ if hits.is_empty() => {
            lines.push("No var has all of these words in its name or doc. `text` searches all code.".into())
        }
        _ => {}
    }
    lines.join("\n")
}

/// Nothing unless each word is in the name, the namespace or the doc.
fn score(words: &[&str], query: &str, namespace: &str, definition: &Definition) -> Option<i32> {
    let (name, doc) = (definition.name.as_str(), definition.doc.as_deref().unwrap_or_default());
    let parts = || name.trim_end_matches(['?', '!', '*']).split(['-', '>', '_', '.']);
    let mut score = 0;
    for word in words {
        score += match has(name, word) {
            true if parts().any(|part| part.eq_ignore_ascii_case(word)) => 10,
            true => 5,
            false if has(namespace, word) => 4,
            false => has(doc, word).then_some(1)?,
        };
    }
    let is_whole = name.eq_ignore_ascii_case(query) || query.split_once('/') == Some((namespace, name));
    let extra = parts().filter(|part| !words.iter().any(|word| has(part, word))).count() as i32;
    let is_minor = definition.private || definition.deprecated.is_some() || definition.in_comment;
    let is_a_var = !matches!(definition.kind, DefinitionKind::Method | DefinitionKind::Declaration);
    (is_a_var && (is_whole || !words.is_empty()))
        .then(|| score + 20 * i32::from(is_whole) - extra - 3 * i32::from(is_minor) + i32::from(!doc.is_empty()))
}

/// Whether `text` has the lower-case `word` in any case.
fn has(text: &str, word: &str) -> bool {
    let (text, word) = (text.as_bytes(), word.as_bytes());
    let is_at = |at: usize| text.get(at..at + word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
    memchr::memchr2_iter(word[0], word[0].to_ascii_uppercase(), text).any(is_at)
}

fn text(sources: &Sources, query: &str) -> String {
    let (finder, workspace) = (Finder::new(query), &sources.index().workspace);
    let snapshot = &sources.workspace;
    let paths =
        Vec::from_iter(snapshot.files().map(|it| &*it.origin.path).chain(snapshot.edn_files.iter().map(|it| &**it)));
    let in_file =
        |path: &&Path| matches(&finder, &workspace.read(path).ok()?).map(|found| (workspace.display(path), found));
    let mut own = Vec::from_iter(in_parallel(&paths, in_file).into_iter().flatten());
    let in_library = |shelf: &Shelf| {
        let mut found = Vec::new();
        shelf.each_text(|label, text| found.extend(matches(&finder, text).map(|it| (label, it))));
        found
    };
    let mut others = in_parallel(&sources.shelves(), in_library).concat();
    own.sort();
    others.sort();
    let (files, total) = (own.len() + others.len(), own.iter().chain(&others).map(|(_, (count, _))| count).sum());
    let mut answer = format!("{} in {}", count(total, "line"), count(files, "file"));
    for (shown, (label, (_, lines))) in own.iter().chain(&others).enumerate() {
        if answer.len() + label.len() + lines.len() > ANSWER_LIMIT - 1024 {
            return format!("{answer}\n[cut: {}. Give more of the text.]", count(files - shown, "more file"));
        }
        answer += &format!("\n{label}{lines}");
    }
    answer
}

/// How many lines have it, and the first of them.
fn matches(finder: &Finder, text: &str) -> Option<(usize, String)> {
    finder.find(text.as_bytes())?;
    let lines = Lines::new(text);
    let mut numbers = Vec::from_iter(finder.find_iter(text.as_bytes()).map(|at| lines.line(at)));
    numbers.dedup();
    let line =
        |number: &usize| format!("\n  {number}: {}", shorten(lines.text(*number).unwrap_or_default().trim(), 160));
    let more = numbers
        .len()
        .checked_sub(LINES_FOR_A_FILE + 1)
        .map_or_default(|more| format!("\n  and {}", count(more + 1, "more line")));
    Some((numbers.len(), String::from_iter(numbers.iter().take(LINES_FOR_A_FILE).map(line)) + &more))
}
