//! Where each client keeps its hooks, and the entries that have it run `pillion hook`.

use super::catalog::{Base, CLAUDE_FOLDER};
use super::{Client, Scope, json};
use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::path::PathBuf;

const OPENCODE_PLUGIN: &str = include_str!("opencode.js");
/// Longer than the tests at a stop may take.
const STOP_SECONDS: u32 = 90;

/// How a file lists what to run at an event.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Groups, each of a matcher and its commands.
    Grouped,
    /// Commands, each with its own matcher.
    Flat,
    /// The file is a program.
    Plugin,
}

struct Hooks {
    project: &'static str,
    global: (Base, &'static str),
    shape: Shape,
    /// The client's names for the start of a conversation, and for its agent's stop.
    start_and_stop: Option<[&'static str; 2]>,
    /// The events before a tool, and after it.
    before: &'static [&'static str],
    after: &'static [&'static str],
    /// The matcher for the tools that change files. Without one, the hook runs for every tool.
    tools: Option<&'static str>,
}

impl Client {
    fn hooks(self) -> Hooks {
        let usual = |project, global, tools| Hooks {
            project,
            global,
            shape: Shape::Grouped,
            start_and_stop: Some(["SessionStart", "Stop"]),
            before: &["PreToolUse"],
            // A command that fails may have changed files first.
            after: &["PostToolUse", "PostToolUseFailure"],
            tools,
        };
        match self {
            Self::ClaudeCode => usual(
                ".claude/settings.json",
                (Base::Movable(".claude", CLAUDE_FOLDER), "settings.json"),
                Some("^(Edit|MultiEdit|Write|Bash|PowerShell|mcp__.*edit_forms)$"),
            ),
            Self::Codex => Hooks {
                after: &["PostToolUse"],
                ..usual(
                    ".codex/hooks.json",
                    (self.spec().global.0, "hooks.json"),
                    Some("^(apply_patch|Bash|mcp__.*edit_forms)$"),
                )
            },
            Self::Gemini => Hooks {
                start_and_stop: Some(["SessionStart", "AfterAgent"]),
                before: &["BeforeTool"],
                after: &["AfterTool"],
                ..usual(
                    ".gemini/settings.json",
                    self.spec().global,
                    Some("^(replace|write_file|run_shell_command|.*edit_forms)$"),
                )
            },
            // They read the same files, and under these names they send events of one form.
            Self::CopilotCli | Self::Vscode => Hooks {
                shape: Shape::Flat,
                ..usual(".github/hooks/pillion.json", (Self::CopilotCli.spec().global.0, "hooks/pillion.json"), None)
            },
            Self::Cursor => Hooks {
                shape: Shape::Flat,
                start_and_stop: Some(["sessionStart", "stop"]),
                before: &["preToolUse"],
                after: &["postToolUse", "postToolUseFailure"],
                ..usual(
                    ".cursor/hooks.json",
                    (self.spec().global.0, "hooks.json"),
                    Some("Write|Edit|StrReplace|Delete|Shell|edit_forms"),
                )
            },
            Self::Windsurf => Hooks {
                shape: Shape::Flat,
                start_and_stop: None,
                before: &["pre_write_code", "pre_run_command"],
                after: &["post_write_code", "post_run_command"],
                ..usual(".windsurf/hooks.json", (self.spec().global.0, "hooks.json"), None)
            },
            Self::Opencode => Hooks {
                shape: Shape::Plugin,
                ..usual(".opencode/plugins/pillion.js", (self.spec().global.0, "opencode/plugins/pillion.js"), None)
            },
        }
    }

    pub fn hooks_file(self, scope: Scope, workspace: &Workspace) -> Result<PathBuf> {
        let Hooks { project, global: (base, global), .. } = self.hooks();
        Ok(if self.scope(scope) == Scope::Project {
            workspace.root().join(project)
        } else {
            base.folder()?.join(global)
        })
    }

    /// `text` with our hooks in it. `program` is `pillion` as it is started directly, and `in_shell` as a shell reads it.
    pub(super) fn with_hooks(self, text: &str, program: &str, in_shell: &str) -> Result<String> {
        let hooks = self.hooks();
        if hooks.shape == Shape::Plugin {
            let is_ours = text.trim().is_empty() || plugin_program(text).is_some();
            ensure!(is_ours, "it is not the plugin that `pillion setup` writes; rename or remove it first");
            return Ok(OPENCODE_PLUGIN.replacen("\"pillion\"", &json!(program).to_string(), 1));
        }
        let [start, stop] = hooks.start_and_stop.map_or([None; 2], |names| names.map(Some));
        let entries = start.iter().chain(hooks.before).chain(hooks.after).chain(&stop).map(|event| {
            // Copilot, which reads Claude Code's file too, refuses a tool if this fails, as it does without `pillion`.
            let must_succeed = *event == "PreToolUse" && self != Self::Codex;
            let mut hook = json!({"type": "command", "command": format!("{in_shell} hook{}", if must_succeed { "; exit 0" } else { "" })});
            match self {
                Self::Windsurf => hook = json!({"command": hook["command"], "show_output": hooks.after.contains(event)}),
                Self::Gemini if Some(*event) == stop => hook["timeout"] = json!(STOP_SECONDS * 1000),
                _ if Some(*event) == stop => hook["timeout"] = json!(STOP_SECONDS),
                _ => {}
            }
            let mut entry = if hooks.shape == Shape::Grouped { json!({"hooks": [hook]}) } else { hook };
            if let Some(tools) = hooks.tools.filter(|_| ![start, stop].contains(&Some(event))) {
                entry["matcher"] = json!(tools);
            }
            (*event, entry)
        });
        let version = (hooks.shape == Shape::Flat && self != Self::Windsurf).then_some(1);
        json::with_hooks(text, version, entries)
    }

    /// The program that each of our hooks in `text` runs, with `$HOME` left as it is.
    pub(super) fn hook_programs(self, text: &str) -> Result<Vec<String>> {
        if self.hooks().shape == Shape::Plugin {
            return Ok(Vec::from_iter(plugin_program(text)));
        }
        let lines = json::hook_commands(text)?;
        Ok(lines.iter().filter_map(|line| shlex::split(split_command(line)?.0)?.pop()).collect())
    }
}

fn plugin_program(text: &str) -> Option<String> {
    let literal = text.lines().find_map(|line| line.trim_end().strip_circumfix("const PILLION = ", ";"))?;
    serde_json::from_str::<Value>(literal).ok()?.as_str().map(String::from)
}

/// A command line that runs `pillion hook`: what is before ` hook`, and the rest.
pub(super) fn split_command(line: &str) -> Option<(&str, &str)> {
    let mut parts = line.match_indices(" hook").map(|(at, _)| line.split_at(at));
    parts.find(|(program, _)| program.trim_end_matches(['\'', '"']).trim_suffix(".exe").ends_with("pillion"))
}
