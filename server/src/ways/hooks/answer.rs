//! What a hook has to say, in the form that gets it to each client's model.

use super::event::Voice;
use crate::text::{ANSWER_LIMIT, shorten};
use anyhow::Result;
use serde_json::json;
use std::io::{self, Write};
use std::process::ExitCode;

pub struct Answer {
    pub weight: Weight,
    pub words: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    /// For the model to know.
    Context,
    /// The code is left in a state that the model must mend.
    Fault,
    /// The model is not to stop yet.
    GoOn,
    /// For the person alone.
    Aside,
}

impl Answer {
    /// `event` is the client's name for what it answers.
    pub fn give(self, voice: Voice, event: &str) -> Result<ExitCode> {
        // Claude Code, Copilot and Cursor take about 10 KB.
        let words = shorten(&self.words, ANSWER_LIMIT / 2);
        let context = json!({"hookEventName": event, "additionalContext": words});
        let block = json!({"decision": "block", "reason": words});
        let answer = match (voice, self.weight) {
            (Voice::Windsurf, _) => {
                writeln!(io::stderr(), "{words}")?;
                return Ok(ExitCode::from(2));
            }
            (Voice::Cursor, Weight::GoOn) => json!({"followup_message": words}),
            (Voice::Cursor, Weight::Aside) => json!({}),
            (Voice::Cursor, _) => json!({"additional_context": words}),
            (_, Weight::Aside) => json!({"systemMessage": words}),
            // Copilot CLI reads the flat fields, and VS Code the nested ones.
            (Voice::Stamped, Weight::GoOn) => {
                let nested = json!({"hookEventName": event, "decision": "block", "reason": words});
                json!({"decision": "block", "reason": words, "hookSpecificOutput": nested})
            }
            (Voice::Stamped, _) => json!({"additionalContext": words, "hookSpecificOutput": context}),
            (_, Weight::GoOn) => block,
            // Here "block" undoes nothing and prompts the model. In the others it would hide the tool's own result.
            (Voice::ClaudeCode, Weight::Fault) if event == "PostToolUse" => block,
            _ => json!({"hookSpecificOutput": context}),
        };
        writeln!(io::stdout(), "{answer}")?;
        Ok(ExitCode::SUCCESS)
    }
}
