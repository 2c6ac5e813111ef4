//! The answer of `list_namespaces`.

use super::{Lookup, gaps, plain_name};
use crate::features::lookup::live::{Live, Question, Topic};
use crate::index::sources::Sources;
use crate::text::{ANSWER_LIMIT, count};
use anyhow::Result;
use std::collections::BTreeSet;

/// The bytes for the workspace's namespaces, and for each list of others.
const WORKSPACE_ROOM: usize = ANSWER_LIMIT / 2;
const OTHERS_ROOM: usize = ANSWER_LIMIT / 5;

impl Lookup<'_> {
    pub async fn namespaces(self, filter: &str) -> Result<String> {
        let filter = plain_name(filter)?.to_lowercase();
        let mut live = Live::find(self.index, self.repls, self.repl, Topic::Any).await?;
        let reply = live.ask(Question { namespaces: true, ..Question::default() }).await;
        let loaded = reply.and_then(|reply| reply.namespaces).map(BTreeSet::from_iter);
        Ok(self.index.with_sources(move |sources| list(sources, loaded.as_ref(), &filter)).await + &live.note())
    }
}

fn list(sources: &Sources, loaded: Option<&BTreeSet<String>>, filter: &str) -> String {
    let workspace = &sources.workspace;
    let is_wanted = |name: &&str| {
        name.contains(filter) || (name.contains(char::is_uppercase) && name.to_lowercase().contains(filter))
    };
    let is_loaded = |name: &str| loaded.is_some_and(|loaded| loaded.contains(name));
    let with_files = |name: &str| {
        let files = workspace.files_of(name);
        let labels = Vec::from_iter(files.iter().take(3).map(|file| file.label.as_str())).join(" ");
        format!("{name} {labels}{}", if files.len() > 3 { " ..." } else { "" })
    };
    let (own_loaded, on_disk): (Vec<_>, Vec<_>) =
        workspace.namespaces().filter(is_wanted).partition(|name| is_loaded(name));
    let is_foreign = |name: &&str| is_wanted(name) && workspace.files_of(name).is_empty();
    let others = Vec::from_iter(loaded.into_iter().flatten().map(String::as_str).filter(is_foreign));
    let libraries = if filter.is_empty() { BTreeSet::new() } else { sources.library_namespaces() };
    let available =
        Vec::from_iter(libraries.iter().map(String::as_str).filter(|name| is_foreign(name) && !is_loaded(name)));

    let room = if own_loaded.is_empty() || on_disk.is_empty() { WORKSPACE_ROOM } else { WORKSPACE_ROOM / 2 };
    let on_disk_heading = if loaded.is_some() { "In the workspace, not loaded" } else { "In the workspace, on disk" };
    let sections = [
        section("In the workspace, loaded", &own_loaded, room, Some(&with_files)),
        section(on_disk_heading, &on_disk, room, Some(&with_files)),
        section("Loaded, not in the workspace", &others, OTHERS_ROOM, None),
        section(
            if loaded.is_some() { "In libraries, not loaded" } else { "In libraries" },
            &available,
            OTHERS_ROOM,
            None,
        ),
    ];
    let text = Vec::from_iter(sections.into_iter().flatten()).join("\n");
    let text = match (text.is_empty(), filter.is_empty()) {
        (false, _) => text,
        (true, true) => "The workspace has no namespaces. Give `filter` to search its libraries.".into(),
        (true, false) => format!("No namespace has `{filter}` in its name."),
    };
    text + &gaps(workspace)
}

/// One `line` a name where they all fit; else the names alone, as many as fit.
fn section(heading: &str, names: &[&str], room: usize, line: Option<&dyn Fn(&str) -> String>) -> Option<String> {
    let fitting = |items: &mut dyn Iterator<Item = String>| {
        let mut used = 0;
        let has_room = |item: &String| {
            used += item.len() + 1;
            used <= room
        };
        Vec::from_iter(items.take_while(has_room))
    };
    let lines =
        line.map(|line| fitting(&mut names.iter().map(|name| line(name)))).filter(|lines| lines.len() == names.len());
    let body = lines.map(|lines| lines.join("\n")).unwrap_or_else(|| {
        let shown = fitting(&mut names.iter().map(|name| name.to_string()));
        match names.len() - shown.len() {
            0 => shown.join(" "),
            rest => format!("{}\n[cut: {}. Give `filter`.]", shown.join(" "), count(rest, "more namespace")),
        }
    });
    (!names.is_empty()).then(|| format!("{heading}:\n{body}"))
}
