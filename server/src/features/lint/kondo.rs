//! Runs clj-kondo. A repository can give it code to run, so short of `dev` mode it sees none of that.

use super::{Finding, Level};
use crate::workspace::Workspace;
use crate::workspace::shell::HTTP_TOKEN_VARIABLE;
use anyhow::{Context, Result};
use pillion_syntax::edn::{self, Value};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(45);
/// Files a run, which keeps a command line within what Windows allows.
const BATCH: usize = if cfg!(windows) { 100 } else { 2000 };
const OUTPUT: &str = "{:output {:format :json :progress false :canonical-paths true}}";
/// Settings that are data alone. `:hooks` is code, and `:config-paths` leads to more.
const PLAIN_SETTINGS: [&str; 9] = [
    "linters",
    "lint-as",
    "skip-comments",
    "config-in-comment",
    "config-in-ns",
    "config-in-call",
    "config-in-tag",
    "ns-groups",
    "cljc",
];
/// What the built-in rules look for too, with more knowledge of macros. Its findings of these kinds are left out.
const BUILT_IN: [&str; 24] = [
    "syntax",
    "unresolved-symbol",
    "unresolved-var",
    "unresolved-namespace",
    "unresolved-protocol-method",
    "namespace-name-mismatch",
    "invalid-arity",
    "not-a-function",
    "private-call",
    "unexpected-recur",
    "missing-map-value",
    "duplicate-map-key",
    "duplicate-set-key",
    "missing-body-in-when",
    "missing-test-assertion",
    "misplaced-docstring",
    "single-operand-comparison",
    "redefined-var",
    "conflicting-alias",
    "unused-value",
    "unused-binding",
    "unused-namespace",
    "unused-private-var",
    "underscore-in-namespace",
];

/// Whether clj-kondo may run what the repository holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hooks {
    Run,
    Withhold,
}

pub(super) struct Kondo {
    program: PathBuf,
    hooks: Hooks,
    /// The project's `.clj-kondo`, with its settings.
    config: Option<(PathBuf, Option<Value>)>,
}

#[derive(Deserialize)]
struct Output {
    findings: Vec<Reported>,
}

#[derive(Deserialize)]
struct Reported {
    filename: PathBuf,
    row: Option<usize>,
    col: Option<usize>,
    level: String,
    #[serde(rename = "type", default)]
    rule: String,
    message: String,
}

impl Kondo {
    /// A program inside the workspace is the repository's own, and counts as a hook.
    pub fn find(workspace: &Workspace, hooks: Hooks) -> Option<Self> {
        let is_outside = |path: &Path| dunce::canonicalize(path).is_ok_and(|real| !real.starts_with(workspace.root()));
        let is_foreign = |program: &PathBuf| is_outside(program) && program.parent().is_some_and(is_outside);
        let program = which::which_all("clj-kondo").ok()?.find(|program| hooks == Hooks::Run || is_foreign(program))?;
        let folder = Some(workspace.root().join(".clj-kondo")).filter(|folder| folder.is_dir());
        let text = workspace.resolve(".clj-kondo/config.edn").and_then(|path| workspace.read(&path)).ok();
        let config = folder.map(|folder| (folder, text.and_then(|text| edn::read(&text).ok())));
        Some(Self { program: std::path::absolute(program).ok()?, hooks, config })
    }

    /// Whether it may be given this text. An `ns` form or a macro's metadata can hold a hook.
    pub fn may_read(&self, path: &Path, text: &str) -> bool {
        // It takes a path that holds the system's separator for a list of paths.
        let is_one_path = std::env::split_paths(path).count() == 1;
        is_one_path && (self.hooks == Hooks::Run || !(text.contains("clj-kondo") && text.contains("hook")))
    }

    /// Whether the project has configuration that it is not given.
    pub fn lacks_hooks(&self) -> bool {
        let is_settings = |name: std::ffi::OsString| name == "config.edn" || name.to_string_lossy().starts_with('.');
        self.hooks == Hooks::Withhold
            && self.config.as_ref().is_some_and(|(folder, settings)| {
                folder.read_dir().into_iter().flatten().flatten().any(|entry| !is_settings(entry.file_name()))
                    || settings
                        .as_ref()
                        .is_some_and(|all| all.get("hooks").is_some() || all.get("config-paths").is_some())
            })
    }

    pub async fn lint(&self, workspace: &Workspace, files: &[PathBuf]) -> Result<Vec<(PathBuf, Finding)>> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let mut findings = Vec::new();
        for batch in files.chunks(BATCH) {
            let mut command = tokio::process::Command::new(&self.program);
            command.stdin(Stdio::null()).env_remove(HTTP_TOKEN_VARIABLE).kill_on_drop(true);
            if self.hooks == Hooks::Run {
                command.current_dir(workspace.root());
            } else {
                std::fs::write(scratch.path().join("config.edn"), self.plain_settings().to_string())?;
                command.current_dir(scratch.path()).arg("--config-dir").arg(scratch.path()).args(["--cache", "false"]);
                command.env_remove("CLJ_KONDO_EXTRA_CONFIG_DIR");
            }
            let run = command.args(["--config", OUTPUT, "--lint"]).args(batch).output();
            let output = tokio::time::timeout(PATIENCE, run).await.ok().context("it took too long")??;
            let added = parse(&output)?.findings.into_iter().filter(|it| !BUILT_IN.contains(&it.rule.as_str()));
            findings.extend(added.map(|reported| {
                let level = match reported.level.as_str() {
                    "error" => Level::Error,
                    "warning" => Level::Warning,
                    _ => Level::Info,
                };
                let (line, column) = (reported.row.unwrap_or(1), reported.col.unwrap_or(1));
                let Reported { filename, rule, message, .. } = reported;
                (workspace.root().join(filename), Finding { line, column, level, rule, message, fix: String::new() })
            }));
        }
        Ok(findings)
    }

    fn plain_settings(&self) -> Value {
        let all = self.config.as_ref().and_then(|(_, settings)| settings.as_ref()?.as_map()).unwrap_or_default();
        let plain = all.iter().filter(|(key, _)| key.as_keyword().is_some_and(|key| PLAIN_SETTINGS.contains(&key)));
        Value::Map(plain.map(|(key, value)| (key.clone(), without_hooks(value))).collect())
    }
}

/// Also without tagged values, since `#include` reads another file.
fn without_hooks(value: &Value) -> Value {
    let each = |items: &[Value]| items.iter().map(without_hooks).collect();
    match value {
        Value::Map(entries) => {
            let kept = entries.iter().filter(|(key, _)| key.as_keyword() != Some("hooks"));
            Value::Map(kept.map(|(key, value)| (without_hooks(key), without_hooks(value))).collect())
        }
        Value::List(items) => Value::List(each(items)),
        Value::Vector(items) => Value::Vector(each(items)),
        Value::Set(items) => Value::Set(each(items)),
        Value::Tagged(..) => Value::Nil,
        plain => plain.clone(),
    }
}

/// The report is the last line; hooks may print before it.
fn parse(output: &std::process::Output) -> Result<Output> {
    let stdout = String::from_utf8_lossy(&output.stdout);
    stdout.lines().rev().find_map(|line| serde_json::from_str(line).ok()).with_context(|| {
        let stderr = String::from_utf8_lossy(&output.stderr);
        format!("it gave no report ({}): {}", output.status, crate::text::shorten(stderr.trim(), 300))
    })
}
