//! OpenAI function calling, as Chat Completions has it: tools as functions, and tool calls answered by tool messages.

use super::route::Route;
use crate::features::listing::Listing;
use crate::tools::Answer;
use anyhow::{Context, Result, bail, ensure};
use futures::{StreamExt, stream};
use pillion_relay::framing::{MAX_LINE, json_line};
use serde_json::{Map, Value, json};
use std::io::{Write, stdout};
use std::process::ExitCode;
use tokio_util::codec::{FramedRead, LinesCodec};

/// How many of one message's calls run at once.
const AT_ONCE: usize = 64;

pub fn function(tool: &Listing) -> Value {
    // The API refuses an object schema that has no `properties`.
    let mut parameters = json!({"type": "object", "properties": {}});
    for (key, value) in tool.input_schema.as_object().into_iter().flatten().filter(|(key, _)| *key != "$schema") {
        parameters[key] = value.clone();
    }
    json!({"type": "function", "function": {"name": tool.name, "description": tool.description, "parameters": parameters}})
}

/// A line that is no message ends the run: nothing could be printed for it, and its sender would wait for ever.
pub async fn answer_stdin(route: &Route) -> Result<ExitCode> {
    let mut lines = FramedRead::new(tokio::io::stdin(), LinesCodec::new_with_max_length(MAX_LINE)).enumerate();
    while let Some((index, line)) = route.unless_interrupted(async { Ok(lines.next().await) }).await? {
        let calls = line
            .with_context(|| format!("expected UTF-8, of at most {} MiB", MAX_LINE >> 20))
            .and_then(|line| tool_calls(&line));
        let calls = calls.with_context(|| format!("line {} of stdin", index + 1))?;
        let mut messages = stream::iter(&calls).map(|call| tool_message(route, call)).buffered(AT_ONCE);
        // Dropping a call would not interrupt it, so the rest end before a closed stdout is reported.
        let mut written = Ok(());
        while let Some(message) = messages.next().await {
            written = written.and_then(|()| stdout().write_all(&json_line(&message)));
        }
        written?;
    }
    Ok(ExitCode::SUCCESS)
}

fn tool_calls(line: &str) -> Result<Vec<Value>> {
    let line = line.trim_prefix('\u{feff}').trim();
    if line.is_empty() {
        return Ok(Vec::new());
    }
    let mut message: Map<String, Value> = serde_json::from_str(line).context("expected one JSON object a line")?;
    match message.remove("tool_calls").unwrap_or_default() {
        Value::Array(calls) => Ok(calls),
        Value::Null if message.contains_key("role") => Ok(Vec::new()),
        _ => bail!(
            "expected a message, with `role` and an array of `tool_calls`: of a completion, its choices[0].message"
        ),
    }
}

async fn tool_message(route: &Route, call: &Value) -> Value {
    let content = match run(route, &call["function"]).await {
        Ok(Answer { text, is_error, .. }) if !is_error || text.starts_with("error: ") => text,
        Ok(Answer { text, .. }) => format!("error: {text}"),
        Err(error) => format!("error: {error:#}"),
    };
    json!({"role": "tool", "tool_call_id": call["id"], "content": content})
}

async fn run(route: &Route, function: &Value) -> Result<Answer> {
    let name = function["name"].as_str().context("the call has no `function.name`")?;
    let arguments = match &function["arguments"] {
        Value::String(text) if text.trim().is_empty() => Value::Null,
        Value::String(text) => {
            serde_json::from_str(text).context("the arguments are not valid JSON, so nothing was run")?
        }
        parsed => parsed.clone(),
    };
    ensure!(arguments.is_object() || arguments.is_null(), "the arguments must be a JSON object, so nothing was run");
    route.call(name, if let Value::Object(input) = arguments { input } else { Map::new() }).await
}
