//! The answer of `ns_publics`: one line a var, in the order of the source.

use super::agreement::Agreement;
use super::{Lookup, flaws, made, miss, namespace_of, plain_name};
use crate::features::lookup::live::{Live, LiveVar, Question, Reply, Topic};
use crate::index::SourceFile;
use crate::index::sources::{Sources, VarName, definition_among, platform_of};
use crate::text::{ANSWER_LIMIT, shorten};
use crate::workspace::files::is_source;
use anyhow::{Result, bail, ensure};
use pillion_analysis::outline::{Definition, DefinitionKind};
use std::collections::BTreeMap;
use std::sync::Arc;

/// What the lines may take, which leaves room for the heading and notes.
const ROOM: usize = ANSWER_LIMIT - 1024;

pub struct VarsQuery {
    /// A namespace, or the path of a file.
    pub subject: String,
    /// Everything that is defined, and not just the public vars.
    pub private: bool,
    pub filter: String,
}

impl Lookup<'_> {
    pub async fn vars(self, mut query: VarsQuery) -> Result<String> {
        query.subject = plain_name(&query.subject)?.to_owned();
        query.filter = plain_name(&query.filter)?.to_lowercase();
        ensure!(!query.subject.is_empty(), "`ns` is empty; give a namespace or a file's path");
        let file = self.file(&query.subject).await?;
        if let Some(file) = &file {
            query.subject = namespace_of(file);
        }
        let topic = file.as_deref().map_or(Topic::Namespace(&query.subject), Topic::File);
        let mut live = Live::find(self.index, self.repls, self.repl, topic).await?;
        let reply = live.ask(Question { vars_of: Some(&query.subject), ..Question::default() }).await;
        Ok(self.index.with_sources(move |sources| list(sources, &query, file, reply)).await? + &live.note())
    }
}

/// One line of the answer. The detail is left out when the lines do not fit with it.
struct Row {
    start: String,
    detail: String,
    marks: String,
}

impl Row {
    fn heading(text: String) -> Self {
        Row { start: text, detail: String::new(), marks: String::new() }
    }
}

fn list(sources: &Sources, query: &VarsQuery, file: Option<Arc<SourceFile>>, reply: Option<Reply>) -> Result<String> {
    let namespace = query.subject.as_str();
    let is_one_file = file.is_some();
    let sources = &sources.seen_from(file.as_ref().map(|file| &*file.origin.path));
    let files = file.map_or_else(|| sources.files_of(namespace), |file| vec![file]);
    let reply = reply.filter(|reply| !is_one_file || reply.speaks_for(&files[0], &sources.workspace));
    let loaded = reply.as_ref().and_then(|reply| reply.vars.as_deref());
    let state = match (&reply, loaded) {
        (_, None) if files.is_empty() => bail!(miss::namespace(sources, namespace)),
        (None, _) => "from disk",
        (Some(_), None) => "from disk; not loaded in the REPL",
        (Some(_), Some(_)) if files.is_empty() => "from the REPL",
        (Some(_), Some(_)) => "from disk and the REPL",
    };
    let live: BTreeMap<&str, &LiveVar> = loaded.into_iter().flatten().map(|var| (var.name().name, var)).collect();
    let is_wanted =
        |name: &str, private: bool| (query.private || !private) && name.to_lowercase().contains(&query.filter);
    let platform = reply.as_ref().and_then(Reply::platform).unwrap_or_else(|| platform_of(&files));

    let (mut rows, made) = (Vec::new(), made::vars(sources, namespace));
    for file in &files {
        let (before, mut winners) = (rows.len(), BTreeMap::new());
        let is_loaded =
            loaded.is_some() && reply.as_ref().is_some_and(|reply| reply.speaks_for(file, &sources.workspace));
        for definition in &file.outline.definitions {
            let home = &file.outline.namespace_of(definition).name;
            let find = || definition_among(std::slice::from_ref(file), &VarName::new(home, &definition.name), platform);
            let in_force = winners.entry((home, &definition.name)).or_insert_with(find).as_ref();
            let in_force = in_force.filter(|written| std::ptr::eq(written.definition(), definition));
            let var = live.get(definition.name.as_str()).filter(|_| is_loaded && home == namespace);
            let is_public =
                in_force.is_some() && !definition.in_comment && definition.kind != DefinitionKind::Declaration;
            let is_shown = if query.private { definition.kind != DefinitionKind::Constructor } else { is_public };
            if is_shown && (is_one_file || home == namespace) && is_wanted(&definition.name, definition.private) {
                let is_loadable =
                    is_public && definition.kind.is_var() && definition.feature.is_none() && home == namespace;
                let state = match (var, in_force) {
                    (Some(var), Some(written)) if Agreement::of(var, written) != Agreement::Same => {
                        Some("differs at the REPL")
                    }
                    (None, _) if is_loaded && is_loadable => Some("not loaded"),
                    _ => None,
                };
                rows.push(written_row(definition, state));
            }
        }
        let registered = file.keywords.definitions.iter().filter(|it| query.private && is_wanted(&it.keyword, false));
        rows.extend(
            registered
                .map(|it| Row::heading(format!("{} {} {}", file.line_at(it.span.start).0, it.definer, it.keyword))),
        );
        let made = made.iter().filter(|it| it.file.origin == file.origin && is_wanted(&it.name, it.var.is_private));
        rows.extend(made.map(|it| Row::heading(format!("{} {} {}", it.line, it.maker, it.name))));
        rows[before..].sort_by_key(|row| row.start.split(' ').next().and_then(|line| line.parse::<usize>().ok()));
        if rows.len() > before {
            rows.insert(before, Row::heading(file.label.clone()));
        }
    }
    let all_files = if is_one_file { [files.clone(), sources.files_of(namespace)].concat() } else { files.clone() };
    let is_written = |name: &str| {
        made.iter().any(|it| it.name == name)
            || all_files.iter().any(|file| file.definitions_of(namespace, name).next().is_some())
    };
    let mut unwritten =
        live.values().filter(|var| is_wanted(var.name().name, var.private) && !is_written(var.name().name)).peekable();
    if unwritten.peek().is_some() && !files.is_empty() {
        rows.push(Row::heading("Loaded, with no definition found on disk".into()));
    }
    rows.extend(unwritten.map(|var| live_row(var)));

    if query.private && query.filter.is_empty() {
        // An outline is for finding one's way, and arguments would make it a third longer.
        rows.iter_mut().for_each(|row| row.detail.clear());
    }

    let body = match (rows.is_empty(), query.filter.is_empty(), query.private) {
        (false, ..) => fit(&rows),
        (true, false, true) => format!("No name has `{}` in it.", query.filter),
        (true, false, false) => format!("No public name has `{}` in it. `private` searches the rest.", query.filter),
        (true, true, false) => "No public vars.".into(),
        (true, true, true) => "No definitions.".into(),
    };
    Ok(format!("{namespace} ({state})\n{body}{}", flaws(&files)))
}

