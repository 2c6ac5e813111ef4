//! How a project is built, laid out and tested, and the guidelines that it has written for itself.

use super::settings::{SchemaLibrary, Settings};
use crate::index::Snapshot;
use crate::text::{ANSWER_LIMIT, head};
use crate::workspace::Workspace;
use crate::workspace::files::Sort;
use crate::workspace::project::{Holds, Project, Tool};
use anyhow::Result;
use pillion_syntax::position::bom_len;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

const USUAL_GUIDELINES: [&str; 8] = [
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
    "CONVENTIONS.md",
    "STYLE.md",
    "CONTRIBUTING.md",
];

/// Where new code goes, and what it is written with.
pub struct Layout {
    pub base_ns: Option<String>,
    pub source_path: String,
    pub test_path: String,
    pub migrations_path: String,
    pub schema: SchemaLibrary,
}

impl Layout {
    pub fn of(settings: &Settings, project: &Project, snapshot: &Snapshot) -> Self {
        let first = |holds, usual: &str| {
            let paths = paths(project, holds);
            let named = paths.iter().find(|path| **path == usual || **path == format!("{usual}/clj"));
            named.or(paths.iter().find(|path| !path.ends_with("cljs"))).unwrap_or(&usual).to_string()
        };
        let uses_malli = || project.has_library("metosin/malli") || !snapshot.files_mentioning("malli.core").is_empty();
        Self {
            base_ns: settings.base_ns.clone().or_else(|| super::modules::base_namespace(snapshot)),
            source_path: settings.source_path.clone().unwrap_or_else(|| first(Holds::Sources, "src")),
            test_path: settings.test_path.clone().unwrap_or_else(|| first(Holds::Tests, "test")),
            migrations_path: settings.migrations.path.clone().unwrap_or_else(|| "resources/migrations".to_owned()),
            schema: settings
                .schema
                .unwrap_or_else(|| if uses_malli() { SchemaLibrary::Malli } else { SchemaLibrary::Spec }),
        }
    }
}

/// The application's own paths as they are written. Those for tests usually take an alias.
fn paths(project: &Project, holds: Holds) -> Vec<&str> {
    let own = project.paths.iter().filter(|path| project.is_built_by(path.tool) && path.item.holds == holds);
    let written = own.filter(|path| path.is_main || holds == Holds::Tests).map(|path| path.item.written.as_str());
    let mut seen = HashSet::new();
    written.filter(|path| seen.insert(*path)).collect()
}

pub fn describe(workspace: &Workspace, settings: &Settings, snapshot: &Snapshot) -> String {
    let project = Project::read(workspace, workspace.root());
    let layout = Layout::of(settings, &project, snapshot);
    let tools = Vec::from_iter(project.tools.iter().map(|tool| format!("{} ({})", tool.title(), tool.file())));
    let libraries = project.libraries.iter().filter(|library| project.is_built_by(library.tool));
    let libraries = BTreeSet::from_iter(libraries.map(|library| library.item.written.as_str()));
    let schema = if layout.schema == SchemaLibrary::Malli { "Malli" } else { "clojure.spec" };
    let facts = [
        ("Build tool", if tools.is_empty() { "none at the workspace's root".into() } else { tools.join(", ") }),
        ("Not read", project.faults.join("; ")),
        ("Source paths", paths(&project, Holds::Sources).join(", ")),
        ("Resource paths", paths(&project, Holds::Resources).join(", ")),
        ("Test paths", paths(&project, Holds::Tests).join(", ")),
        ("Test runner", test_runner(&project).to_owned()),
        ("Base namespace", layout.base_ns.unwrap_or_default()),
        ("Libraries", Vec::from_iter(libraries).join(", ")),
        ("Datasource", settings.datasource.clone().unwrap_or_default()),
        (
            "`generate` writes",
            format!(
                "{schema} schemas, into {}, {} and {}",
                layout.source_path, layout.test_path, layout.migrations_path
            ),
        ),
    ];
    let known = facts.iter().filter(|(_, fact)| !fact.is_empty());
    let mut text = String::from_iter(known.map(|(label, fact)| format!("{label}: {fact}\n")));
    if !project.aliases.is_empty() {
        text += &format!("Aliases:\n  {}\n", project.aliases.join("\n  "));
    }
    text += &guidelines(workspace, settings, (ANSWER_LIMIT - 1000).saturating_sub(text.len()));
    text.trim_end().to_owned()
}

fn test_runner(project: &Project) -> &'static str {
    if crate::features::testing::uses_kaocha(project) {
        "Kaocha"
    } else if project.libraries.iter().any(|library| library.item.written.ends_with("/test-runner")) {
        "clojure.test, by Cognitect's test-runner"
    } else if project.tools.contains(&Tool::Leiningen) {
        "clojure.test, by `lein test`"
    } else {
        "clojure.test"
    }
}

/// The files share `room`; a short one leaves its part to those after it.
fn guidelines(workspace: &Workspace, settings: &Settings, mut room: usize) -> String {
    let usual = USUAL_GUIDELINES.into_iter().filter(|name| workspace.root().join(name).exists());
    let names = settings.guidelines.iter().map(String::as_str).chain(usual);
    let (mut files, mut seen, mut text) = (Vec::new(), HashSet::new(), String::new());
    for name in names {
        match prose(workspace, name) {
            Ok((path, content)) => files.extend(seen.insert(path).then_some((name, content))),
            Err(error) => text += &format!("Not read: {error:#}\n"),
        }
    }
    files.sort_by_key(|(_, content)| content.len());
    for (done, (name, content)) in files.iter().enumerate() {
        let shown = head(content, room / (files.len() - done));
        let cut = if shown.len() < content.len() { "\n[cut: read the file for the rest]" } else { "" };
        text += &format!("\n--- {name} ---\n{}{cut}\n", shown.trim_end());
        room -= shown.len();
    }
    text
}

fn prose(workspace: &Workspace, name: &str) -> Result<(PathBuf, String)> {
    let path = workspace.resolve(name)?;
    let text = workspace.read_as(name.as_ref(), Sort::Prose)?;
    Ok((path, text[bom_len(&text)..].replace("\r\n", "\n")))
}
