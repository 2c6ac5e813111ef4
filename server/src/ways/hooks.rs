//! `pillion hook`: Claude Code's after-edit hook. It tells the model what is wrong with the file just written.

use crate::features::brackets;
use crate::features::lint::{self, Change, Level};
use crate::index::with_program_once;
use crate::text::{ANSWER_LIMIT, count, shorten};
use crate::threads::blocking;
use crate::workspace::files::{self, Sort, has_clojure_syntax};
use crate::workspace::project::root_for;
use crate::workspace::{Decoded, Workspace};
use anyhow::{Context, Result, ensure};
use pillion_repair::{Outcome, repair};
use serde::Deserialize;
use serde_json::json;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const EVENT: &str = "PostToolUse";
/// An event holds the text of the file, before and after.
const EVENT_LIMIT: u64 = 64 << 20;
const FINDINGS_SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "Reads a PostToolUse event on stdin. `pillion setup claude-code --hook` installs it.")]
pub struct Args {
    /// Save a sure bracket repair, instead of only suggesting it
    #[arg(long)]
    write: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    hook_event_name: Option<String>,
    tool_name: String,
    cwd: PathBuf,
    tool_input: Input,
    /// For an edit, it has the text that the file had before.
    tool_response: serde_json::Value,
}

/// The input of `Write`, `Edit` or `MultiEdit`, or one edit of the last.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    file_path: PathBuf,
    old_string: Option<String>,
    new_string: Option<String>,
    edits: Vec<Input>,
}

/// What to tell the model.
#[derive(Default)]
struct Report {
    parts: Vec<String>,
    /// Whether the file is left in a state that the model must mend.
    is_broken: bool,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let input = Decoded::read(io::stdin(), EVENT_LIMIT, 0).context("cannot read stdin")?;
        let event: Event = serde_json::from_str(&input).context("stdin is not the JSON of a Claude Code hook")?;
        let name = event.hook_event_name.as_deref().unwrap_or(EVENT);
        ensure!(name == EVENT, "this hook checks a file after it is written, so install it for {EVENT}, not {name}");
        let path = std::path::absolute(event.cwd.join(".").join(&event.tool_input.file_path))?;
        if event.tool_name == "Read" || !has_clojure_syntax(&path) {
            return Ok(ExitCode::SUCCESS);
        }
        let name = path.strip_prefix(&event.cwd).unwrap_or(&path).display().to_string();
        let report =
            blocking(move || self.check(&path, &event)).await.with_context(|| format!("cannot check {name}"))?;
        if !report.parts.is_empty() {
            let words = shorten(&format!("{name}:\n{}", report.parts.join("\n")), ANSWER_LIMIT / 2);
            // Plain output would reach only the transcript. After the edit, "block" undoes nothing: it prompts the model.
            let answer = if report.is_broken {
                json!({"decision": "block", "reason": words})
            } else {
                json!({"hookSpecificOutput": {"hookEventName": EVENT, "additionalContext": words}})
            };
            writeln!(io::stdout(), "{answer}")?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn check(&self, path: &Path, event: &Event) -> Result<Report> {
        // The agent may have been let write elsewhere, but no link in its folder may lead the hook there.
        let saved = match Workspace::open(Some(&event.cwd)) {
            Ok(workspace) if path.starts_with(&event.cwd) && path.is_symlink() => {
                workspace.read_as(path, Sort::Clojure)
            }
            _ => files::read(path, Sort::Clojure),
        }?;
        let mut text = saved.to_string();
        let mut report = Report::default();
        match repair(&text) {
            Outcome::Valid { .. } => {}
            Outcome::Repaired(repair) if self.write => {
                brackets::save(path, "the file", &saved, &repair.text).context("cannot save its repair")?;
                let changes = brackets::describe_repair(&text, &repair);
                report
                    .parts
                    .push(format!("Its brackets were repaired, so read it again before the next edit.\n{changes}"));
                text = repair.text;
            }
            outcome => {
                let words = format!("The file does not read as it is saved. {}", brackets::describe(&text, &outcome));
                return Ok(Report { parts: vec![words], is_broken: true });
            }
        }
        let (real, old) = (dunce::canonicalize(path)?, event.text_before(&saved));
        let here = Workspace::open(Some(&event.cwd.join(".")))?;
        let workspace = Workspace::open(Some(root_for(&real, here.root())))?;
        let change = Change { path: &real, from: &real, old: old.as_deref(), new: &text };
        let mut findings = with_program_once(&workspace, |program| lint::caused_by(program, &[change]));
        report.is_broken = findings.iter().any(|(_, finding)| finding.level == Level::Error);
        findings.sort_by_key(|(_, finding)| finding.level != Level::Error);
        report.parts.extend(findings.iter().take(FINDINGS_SHOWN).map(|(path, finding)| match *path == real {
            true => finding.to_string(),
            false => format!("{}:{finding}", here.display(path)),
        }));
        if let Some(more @ 1..) = findings.len().checked_sub(FINDINGS_SHOWN) {
            report.parts.push(format!("and {}", count(more, "more finding")));
        }
        Ok(report)
    }
}

impl Event {
    /// The text that the file had before it became `saved`, if the event tells.
    fn text_before(&self, saved: &str) -> Option<String> {
        if let Some(original) = self.tool_response["originalFile"].as_str() {
            return Some(original.to_owned());
        }
        let edits =
            std::iter::once(&self.tool_input).chain(&self.tool_input.edits).filter(|edit| edit.new_string.is_some());
        let edits = Some(Vec::from_iter(edits)).filter(|edits| !edits.is_empty())?;
        edits.iter().rev().try_fold(saved.replace("\r\n", "\n"), |text, edit| {
            let [old, new] = [&edit.old_string, &edit.new_string].map(|it| Some(it.as_ref()?.replace("\r\n", "\n")));
            let new = new.filter(|new| !new.is_empty() && text.matches(new.as_str()).count() == 1)?;
            Some(text.replacen(&new, &old?, 1))
        })
    }
}
