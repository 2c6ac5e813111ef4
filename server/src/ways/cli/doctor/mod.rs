//! `pillion doctor`: checks each link from client config to REPL. It runs nothing that a config names.

mod clients;

use super::options::Place;
use crate::repl::{Repls, Source};
use crate::threads::blocking;
use crate::ways::clients::Programs;
use crate::ways::control::Link;
use crate::ways::control::protocol::{Status, Survey};
use crate::workspace::Workspace;
use crate::workspace::mode::Mode;
use anyhow::{Result, ensure};
use pillion_relay::rendezvous::Rendezvous;
use std::io::{BufRead, BufReader, Write, stdout};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    place: Place,
}

enum Verdict {
    Good(String),
    /// Not broken, but worth knowing.
    Note(String),
    /// What is wrong, and how to mend it.
    Broken(String, String),
}

use Verdict::{Broken, Good, Note};

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let workspace = self.place.nearest()?;
        let place = Rendezvous::of(workspace.root());
        let (clients, needs_server) = clients::check(&workspace)?;
        let mut verdicts = vec![("programs", check_programs())];
        verdicts.extend(clients.into_iter().map(|verdict| ("client", verdict)));
        let running = async {
            let mut link = Link::open(&place).await?;
            anyhow::Ok((link.status(true).await?, link.record.version))
        };
        let (repls, notes) = match running.await {
            Ok((Survey { status, why_no_repl, runaways, notes }, version)) => {
                verdicts.push(("server", check_version(&status, &version)));
                verdicts.extend(check_port_file(&place, status.port).map(|verdict| ("port file", verdict)));
                verdicts.push(("relay", check_port(place).await));
                verdicts.push(("mode", check_mode(status.mode)));
                let found = status.repls.iter().map(|repl| format!("{} at {}", repl.name, repl.address));
                (repl_verdict(found, why_no_repl), [notes, runaways].concat())
            }
            Err(error) => {
                verdicts.push(("server", explain_absence(&place, &error, needs_server)));
                find_repls(&workspace).await
            }
        };
        verdicts.push(("REPL", repls));
        verdicts.extend(notes.iter().map(|note| ("REPL", Note(note.trim_suffix(" Tell the person.").into()))));
        verdicts.push(("journal", check_journal(&workspace)));

        writeln!(stdout(), "Checking {}", workspace.root().display())?;
        for (link, verdict) in &verdicts {
            let (mark, text) = match verdict {
                Good(text) => ("ok", text.clone()),
                Note(text) => ("note", text.clone()),
                Broken(fault, remedy) => ("FAIL", format!("{}\n{remedy}", fault.trim_end())),
            };
            // A config's words must not steer the terminal.
            let text = text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
            writeln!(stdout(), "{mark:<5} {link:<10} {}", text.replace('\n', &format!("\n{:17}", "")))?;
        }
        let is_broken = verdicts.iter().any(|(_, verdict)| matches!(verdict, Broken(..)));
        Ok(if is_broken { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn check_programs() -> Verdict {
    let relay = Programs::running().relay();
    match relay.is_file() {
        true => Good(format!("version {}, with {}", env!("CARGO_PKG_VERSION"), relay.display())),
        false => {
            Broken(format!("{} is missing", relay.display()), "Install Pillion again: it has two programs.".into())
        }
    }
}

fn explain_absence(place: &Rendezvous, error: &anyhow::Error, needs_server: bool) -> Verdict {
    if place.is_held() {
        Broken(format!("{error:#}"), "End that server and start it again.".into())
    } else if needs_server && !place.is_stopped() && pillion_relay::summon::is_allowed() {
        Good("none is running, and an agent's first call starts one".into())
    } else if needs_server {
        Broken("none is running".into(), "Start it from your editor, or with `pillion start`.".into())
    } else {
        Good("none is running, and `pillion mcp` needs none".into())
    }
}

fn check_version(status: &Status, version: &str) -> Verdict {
    match version == env!("CARGO_PKG_VERSION") {
        true => Good(format!("process {}, port {}", status.pid, status.port)),
        false => Note(format!("process {} is version {version}; restart it to use this one", status.pid)),
    }
}

fn check_port_file(place: &Rendezvous, port: u16) -> Option<Verdict> {
    let other = place.port().filter(|&other| other != port)?;
    Some(Note(format!(
        "holds port {other}, of another program such as Calva Backseat Driver; our relay does not need it"
    )))
}

/// Does what the relay does: the proof, then an MCP request.
async fn check_port(place: Rendezvous) -> Verdict {
    let ping = move || {
        let mut stream = pillion_relay::link::connect(&place, Some("doctor"), pillion_relay::proof::TIMEOUT)?;
        stream.set_read_timeout(Some(pillion_relay::proof::TIMEOUT))?;
        stream.write_all(b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n")?;
        let mut reply = String::new();
        BufReader::new(stream).read_line(&mut reply)?;
        ensure!(reply.contains("\"result\""), "the server does not answer MCP");
        Ok(())
    };
    match blocking(ping).await {
        Ok(()) => Good("the server proved itself and answers MCP".into()),
        Err(error) => Broken(error.to_string(), "Restart the server; check that no firewall blocks 127.0.0.1.".into()),
    }
}

fn check_mode(mode: Mode) -> Verdict {
    match mode == Mode::Dev || mode.is_guarded() {
        true => Good(mode.to_string()),
        false => Note(format!("{mode}: agents cannot evaluate until you turn that on, or run `pillion mode dev`")),
    }
}

/// Looks as a server with no flags would. Gives the notes on its REPLs too.
async fn find_repls(workspace: &Workspace) -> (Verdict, Vec<String>) {
    let repls = Repls::new(workspace, Source::Search, tokio::sync::watch::channel(Mode::Inspect).1);
    let found = repls.refresh().await;
    let why_none = found.is_empty().then(|| repls.why_none());
    let verdict = repl_verdict(found.iter().map(|repl| format!("{} at {}", repl.name, repl.address)), why_none);
    let notes = [repls.notes(), repls.runaways(false).await].concat();
    repls.shut_down().await;
    (verdict, notes)
}

fn repl_verdict(found: impl Iterator<Item = String>, why_none: Option<String>) -> Verdict {
    match why_none {
        // Worded for an agent; here the person is reading.
        Some(why) => {
            Broken(why.replace("Ask the person to start", "Start"), "Look-ups and edits work without one.".into())
        }
        None => Good(Vec::from_iter(found).join(", ")),
    }
}

fn check_journal(workspace: &Workspace) -> Verdict {
    match workspace.state_folder().and_then(|folder| Ok(tempfile::tempfile_in(&folder).map(|_| folder)?)) {
        Ok(folder) => Good(format!("in {}", folder.display())),
        Err(error) => Broken(format!("{error:#}"), "Set HOME or XDG_STATE_HOME to a folder that you can write.".into()),
    }
}