fn written_row(definition: &Definition, state: Option<&str>) -> Row {
    let definer = match definition.kind {
        DefinitionKind::ProtocolMethod => "method",
        DefinitionKind::Constructor => "constructor",
        DefinitionKind::Var if !definition.definer.contains("def") => "def",
        _ => &definition.definer,
    };
    let dispatch = definition.dispatch.as_ref().map_or(String::new(), |value| format!(" {}", shorten(value, 60)));
    let words = [
        (definition.private && !definer.ends_with('-')).then_some("private"),
        definition.deprecated.as_ref().map(|_| "deprecated"),
        definition.feature.as_deref(),
        definition.in_comment.then_some("in comment"),
        state,
    ];
    let start = format!("{} {definer} {}{dispatch}", definition.line, definition.name);
    Row { start, detail: detail(definition.arglists.as_deref()), marks: marks(&words) }
}

fn live_row(var: &LiveVar) -> Row {
    let words = [
        var.is_macro.then_some("macro"),
        var.private.then_some("private"),
        var.deprecated.as_ref().map(|_| "deprecated"),
    ];
    let line = var.line.filter(|_| var.file.as_ref().is_some_and(|file| is_source(file.as_ref())));
    let start = line.map_or(var.name().name.into(), |line| format!("{line} {}", var.name().name));
    Row { start, detail: detail(var.arglists.as_deref()), marks: marks(&words) }
}

fn detail(arglists: Option<&str>) -> String {
    let vectors = arglists.map(|all| all.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(all));
    vectors.map_or(String::new(), |vectors| format!(" {}", shorten(vectors, 60)))
}

fn marks(words: &[Option<&str>]) -> String {
    let words = Vec::from_iter(words.iter().flatten().copied());
    if words.is_empty() { String::new() } else { format!(" ({})", words.join(", ")) }
}

fn fit(rows: &[Row]) -> String {
    let whole = Vec::from_iter(rows.iter().map(|row| [&*row.start, &row.detail, &row.marks].concat())).join("\n");
    if whole.len() <= ROOM {
        return whole;
    }
    let mut text = String::new();
    for (shown, row) in rows.iter().enumerate() {
        if text.len() + row.start.len() + row.marks.len() > ROOM {
            return format!("{text}[cut: {} more lines, and all arguments. Give `filter`.]", rows.len() - shown);
        }
        text.extend([&row.start, &row.marks, "\n"]);
    }
    text + "[cut: arguments. Give `filter` to see them.]"
}
