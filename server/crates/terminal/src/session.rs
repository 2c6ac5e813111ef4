//! One running REPL: its pane, and what can be seen of it and done to it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::log::Log;
use crate::processes::{self, Signal};
use crate::runtime::{Interrupt, Paste};
use crate::tmux::{Tmux, quote};
use crate::{Error, Runtime, State, launch};

pub(crate) const LOG: &str = "pane.log";
const CURSOR: &str = "#{cursor_x} #{cursor_y} #{history_size}";
/// How long processes get to heed each signal.
const STOP_PATIENCE: Duration = Duration::from_secs(3);

/// What is saved of a session, so that any process finds it, on whichever tmux server it is.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub runtime: String,
    pub name: String,
    pub socket: PathBuf,
    pub pane: String,
    /// Tells the pane from one that a later tmux server gave the same id.
    pub pid: u32,
    pub prompt: String,
}

#[derive(Debug)]
pub struct Session {
    pub(crate) runtime: &'static Runtime,
    pub(crate) folder: PathBuf,
    pub(crate) prompt: Regex,
    record: Record,
    tmux: Tmux,
}

/// A session as someone who looks in sees it.
#[derive(Debug)]
pub struct Glance {
    pub session: Session,
    pub state: State,
    /// The last lines in the pane that are not blank.
    pub recent: String,
}

/// The pane at one moment.
pub(crate) struct Look {
    pub state: State,
    pub piped: bool,
    cursor: String,
    /// The output of the further commands.
    printed: String,
}

impl Session {
    pub(crate) fn new(record: Record, folder: PathBuf) -> Result<Session, Error> {
        let tmux = Tmux { socket: Some(record.socket.clone()) };
        let (runtime, prompt) = (Runtime::named(&record.runtime)?, Regex::new(&record.prompt)?);
        Ok(Session { runtime, folder, prompt, record, tmux })
    }

