//! Calls a custom tool's function, and words what it printed and returned.

use super::definition::CustomTool;
use super::input::conform;
use crate::repl::{Halt, Limits, Printed, Repls, Script, Transcript};
use crate::text::{ANSWER_LIMIT, shorten};
use crate::workspace::agents::Caller;
use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use serde_json::{Value, json};

static INVOKE: Script = script_with_data!("invoke.cljc");

/// The characters that a printed value may take, and the bytes that output may take beside it.
const VALUE_LIMIT: usize = 12_000;
const OUTPUT_LIMIT: usize = 3_500;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Returned {
    value: Printed,
    is_map: bool,
    /// Null unless it is a map that JSON can hold.
    data: Value,
}

impl CustomTool {
    /// Gives the answer's text, and a map's structured form.
    pub async fn run(&self, mut input: Value, repls: &Repls, caller: &Caller) -> Result<(String, Option<Value>)> {
        if input.is_null() {
            input = json!({});
        }
        conform(&mut input, &self.listing.input_schema).map_err(|error| {
            anyhow!("bad input for `{}`: {}", self.listing.name, shorten(&format!("{error:#}"), 400))
        })?;
        // The agent's turn keeps its calls in order, and puts this one within reach of `interrupt`.
        let turn = repls.turn(self.repl.clone(), caller, None, self.timeout).await?;
        let args = json!({"ns": self.ns, "name": self.symbol, "arguments": input, "limit": VALUE_LIMIT});
        let (limits, mut transcript) = (Limits::new(self.timeout, &turn.caller.cancel), Transcript::default());
        let returned = self.repl.run_script::<Returned>(&INVOKE, &args, &limits, &mut transcript).await;
        let output = transcript.render_within(OUTPUT_LIMIT);
        let Returned { value, is_map, data } = match returned.map_err(|error| turn.tell_fate(error).downcast::<Halt>())
        {
            Ok(returned) => returned,
            Err(Ok(halt)) => bail!("{output}error: {}", halt.describe("the tool's `:timeout-ms` allows more")),
            Err(Err(error)) => bail!("{output}error: {error:#}"),
        };
        let structured = Some(data).filter(|data| data.is_object() && data.to_string().len() <= ANSWER_LIMIT);
        let mut text = if output.is_empty() { value.text } else { format!("{output}=> {}", value.text) };
        if value.cut {
            text = format!("{text}\nnote: the value was cut. {}", super::NARROW);
        }
        if is_map && structured.is_none() {
            text += "\nnote: there is no structuredContent: the map is too large or deep, or two keys are the same in JSON.";
        }
        Ok((text, structured))
    }
}
