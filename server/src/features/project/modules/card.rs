//! One module in words: its namespaces and protocols, and what it has to do with the rest.

use super::{Graph, is_test, is_under};
use crate::features::project::Settings;
use crate::index::{Snapshot, Sources};
use crate::text::{count, shorten};
use anyhow::{Result, bail};
use pillion_analysis::near::{did_you_mean, near_names};
use pillion_analysis::outline::{Definition, DefinitionKind};
use std::collections::{BTreeMap, BTreeSet};

/// The bytes that one section may take, so that a long one does not crowd out the others.
const SECTION_LIMIT: usize = 3000;

pub fn describe(sources: &Sources, settings: &Settings, prefix: &str) -> Result<String> {
    let snapshot = &*sources.workspace;
    let prefix = meant(snapshot, settings, prefix)?;
    let is_member = |namespace: &&str| is_under(namespace, prefix) || namespace.strip_suffix("-test") == Some(prefix);
    let all = Vec::from_iter(snapshot.namespaces().filter(is_member));
    let (mut tests, mut members): (Vec<&str>, Vec<&str>) = all.iter().partition(|name| is_test(snapshot, name));
    if members.is_empty() {
        members = std::mem::take(&mut tests);
    }

    let required = BTreeSet::from_iter(members.iter().flat_map(|member| snapshot.requirements(member)));
    let outside = required.into_iter().filter(|namespace| !is_member(namespace));
    let (foreign, own): (Vec<&str>, Vec<&str>) = outside.partition(|name| snapshot.files_of(name).is_empty());
    let users = snapshot.namespaces().filter(|namespace| !is_member(namespace)).filter_map(|user| {
        let used = Vec::from_iter(snapshot.requirements(user).into_iter().filter(is_member));
        (!used.is_empty()).then(|| format!("{user} -> {}", used.join(", ")))
    });
    let imports = members.iter().flat_map(|member| snapshot.parts_of(member)).flat_map(|part| &part.imports);
    let packages = BTreeSet::from_iter(imports.filter_map(|class| Some(class.rsplit_once('.')?.0)));

    let sections = [
        section("Namespaces", members.iter().map(|member| summary(snapshot, member))),
        section("Protocols", members.iter().flat_map(|member| protocols(snapshot, member))),
        section("Requires", own.into_iter().map(String::from)),
        section("Required by", users),
        section("Libraries", libraries(sources, &foreign)),
        section("Imports from", (!packages.is_empty()).then(|| Vec::from_iter(packages).join(", "))),
        section("Tests", tests.into_iter().map(String::from)),
    ];
    Ok(format!("{prefix}: {}\n{}", count(members.len(), "namespace"), sections.concat().trim_end()))
}

/// `prefix` itself, or the one module that has it as its last name.
fn meant<'s>(snapshot: &'s Snapshot, settings: &Settings, prefix: &'s str) -> Result<&'s str> {
    let prefix = prefix.trim_end_matches(['.', '*']);
    if snapshot.namespaces().any(|namespace| is_under(namespace, prefix)) {
        return Ok(prefix);
    }
    let graph = Graph::of(snapshot, settings);
    if let [only] = Vec::from_iter(graph.names().filter(|name| name.ends_with(&format!(".{prefix}"))))[..] {
        return Ok(only);
    }
    let near = did_you_mean(&near_names(prefix, graph.names()));
    bail!("No namespace is under `{}`.{near} Leave out `prefix` to see the modules.", shorten(prefix, 200))
}

fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let (mut lines, mut text) = (lines.into_iter(), String::new());
    while text.len() < SECTION_LIMIT
        && let Some(line) = lines.next()
    {
        text += &format!("  {}\n", shorten(&line, 500));
    }
    match lines.count() {
        0 if text.is_empty() => text,
        0 => format!("{title}:\n{text}"),
        more => format!("{title}:\n{text}  [cut: {more} more. Give a longer prefix.]\n"),
    }
}

fn definitions<'s>(snapshot: &'s Snapshot, namespace: &'s str) -> impl Iterator<Item = &'s Definition> {
    snapshot.files_of(namespace).iter().flat_map(move |file| {
        let all = file.outline.definitions.iter();
        all.filter(move |found| !found.in_comment && file.outline.namespace_of(found).name == namespace)
    })
}

fn summary(snapshot: &Snapshot, namespace: &str) -> String {
    let files = Vec::from_iter(snapshot.files_of(namespace).iter().map(|file| match &file.flaw {
        Some(flaw) => format!("{}, which {flaw}", file.label),
        None => file.label.clone(),
    }));
    let doc = snapshot.parts_of(namespace).find_map(|part| part.doc.as_deref()?.lines().next());
    format!(
        "{namespace} ({}){}",
        files.join(", "),
        doc.map(|doc| format!(": {}", shorten(doc, 120))).unwrap_or_default()
    )
}

fn protocols(snapshot: &Snapshot, namespace: &str) -> Vec<String> {
    let describe = |protocol: &Definition| {
        let methods = definitions(snapshot, namespace).filter(|found| found.protocol.as_ref() == Some(&protocol.name));
        let signature = |method: &Definition| {
            let arglists = method.arglists.as_deref().unwrap_or_default();
            format!("({} {})", method.name, arglists.trim_start_matches('(').trim_end_matches(')'))
        };
        format!("{namespace}/{}: {}", protocol.name, Vec::from_iter(methods.map(signature)).join(" "))
    };
    definitions(snapshot, namespace).filter(|found| found.kind == DefinitionKind::Protocol).map(describe).collect()
}

/// The namespaces by the jar that has them, where that is known.
fn libraries(sources: &Sources, namespaces: &[&str]) -> Vec<String> {
    let mut by_jar = BTreeMap::<Option<String>, Vec<&str>>::new();
    for namespace in namespaces {
        let file = sources.files_of(namespace).into_iter().find(|file| file.origin.jar_entry.is_some());
        let jar = file.and_then(|file| Some(file.origin.path.file_name()?.to_string_lossy().into_owned()));
        by_jar.entry(jar).or_default().push(namespace);
    }
    let line = |(jar, names): (Option<String>, Vec<&str>)| {
        names.join(", ") + &jar.map(|jar| format!(" ({jar})")).unwrap_or_default()
    };
    by_jar.into_iter().map(line).collect()
}
