//! `pillion eval`, `call` and `tools`: the tools from a shell, through the running server or in this process.

use super::options::{Options, agent_name};
use super::signals::asked_to_end;
use super::steer::served;
use crate::access::{Gate, Steering};
use crate::agents::Caller;
use crate::control::Link;
use crate::tools::{Answer, Listing};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Map, Value, json};
use std::io::{IsTerminal, Write, stderr, stdin, stdout};
use std::process::ExitCode;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Eval {
    /// The code, or - to read it from stdin
    #[arg(allow_negative_numbers = true)]
    code: String,
    /// The namespace, for this call only
    #[arg(long)]
    ns: Option<String>,
    /// Which REPL, when there are several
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
        self.target.call("eval", input).await
    }
}

#[derive(clap::Args)]
pub struct Call {
    /// A name from `pillion tools`
    tool: String,
    /// Its input as a JSON object, or - to read that from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    input: String,
    #[command(flatten)]
    target: Target,
}

impl Call {
    pub async fn run(self) -> Result<ExitCode> {
        let input: Map<_, _> =
            serde_json::from_str(&or_stdin(self.input)?).context("the input is not a JSON object")?;
        self.target.call(&self.tool, input.into()).await
    }
}

#[derive(clap::Args)]
pub struct Tools {
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Each tool's inputs and description
    Text,
    /// As MCP lists them
    Json,
}

impl Tools {
    pub async fn run(self) -> Result<ExitCode> {
        let tools = match self.target.open().await? {
            Route::Server(mut link) => link.tools().await?,
            Route::InProcess(gate) => {
                let tools = gate.list().await;
                gate.services.repls.shut_down().await;
                tools
            }
        };
        match self.format {
            Format::Text => tools.iter().try_for_each(|tool| writeln!(stdout(), "{}", describe(tool)))?,
            Format::Json => writeln!(stdout(), "{:#}", json!(tools))?,
        }
        Ok(ExitCode::SUCCESS)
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

#[derive(clap::Args)]
struct Target {
    /// Run in this process, with no server. The flags of a server, such as --mode, need this
    #[arg(long)]
    standalone: bool,
    #[command(flatten)]
    options: Options,
}

enum Route {
    Server(Link),
    InProcess(Arc<Gate>),
}

impl Target {
    async fn open(&self) -> Result<Route> {
        if self.standalone {
            return Ok(Route::InProcess(self.options.open(Steering::Fixed)?));
        }
        if let Some(flag) = self.options.flags().first() {
            bail!("{} needs --standalone: a running server keeps the flags that it was started with", flag.display());
        }
        let link = Link::open(&served(&self.options.place)?).await;
        link.map(Route::Server).map_err(|error| anyhow!("{error:#}\nWith --standalone this command needs no server."))
    }

    /// Prints the answer. The exit code is 1 if it is an error.
    async fn call(&self, tool: &str, input: Value) -> Result<ExitCode> {
        // One name, so that a server gives successive commands one REPL session.
        let agent = agent_name().unwrap_or_else(|| "shell".to_owned());
        let answer = match self.open().await? {
            Route::Server(mut link) => link.call(&agent, tool, input, show_progress).await?,
            Route::InProcess(gate) => call_here(&gate, &agent, tool, input).await?,
        };
        writeln!(stdout(), "{}", answer.text.strip_suffix('\n').unwrap_or(&answer.text))?;
        Ok(if answer.is_error { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

/// Ctrl-C interrupts the call, which would otherwise run on in the REPL.
async fn call_here(gate: &Gate, agent: &str, tool: &str, input: Value) -> Result<Answer> {
    let (signal, seat) = (asked_to_end()?, gate.services.agents.join(Some(agent)));
    let caller = Caller { on_progress: Some(Arc::new(show_progress)), ..Caller::new(seat.0.clone()) };
    let cancel = caller.cancel.clone();
    tokio::spawn(async move {
        signal.await;
        cancel.cancel();
    });
    let answer = gate.call(caller, tool, input).await;
    gate.services.repls.shut_down().await;
    Ok(answer)
}

fn show_progress(message: String) {
    if stderr().is_terminal() {
        let _ = writeln!(stderr(), "{message}");
    }
}

fn or_stdin(argument: String) -> Result<String> {
    if argument != "-" {
        return Ok(argument);
    }
    let limit = pillion_relay::framing::MAX_LINE;
    let text = std::io::read_to_string(std::io::Read::take(stdin(), limit as u64)).context("cannot read stdin")?;
    ensure!(text.len() < limit, "stdin is over the limit of {} MiB", limit >> 20);
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned())
}
