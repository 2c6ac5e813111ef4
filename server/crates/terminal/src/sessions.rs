//! The sessions of one workspace: starting them, and finding them again from any process.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex_lite::Regex;
use tokio::time::Instant;

use crate::launch::{self, setting};
use crate::log::Log;
use crate::output::Output;
use crate::session::{LOG, Record};
use crate::tmux::Tmux;
use crate::transcript::Transcript;
use crate::turn::Turn;
use crate::{Error, Glance, Runtime, Session, private};

const RECORD: &str = "session.json";
/// How long a session that is already there may take to show its prompt. The person may be in a long computation.
const REUSE_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Started,
    Reused,
}

#[derive(Debug, Clone)]
pub struct Sessions {
    workspace: PathBuf,
    id: String,
    folder: PathBuf,
}

impl Sessions {
    /// Records and logs are kept under `folder`. Both paths are absolute. `id`, of letters, digits and dashes, tells
    /// this workspace's tmux sessions from those of others.
    pub fn new(workspace: &Path, id: String, folder: PathBuf) -> Sessions {
        Sessions { workspace: workspace.to_owned(), id, folder }
    }

    /// The session that serves this runtime. Its process is alive; that it is still the pane's is checked at each use.
    pub fn find(&self, runtime: &Runtime) -> Result<Session, Error> {
        let folder = self.folder.join(runtime.session);
        let bytes = match fs::read(folder.join(RECORD)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(Error::NotRunning(runtime.session)),
            bytes => bytes?,
        };
        private::check_folder(&self.folder)?;
        // A record cut short by a crash is as good as none: `start` finds the pane by its name.
        let record = serde_json::from_slice(&bytes).map_err(|_| Error::NotRunning(runtime.session))?;
        Some(Session::new(record, folder)?).filter(Session::is_alive).ok_or(Error::NotRunning(runtime.session))
    }

    /// The sessions that are running, or only that of one runtime, each with the last `lines` of its pane.
    pub async fn running(&self, only: Option<&Runtime>, lines: usize) -> Result<Vec<Glance>, Error> {
        let is_wanted = |runtime: &&Runtime| runtime.name == only.unwrap_or(runtime).session;
        let mut glances = Vec::new();
        for runtime in Runtime::all().iter().filter(is_wanted) {
            match async { self.find(runtime)?.glance(lines).await }.await {
                Err(Error::NotRunning(_)) => {}
                glance => glances.push(glance?),
            }
        }
        Ok(glances)
    }

    /// Starts the runtime unless its session is running, and waits up to `patience` for the prompt.
    pub async fn start(&self, runtime: &'static Runtime, patience: Duration) -> Result<(Session, Origin), Error> {
        if cfg!(not(unix)) {
            return Err(Error::NoTmux);
        }
        let deadline = Instant::now() + patience;
        let folder = self.folder.join(runtime.session);
        private::create_folder(&self.folder)?;
        private::create_folder(&folder)?;
        let _turn = Turn::take(&folder.join("start.lock")).await?;
        let mut log = Log::follow(&folder.join(LOG))?;
        if let Some(Glance { session, .. }) = self.running(Some(runtime), 0).await?.pop() {
            session.await_prompt(&mut log, deadline.min(Instant::now() + REUSE_PATIENCE)).await?;
            return Ok((session, Origin::Reused));
        }
        let from_the_start = Log::follow(&folder.join(LOG))?;
        let (session, origin) = self.open(runtime, folder).await?;
        match session.await_prompt(&mut log, deadline).await {
            Ok(_) => Ok((session, origin)),
            Err(Error::NotRunning(_)) => Err(why_it_ended(&session, from_the_start).await?),
            Err(error) => Err(error),
        }
    }

    /// Makes the pane, or adopts the one that is there when only its record was lost.
    async fn open(&self, runtime: &'static Runtime, folder: PathBuf) -> Result<(Session, Origin), Error> {
        const FACTS: &str = "#{pane_id} #{pane_pid} #{socket_path}";
        let prompt = setting(&format!("{}_PROMPT", runtime.variable())).unwrap_or_else(|| runtime.prompt.to_owned());
        Regex::new(&prompt)?;
        let socket = setting("PILLION_TMUX_SOCKET").map(std::path::absolute).transpose()?;
        let tmux = Tmux { socket };
        let (mut name, log) = (format!("{}-{}", runtime.session, self.id), folder.join(LOG));
        let command = launch::prepare(runtime, &self.workspace, &folder)?;

        let exact = format!("={name}");
        let ours = ["list-panes", "-s", "-t", &exact, "-f", "#{&&:#{@pillion-log},#{==:#{pane_dead},0}}", "-F", FACTS];
        let (facts, origin) = match tmux.run(&[&ours]).await {
            Ok(facts) if !facts.is_empty() => {
                tmux.pipe(facts.split(' ').next().unwrap_or_default(), &log, &[]).await?;
                (facts, Origin::Reused)
            }
            listed => {
                if listed.is_ok() {
                    // The REPL has ended, and windows that the person added keep its tmux session, and its name.
                    name = format!("{name}-{}", std::process::id());
                }
                let target = format!("={name}:");
                let mut new = vec!["new-session", "-d", "-P", "-F", FACTS, "-s", &name, "-n", runtime.name];
                new.extend(["-x", "200", "-y", "50"].into_iter().chain(command.iter().map(String::as_str)));
                let commands: [&[&str]; 3] = [
                    &new,
                    &["set-option", "-t", &target, "destroy-unattached", "off"],
                    &["set-option", "-p", "-t", &target, "remain-on-exit", "off"],
                ];
                (tmux.pipe(&target, &log, &commands).await?, Origin::Started)
            }
        };
        let (pane, pid, socket) = parse_facts(&facts).ok_or_else(|| Error::Tmux(format!("it answered {facts:?}")))?;
        let record = Record { runtime: runtime.name.to_owned(), name, socket, pane, pid, prompt };
        private::write(&folder.join(RECORD), &serde_json::to_string(&record).map_err(io::Error::from)?)?;
        Ok((Session::new(record, folder)?, origin))
    }
}

fn parse_facts(facts: &str) -> Option<(String, u32, PathBuf)> {
    let mut facts = facts.lines().next()?.splitn(3, ' ');
    Some((facts.next()?.to_owned(), facts.next()?.parse().ok()?, facts.next()?.into()))
}

async fn why_it_ended(session: &Session, mut log: Log) -> io::Result<Error> {
    let runtime = session.runtime();
    if session.program().is_empty() {
        let programs = runtime.programs().map(|program| format!("`{program}`")).collect::<Vec<_>>().join(" or ");
        return Ok(Error::NotInstalled { runtime: runtime.name, programs, variable: runtime.variable() });
    }
    let (mut transcript, mut output) = (Transcript::default(), Output::new(4000));
    while !log.has_settled() {
        output.push(&transcript.feed(&log.next().await?));
    }
    output.push(&transcript.unfinished());
    Ok(Error::ExitedAtStart { runtime: runtime.name, output: output.finish(&session.log()) })
}
