//! How a project is built, laid out and tested, and the guidelines that it has written for itself.

use super::build::Build;
use super::settings::{SchemaLibrary, Settings};
use crate::index::Snapshot;
use crate::text::{ANSWER_LIMIT, head};
use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use pillion_syntax::position::bom_len;
use std::collections::HashSet;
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

/// Only prose is shown, so that neither a setting nor a symlink can put a file of secrets in an answer.
const PROSE: [&str; 7] = [".md", ".mdc", ".adoc", ".org", ".rst", ".txt", ".cursorrules"];

/// Where new code goes, and what it is written with.
pub struct Layout {
    pub base_ns: Option<String>,
    pub source_path: String,
    pub test_path: String,
    pub migrations_path: String,
    pub schema: SchemaLibrary,
}

impl Layout {
    pub fn of(settings: &Settings, build: &Build, snapshot: &Snapshot) -> Self {
        let first = |paths: &[String], usual: &str| {
            let mut for_clojure = paths.iter().filter(|path| !path.contains("resources") && !path.ends_with("cljs"));
            let named = paths.iter().find(|path| *path == usual || **path == format!("{usual}/clj"));
            named.or(for_clojure.next()).map_or(usual, String::as_str).to_owned()
        };
        let uses_malli = || build.has("metosin/malli") || !snapshot.files_mentioning("malli.core").is_empty();
        Self {
            base_ns: settings.base_ns.clone().or_else(|| super::modules::base_namespace(snapshot)),
            source_path: settings.source_path.clone().unwrap_or_else(|| first(&build.source_paths, "src")),
            test_path: settings.test_path.clone().unwrap_or_else(|| first(&build.test_paths, "test")),
            migrations_path: settings.migrations.path.clone().unwrap_or_else(|| "resources/migrations".to_owned()),
            schema: settings
                .schema
                .unwrap_or_else(|| if uses_malli() { SchemaLibrary::Malli } else { SchemaLibrary::Spec }),
        }
    }
}

pub fn describe(workspace: &Workspace, settings: &Settings, snapshot: &Snapshot) -> String {
    let build = Build::read(workspace, workspace.root());
    let layout = Layout::of(settings, &build, snapshot);
    let schema = if layout.schema == SchemaLibrary::Malli { "Malli" } else { "clojure.spec" };
    let facts = [
        (
            "Build tool",
            if build.tools.is_empty() { "none at the workspace's root".into() } else { build.tools.join(", ") },
        ),
        ("Not read", build.faults.join("; ")),
        ("Source paths", build.source_paths.join(", ")),
        ("Test paths", build.test_paths.join(", ")),
        ("Test runner", test_runner(workspace, &build).to_owned()),
        ("Base namespace", layout.base_ns.unwrap_or_default()),
        ("Libraries", Vec::from_iter(build.libraries.iter().map(String::as_str)).join(", ")),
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
    if !build.aliases.is_empty() {
        text += &format!("Aliases:\n  {}\n", build.aliases.join("\n  "));
    }
    text += &guidelines(workspace, settings, (ANSWER_LIMIT - 1000).saturating_sub(text.len()));
    text.trim_end().to_owned()
}

fn test_runner(workspace: &Workspace, build: &Build) -> &'static str {
    if crate::features::testing::uses_kaocha(workspace.root()) {
        "Kaocha"
    } else if build.libraries.iter().any(|library| library.ends_with("/test-runner")) {
        "clojure.test, by Cognitect's test-runner"
    } else if workspace.root().join("project.clj").exists() {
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
    let lowercase = path.to_string_lossy().to_lowercase();
    ensure!(
        PROSE.iter().any(|ending| lowercase.ends_with(ending)),
        "{name} is not a file of prose, such as .md or .txt"
    );
    let text = workspace.read(&path)?;
    Ok((path, text[bom_len(&text)..].replace("\r\n", "\n")))
}
