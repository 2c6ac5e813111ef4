//! `pillion eval`, `call` and `tools`: tools from a shell, Pillion's own or any other MCP server's.

mod openai;
mod route;
mod target;

use crate::features::listing::Listing;
use crate::workspace::Decoded;
use anyhow::{Context, Result};
use route::Route;
use serde_json::{Map, Value, json};
use std::io::{Write, stdin, stdout};
use std::process::ExitCode;
use target::{AnyTarget, Target};

#[derive(clap::Args)]
pub struct Eval {
    /// The code, or - to read it from stdin
    #[arg(allow_negative_numbers = true)]
    code: String,
    /// The namespace, for this call only
    #[arg(long)]
    ns: Option<String>,
    /// Which REPL, when there are several. `new` starts one
    #[arg(long, value_name = "NAME")]
    repl: Option<String>,
    /// Interrupt it after this long [default: 10000]
    #[arg(long, value_name = "MS")]
    timeout_ms: Option<u64>,
    #[command(flatten)]
    target: Target,
}

impl Eval {
    pub async fn run(self) -> Result<ExitCode> {
        let code = or_stdin(self.code)?;
        let mut input = json!({"code": code, "ns": self.ns, "repl": self.repl, "timeout_ms": self.timeout_ms});
        input.as_object_mut().into_iter().for_each(|input| input.retain(|_, value| !value.is_null()));
        let input = serde_json::from_value(input)?;
        call_and_print(self.target.open().await?, "eval", input, Shape::Text).await
    }
}

#[derive(clap::Args)]
pub struct Call {
    /// A name from `pillion tools`
    #[arg(required_unless_present = "openai")]
    tool: Option<String>,
    /// Its input as a JSON object, or - to read that from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    input: String,
    /// Print the answer as JSON, with its structured content
    #[arg(long)]
    json: bool,
    /// Read OpenAI assistant messages from stdin, one a line, and print a tool message for each tool call
    #[arg(long, conflicts_with_all = ["tool", "json"])]
    openai: bool,
    #[command(flatten)]
    target: AnyTarget,
}

impl Call {
    pub async fn run(self) -> Result<ExitCode> {
        let Some(tool) = self.tool else {
            return self.target.open().await?.work(openai::answer_stdin).await;
        };
        let input = serde_json::from_str(&or_stdin(self.input)?).context("the input is not a JSON object")?;
        call_and_print(self.target.open().await?, &tool, input, if self.json { Shape::Json } else { Shape::Text }).await
    }
}

enum Shape {
    Text,
    Json,
}

/// The exit code is 1 if the answer is an error.
async fn call_and_print(route: Route, tool: &str, input: Map<String, Value>, shape: Shape) -> Result<ExitCode> {
    let work = async |route: &Route| {
        let answer = route.call(tool, input).await?;
        match shape {
            Shape::Text => writeln!(stdout(), "{}", answer.text.trim_suffix('\n'))?,
            Shape::Json => writeln!(stdout(), "{}", json!(answer))?,
        }
        Ok(if answer.is_error { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    };
    route.work(work).await
}

#[derive(clap::Args)]
pub struct Tools {
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    target: AnyTarget,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Each tool's inputs and description
    Text,
    /// As MCP lists them
    Json,
    /// As function definitions for OpenAI's Chat Completions
    Openai,
}

impl Tools {
    /// When only some servers answer, their tools are printed and the exit code is 1.
    pub async fn run(self) -> Result<ExitCode> {
        let (tools, faults) = self.target.open().await?.work(Route::tools).await?;
        for fault in &faults {
            log::error!("{fault:#}");
        }
        match self.format {
            _ if tools.is_empty() && !faults.is_empty() => {}
            Format::Text => tools.iter().try_for_each(|tool| writeln!(stdout(), "{}", describe(tool)))?,
            Format::Json => writeln!(stdout(), "{:#}", json!(tools))?,
            Format::Openai => writeln!(stdout(), "{:#}", Value::from_iter(tools.iter().map(openai::function)))?,
        }
        Ok(if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// `name(required, [optional])`, then the description.
fn describe(tool: &Listing) -> String {
    let is_required =
        |name: &str| tool.input_schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
    let inputs = tool.input_schema["properties"].as_object().into_iter().flat_map(Map::keys);
    let inputs: Vec<_> =
        inputs.map(|name| if is_required(name) { name.clone() } else { format!("[{name}]") }).collect();
    format!("{}({})\n    {}", tool.name, inputs.join(", "), tool.description.replace('\n', "\n    "))
}

fn or_stdin(argument: String) -> Result<String> {
    if argument != "-" {
        return Ok(argument);
    }
    let text = Decoded::read(stdin(), pillion_relay::framing::MAX_LINE as u64, 0).and_then(Decoded::into_exact_text);
    Ok(text.context("cannot read stdin")?.trim_prefix('\u{feff}').to_owned())
}
