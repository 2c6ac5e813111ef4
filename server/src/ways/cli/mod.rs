//! The command line. Each command's flags and work live in its own file.

mod balance;
mod call;
mod doctor;
mod editor;
mod export;
mod lint;
mod log;
mod mcp;
pub mod options;
mod repl;
mod serve;
mod setup;
pub mod signals;
mod start;
mod steer;

use super::hooks;
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use std::io::Write;
use std::process::ExitCode;

/// Gives AI coding agents a seat at your live Clojure REPL, over MCP
#[derive(Parser)]
#[command(name = "pillion", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve this workspace to agents, which connect through `relay`
    Serve(serve::Args),
    /// Start a server in the background, as an agent's first call does, also after `pillion stop`
    Start(start::Args),
    /// Serve the tools to one agent on stdin and stdout
    Mcp(mcp::Args),
    /// For editor plugins: start or join the server, with the control protocol on stdin and stdout
    Editor(editor::Args),
    /// Show the running server: mode, REPLs and agents
    Status(steer::Status),
    /// Stop the server, and keep agents from starting one
    Stop(steer::Stop),
    /// Show or change what agents may do
    Mode(steer::Mode),
    /// Show what agents have done
    Log(log::Args),
    /// Add Pillion to the MCP clients that are installed, or to one
    Setup(setup::Args),
    /// Check each link from client config to REPL
    Doctor(doctor::Args),
    /// For a client's hooks: check and test its agent's own edits
    Hook(hooks::Args),
    /// Find faults in source files, without running them
    Lint(lint::Args),
    /// Repair brackets
    Balance(balance::Args),
    /// Evaluate Clojure code
    Eval(call::Eval),
    /// Call a tool
    Call(call::Call),
    /// List the tools
    Tools(call::Tools),
    /// REPLs in tmux that you share with agents
    Repl(repl::Args),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    env_logger::Builder::new()
        .filter_module("pillion", ::log::LevelFilter::Info)
        .format(|stderr, record| writeln!(stderr, "pillion: {}", record.args()))
        .init();
    run(Cli::parse().command).inspect_err(complain).unwrap_or(ExitCode::FAILURE)
}

/// That the reader of our output has left, as `head` does, is no fault to tell of.
fn complain(error: &anyhow::Error) {
    if error.downcast_ref::<std::io::Error>().is_none_or(|error| error.kind() != std::io::ErrorKind::BrokenPipe) {
        ::log::error!("{error:#}");
    }
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Serve(args) => block_on(args.run()),
        Command::Start(args) => block_on(args.run()),
        Command::Mcp(args) => block_on(args.run()),
        Command::Editor(args) => block_on(args.run()),
        Command::Status(args) => block_on(args.run()),
        Command::Stop(args) => block_on(args.run()),
        Command::Mode(args) => block_on(args.run()),
        Command::Log(args) => block_on(args.run()),
        Command::Setup(args) => block_on(args.run()),
        Command::Doctor(args) => block_on(args.run()),
        Command::Hook(args) => block_on(args.run()),
        Command::Lint(args) => block_on(args.run()),
        Command::Balance(args) => args.run(),
        Command::Eval(args) => block_on(args.run()),
        Command::Call(args) => block_on(args.run()),
        Command::Tools(args) => block_on(args.run()),
        Command::Repl(args) => block_on(args.run()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "pillion", &mut script);
            std::io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// One thread: a call is a few short steps between sockets, and waking a second thread costs more than they do.
fn block_on(command: impl Future<Output = Result<ExitCode>>) -> Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .thread_stack_size(crate::threads::STACK_BYTES)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(command);
    crate::workspace::save::close();
    // A blocked read of stdin, or a scan, must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
