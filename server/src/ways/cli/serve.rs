//! `pillion serve`: the workspace's one server.

use super::options::Options;
use super::signals::asked_to_end;
use crate::ways::clients::Programs;
use crate::ways::control::Hub;
use crate::ways::mcp::http::{self, Endpoint};
use crate::ways::serve::{Presence, Server};
use crate::workspace::choices::Choices;
use crate::workspace::mode::Steering;
use anyhow::Result;
use pillion_relay::rendezvous::PortFile;
use std::io::Write;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    http: http::Flags,
    /// Started by `pillion editor`: end with the last editor
    #[arg(long, hide = true)]
    for_editors: bool,
    /// Started for a caller that needs a server: take the kept mode, give way to a person's, and end when idle
    #[arg(long, hide = true)]
    summoned: bool,
    /// As for `pillion editor`
    #[arg(long, hide = true)]
    evaluation: bool,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        #[cfg(unix)]
        if self.for_editors || self.summoned {
            // Out of reach of the signals that end its starter's process group or terminal.
            let _ = rustix::process::setsid();
        }
        let signal = asked_to_end()?;
        // Before the services, so that a second server launches no second REPL.
        let workspace = self.options.place.project()?;
        let presence = match self.summoned {
            true => Presence::claim_if_free(&workspace).await?,
            false => Some(Presence::claim(&workspace).await?),
        };
        let Some(presence) = presence else { return Ok(ExitCode::SUCCESS) };
        let http = Endpoint::bind(self.http, &workspace).await?;
        let gate = self.options.open(Steering::Changeable)?;
        if self.summoned {
            Choices::kept(&workspace).apply(&gate.modes)?;
        }
        if self.evaluation && !gate.modes.is_fixed() {
            gate.modes.set_evaluation(true)?;
        }
        let server = match Server::start(presence, gate.clone(), http).await {
            Ok(server) => server,
            Err(error) => {
                gate.shut_down().await;
                return Err(error);
            }
        };
        let hub = server.hub.clone();
        announce(&server);
        let ending = async {
            tokio::select! {
                () = signal.cancelled() => "a signal told it to",
                () = last_editor_left(&hub), if self.for_editors => "its last editor left",
                never = announce_repls(&hub) => never,
            }
            .to_owned()
        };
        say(&server.run(ending).await);
        if signal.is_cancelled() {
            say("An agent's next call starts a server again, unless you run `pillion stop`.");
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The editor that started this server holds its stdin open until it has attached, or died.
async fn last_editor_left(hub: &Hub) {
    let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await;
    hub.deserted().await;
}

fn announce(server: &Server) {
    let status = server.hub.status(&Programs::running());
    say(&format!("Pillion is serving {}, in the {} mode, on port {}.", status.workspace, status.mode, status.port));
    if !status.evaluation && !status.mode.is_guarded() {
        say("Agents cannot evaluate code until you run `pillion mode dev`.");
    }
    if let PortFile::Foreign(port) = server.port_file {
        say(&format!(
            "Another program, perhaps Calva Backseat Driver, listens on port {port} and owns {}. \
             That file is left alone; Pillion's relay finds this server all the same.",
            status.relay.args[0]
        ));
    }
    say(&format!("Run `pillion setup CLIENT`, or give your MCP client this command:\n  {}", status.relay.text));
    if let Some(http) = &server.http {
        say(&http.to_string());
    }
}

/// Shows each REPL's address as it is found, so that the person's editor can connect to a launched one too.
async fn announce_repls<T>(hub: &Hub) -> T {
    let (mut repls, mut shown) = (hub.gate.services.repls.watch(), Vec::new());
    loop {
        let lines = Vec::from_iter(
            repls.borrow_and_update().iter().map(|repl| format!("REPL {} is at {}.", repl.name, repl.address)),
        );
        lines.iter().filter(|line| !shown.contains(*line)).for_each(|line| say(line));
        shown = lines;
        if repls.changed().await.is_err() {
            return std::future::pending().await;
        }
    }
}

/// A server whose terminal has gone runs on.
fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
