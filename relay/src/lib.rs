//! The relay between an MCP client's stdio and a workspace's server, and what the two programs share: how the server
//! is found, how each proves itself to the other, and how a client's bytes are cut into messages.

pub mod framing;
pub mod link;
mod offline;
pub mod proof;
mod pump;
pub mod rendezvous;
mod search;
mod session;
pub mod summon;

use std::path::Path;
use std::process::ExitCode;

pub use pump::LINGER;
use rendezvous::Rendezvous;
pub use session::GIVING_WAY;

/// The environment variable that names an agent in the journal, in place of its client's name.
pub const AGENT_VARIABLE: &str = "PILLION_AGENT";

const USAGE: &str = "\
Connects an MCP client, on stdio, to the Pillion server of a workspace.

Usage: relay [PORT_FILE | WORKSPACE]

With no argument it looks upward from the working directory, then at the client's roots.
If no server runs, the first call starts one, unless PILLION_AUTOSTART is `off`.
PILLION_AGENT names the agent in the server's journal. `pillion setup CLIENT` configures a client.";

/// The `relay` program.
pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let place = match arguments.as_slice() {
        [] => None,
        [flag] if flag == "-h" || flag == "--help" => {
            println!("{USAGE}");
            return ExitCode::SUCCESS;
        }
        [flag] if flag == "-V" || flag == "--version" => {
            println!("relay {}", env!("CARGO_PKG_VERSION"));
            return ExitCode::SUCCESS;
        }
        [path] if !path.as_encoded_bytes().starts_with(b"-") => {
            Some(Rendezvous::at(&std::path::absolute(path).unwrap_or_else(|_| Path::new(path).to_owned())))
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match pump::run(place, std::env::var(AGENT_VARIABLE).ok()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("relay: {error}");
            ExitCode::FAILURE
        }
    }
}