    /// The runtime that the session was started as.
    pub fn runtime(&self) -> &'static Runtime {
        self.runtime
    }

    /// The name of the tmux session.
    pub fn name(&self) -> &str {
        &self.record.name
    }

    pub fn pid(&self) -> u32 {
        self.record.pid
    }

    /// The path of the program that was started, or the person's own command.
    pub fn program(&self) -> String {
        std::fs::read_to_string(self.folder.join(launch::REPORT)).unwrap_or_default()
    }

    /// The raw log of all that the pane has shown.
    pub fn log(&self) -> PathBuf {
        self.folder.join(LOG)
    }

    pub async fn glance(self, lines: usize) -> Result<Glance, Error> {
        let (state, recent) = self.state_and_recent(lines).await?;
        Ok(Glance { session: self, state, recent })
    }

    pub(crate) async fn state_and_recent(&self, lines: usize) -> Result<(State, String), Error> {
        let from = format!("-{lines}");
        let look = self.look_and(&[&["capture-pane", "-p", "-J", "-S", &from, "-t", &self.record.pane]]).await?;
        let shown: Vec<_> = look.printed.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
        Ok((look.state, shown[shown.len().saturating_sub(lines)..].join("\n")))
    }

    /// The command that shows the session in a terminal. `inside` is that terminal's `$TMUX`, if it has one.
    pub fn attach_command(&self, inside: Option<&str>) -> Vec<String> {
        let socket = self.record.socket.to_string_lossy();
        let server = inside.and_then(|tmux| tmux.rsplitn(3, ',').last());
        let words: &[&str] = match server {
            None => &["tmux", "-S", &socket, "attach-session"],
            Some(server) if Path::new(server) == self.record.socket => &["tmux", "-S", &socket, "switch-client"],
            // A client cannot switch to another server, so one is nested in it.
            Some(_) => &["env", "-u", "TMUX", "tmux", "-S", &socket, "attach-session"],
        };
        words.iter().chain(&["-t", self.record.pane.as_str()]).map(|&word| word.to_owned()).collect()
    }

    /// Closes the pane, and returns once its processes are gone.
    pub async fn stop(self) -> Result<(), Error> {
        self.look().await?;
        let mut alive = processes::family(&[self.pid()]);
        self.run(&[&["kill-pane", "-t", &self.record.pane]]).await?;
        for signal in [None, Some(Signal::Terminate), Some(Signal::Kill)] {
            if let Some(signal) = signal {
                processes::signal(&alive, signal);
            }
            let deadline = Instant::now() + STOP_PATIENCE;
            while Instant::now() < deadline {
                alive = processes::family(&alive);
                if alive.is_empty() {
                    return Ok(());
                }
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        }
        Err(Error::Survivors(alive))
    }

    pub(crate) fn is_alive(&self) -> bool {
        processes::is_alive(self.pid())
    }

    pub(crate) async fn look(&self) -> Result<Look, Error> {
        self.look_and(&[]).await
    }

    /// Runs `further` commands in the same tmux process, whose start is most of the cost.
    async fn look_and(&self, further: &[&[&str]]) -> Result<Look, Error> {
        let pane = &self.record.pane;
        let format = format!("#{{pane_pid}} #{{pane_dead}} #{{pane_pipe}} #{{pane_height}} {CURSOR} #{{@pillion-log}}");
        let look: [&[&str]; 2] = [&["display-message", "-p", "-t", pane, &format], &["capture-pane", "-p", "-t", pane]];
        let text = self.run(&[&look, further].concat()).await?;
        let (facts, rest) = text.split_once('\n').unwrap_or_default();
        // A process with another state folder may have adopted the pane.
        let ours = facts.ends_with(&quote(&self.log().to_string_lossy()));
        let facts: Vec<usize> = facts.split(' ').take(7).filter_map(|number| number.parse().ok()).collect();
        match facts[..] {
            [pid, 0, piped, height, column, row, history] if pid == self.pid() as usize => {
                let (rows, printed) = rest.split_at(rest.split_inclusive('\n').take(height).map(str::len).sum());
                Ok(Look {
                    state: State::of(rows, (column, row), &self.prompt),
                    piped: piped == 1 && ours,
                    cursor: format!("{column} {row} {history}"),
                    printed: printed.to_owned(),
                })
            }
            _ => Err(Error::NotRunning(self.runtime.session)),
        }
    }

    /// Looks each time that output pauses, until the REPL is ready or the time is up, and gives the last look.
    pub(crate) async fn await_prompt(&self, log: &mut Log, deadline: Instant) -> Result<Look, Error> {
        loop {
            log.skip_to_end()?;
            let look = self.look().await?;
            if look.state == State::Ready || Instant::now() >= deadline {
                return Ok(look);
            }
            // Not every change of the screen is output: a resized window is none.
            let again = deadline.min(Instant::now() + Duration::from_secs(1));
            let mut heard = false;
            while Instant::now() < again && self.is_alive() {
                let quiet = log.next().await?.is_empty();
                if quiet && heard {
                    break;
                }
                heard |= !quiet;
            }
        }
    }

    /// Types and enters lines, unless the cursor has moved since `look`. Says whether it did.
    pub(crate) async fn enter(&self, lines: &str, look: &Look) -> Result<bool, Error> {
        // Pasted, because keys would go to copy mode while the person scrolls.
        let (pane, buffer) = (&self.record.pane, format!("pillion-{}", self.pid()));
        let flag = match self.runtime.paste {
            Paste::Plain => "",
            Paste::Bracketed => "-p",
        };
        let paste = format!(
            "paste-buffer {flag} -b {buffer} -t {pane} ; set-buffer -b {buffer} \"\\n\" ; \
             paste-buffer -b {buffer} -t {pane} ; display-message -p entered"
        );
        let unmoved = format!("#{{==:{CURSOR},{}}}", look.cursor);
        let commands: [&[&str]; 3] = [
            &["set-buffer", "-b", &buffer, "--", lines],
            &["if-shell", "-F", "-t", pane, &unmoved, &paste],
            &["delete-buffer", "-b", &buffer],
        ];
        Ok(self.run(&commands).await?.contains("entered"))
    }

    pub(crate) async fn interrupt(&self) -> Result<(), Error> {
        let pane = &self.record.pane;
        match self.runtime.interrupt {
            Interrupt::CtrlC => {
                self.run(&[&["copy-mode", "-q", "-t", pane], &["send-keys", "-t", pane, "C-c"]]).await?;
            }
            Interrupt::Urgent => processes::signal(&processes::family(&[self.pid()]), Signal::Urgent),
        }
        Ok(())
    }

    /// Pipes the pane to its log anew.
    pub(crate) async fn pipe(&self) -> Result<(), Error> {
        self.tmux.pipe(&self.record.pane, &self.log(), &[]).await.map(drop)
    }

    async fn run(&self, commands: &[&[&str]]) -> Result<String, Error> {
        const GONE: [&str; 5] = ["can't find", "no server", "error connecting", "server exited", "no current"];
        self.tmux.run(commands).await.map_err(|error| match error {
            Error::Tmux(message) if GONE.iter().any(|words| message.contains(words)) || !self.is_alive() => {
                Error::NotRunning(self.runtime.session)
            }
            other => other,
        })
    }
}
