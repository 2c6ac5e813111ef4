//! What a client sends to a hook, in one shape for all of them.
//!
//! The client is told by its event and not by a flag, since several also run the hooks that are set up for Claude Code.

use super::memory::{Digest, digest};
use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Start,
    Before,
    After,
    AfterFailure,
    Stop,
}

/// Whose form the answer takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    /// Our plugin for OpenCode has it too.
    ClaudeCode,
    Codex,
    Cursor,
    /// Gemini CLI, Copilot CLI and VS Code, whose events have a `timestamp` and are otherwise much alike.
    Stamped,
    Windsurf,
}

/// What a tool may have done to files.
#[derive(PartialEq)]
pub enum Reach {
    Nothing,
    /// By their absolute paths.
    Files(Vec<PathBuf>),
    /// A shell command.
    Anything,
    /// Our own `edit_forms`, which tells its findings itself.
    AnythingTold,
}

pub struct Event {
    /// As the client has it.
    pub name: String,
    pub moment: Moment,
    pub voice: Voice,
    /// Absolute, with symlinks resolved.
    pub cwd: PathBuf,
    pub reach: Reach,
    pub conversation: Digest,
    /// The same before and after one call of a tool.
    pub call: Digest,
    fields: Value,
}

/// The first of `keys` that has text.
fn text<'v>(value: &'v Value, keys: &[&str]) -> Option<&'v str> {
    keys.iter().find_map(|key| value[key].as_str().filter(|text| !text.is_empty()))
}

impl Event {
    pub fn parse(input: &str) -> Result<Self> {
        let fields: serde_json::Map<_, _> = serde_json::from_str(input.trim_prefix('\u{feff}'))
            .context("stdin is not the JSON of a client's hook event")?;
        let fields = Value::Object(fields);
        let name = text(&fields, &["hook_event_name", "hookEventName", "agent_action_name"]).unwrap_or("PostToolUse");
        let moment = match name.to_ascii_lowercase().as_str() {
            "sessionstart" => Moment::Start,
            "pretooluse" | "beforetool" | "pre_write_code" | "pre_run_command" => Moment::Before,
            "posttooluse" | "aftertool" | "post_write_code" | "post_run_command" => Moment::After,
            "posttoolusefailure" => Moment::AfterFailure,
            "stop" | "afteragent" => Moment::Stop,
            _ => bail!("this hook has nothing to do at {name}. `pillion setup` installs it for the right events."),
        };
        let marks = [
            ("agent_action_name", Voice::Windsurf),
            ("cursor_version", Voice::Cursor),
            ("turn_id", Voice::Codex),
            ("timestamp", Voice::Stamped),
        ];
        let voice = marks.iter().find(|(key, _)| !fields[key].is_null()).map_or(Voice::ClaudeCode, |(_, voice)| *voice);

        let input = input_of(&fields);
        let cwd = text(&fields, &["cwd"]).or(text(input, &["cwd"])).or(fields["workspace_roots"][0].as_str());
        let cwd = std::path::absolute(cwd.unwrap_or("."))?;
        // A command may have removed the folder that it ran in.
        let cwd = dunce::canonicalize(&cwd).unwrap_or(cwd);
        let reach = match reach_of(text(&fields, &["tool_name", "agent_action_name"]).unwrap_or_default(), input) {
            _ if fields["tool_target_is_remote"] == true => Reach::Nothing,
            Reach::Files(paths) => Reach::Files(paths.iter().map(|path| cwd.join(path)).collect()),
            reach => reach,
        };
        let session = text(&fields, &["conversation_id", "session_id", "sessionId", "trajectory_id"]);
        let call = json!([session, Some(&fields["tool_use_id"]).filter(|id| id.is_string()).unwrap_or(input)]);
        let (conversation, call) = (digest(session.unwrap_or_default()), digest(&call.to_string()));
        Ok(Self { name: name.to_owned(), moment, voice, cwd, reach, conversation, call, fields })
    }

    /// At a stop: whether the agent has only gone on because a hook told it to. Cursor says only that one ever did.
    pub fn is_sent_back(&self, was_last_time: bool) -> bool {
        self.fields["stop_hook_active"].as_bool().unwrap_or(was_last_time)
    }

    /// At a stop: whether the person or an error ended the turn.
    pub fn is_cut_short(&self) -> bool {
        matches!(self.fields["status"].as_str(), Some("aborted" | "error"))
    }

    /// The text that the one edited file had before it became `saved`, if the event tells.
    pub fn text_before(&self, saved: &str) -> Option<String> {
        if let Some(original) = self.fields["tool_response"]["originalFile"].as_str() {
            return Some(original.to_owned());
        }
        let input = input_of(&self.fields);
        let edits = std::iter::once(input).chain(input["edits"].as_array().into_iter().flatten());
        let edits = Vec::from_iter(edits.filter(|edit| edit["new_string"].is_string()));
        edits.first()?;
        edits.iter().rev().try_fold(saved.replace("\r\n", "\n"), |text, edit| {
            let [old, new] = ["old_string", "new_string"].map(|key| Some(edit[key].as_str()?.replace("\r\n", "\n")));
            let new = new.filter(|new| !new.is_empty() && text.matches(new.as_str()).count() == 1)?;
            Some(text.replacen(&new, &old?, 1))
        })
    }
}

fn input_of(fields: &Value) -> &Value {
    fields.get("tool_input").unwrap_or(&fields["tool_info"])
}

/// By the words in the tool's name, as clients add and rename tools, and some run a hook for every one.
fn reach_of(tool: &str, input: &Value) -> Reach {
    let tool = tool.to_ascii_lowercase();
    let is_any = |words: &[&str]| words.iter().any(|word| tool.contains(word));
    if tool.ends_with("edit_forms") {
        Reach::AnythingTold
    } else if is_any(&["bash", "shell", "terminal", "command"]) {
        Reach::Anything
    } else if is_any(&["edit", "write", "create", "replace", "patch", "delete"]) {
        let mut paths = paths_in(input);
        paths.sort();
        paths.dedup();
        Reach::Files(paths)
    } else {
        Reach::Nothing
    }
}

/// The files that an editing tool's input names, in its fields or in the headers of a patch.
fn paths_in(input: &Value) -> Vec<PathBuf> {
    const HEADERS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    match input {
        Value::String(patch) => {
            let named = patch.lines().filter_map(|line| HEADERS.iter().find_map(|header| line.strip_prefix(header)));
            named.map(|path| path.trim().into()).collect()
        }
        Value::Array(items) => items.iter().flat_map(paths_in).collect(),
        Value::Object(fields) => match text(input, &["file_path", "filePath", "path"]) {
            Some(path) => vec![path.into()],
            None => fields.values().flat_map(paths_in).collect(),
        },
        _ => Vec::new(),
    }
}
