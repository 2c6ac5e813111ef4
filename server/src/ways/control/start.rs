//! An editor's way to its server: join the one that runs, or start one that can outlive this editor.

use super::Link;
use super::protocol::{Event, Request};
use super::socket::Stream;
use crate::ways::clients::Programs;
use crate::workspace::{Workspace, folders};
use anyhow::{Context, Result, anyhow, bail, ensure};
use pillion_relay::rendezvous::Rendezvous;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};
use tokio::io::BufReader;
use tokio::process::{Child, Command};

/// How long a server gets to start, or the last one to end.
const PATIENCE: Duration = Duration::from_secs(30);
const LOG_LIMIT: u64 = 1024 * 1024;

pub struct Attached {
    /// The first event, as a line.
    pub hello: Vec<u8>,
    pub stream: BufReader<Stream>,
    /// Where a server that an editor started writes its complaints.
    pub log: Option<PathBuf>,
}

/// `flags` are those of `pillion serve`, in case there is no server to join.
pub async fn attach(workspace: &Workspace, flags: &[OsString]) -> Result<Attached> {
    let (place, began) = (Rendezvous::of(workspace.root()), Instant::now());
    let log = log_file(workspace);
    let mut started: Option<Started> = None;
    loop {
        let trouble = match greet(&place, started.as_ref().and_then(|started| started.child.id()), flags).await {
            Ok((hello, link)) => return Ok(Attached { hello, stream: link.stream, log }),
            Err(trouble) => trouble,
        };
        ensure!(began.elapsed() < PATIENCE, trouble);
        // While another holds the workspace it is starting, and will be joined, or ending, and will be replaced.
        if !place.is_held() {
            match &mut started {
                None => started = Some(Started::spawn(workspace, &[&["--for-editors".into()], flags].concat())?),
                Some(server) => ensure!(server.child.try_wait()?.is_none(), server.complaint()),
            }
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// Joins the server that runs. It still gives way to one that a person starts.
pub async fn look_on(workspace: &Workspace) -> Result<Attached> {
    let link = Link::open(&Rendezvous::of(workspace.root())).await?;
    let (hello, link) = say_hello(link, true, true).await?;
    Ok(Attached { hello, stream: link.stream, log: log_file(workspace) })
}

/// For a server that has gone without a goodbye.
pub fn crash_words(log: Option<&Path>) -> String {
    let log = log.filter(|log| log.metadata().is_ok_and(|log| log.len() > 0));
    let hint = log.map_or_default(|log| format!(" {} may say why.", log.display()));
    format!("The Pillion server crashed or was killed.{hint} Start it again: agents reconnect by themselves.")
}

fn log_file(workspace: &Workspace) -> Option<PathBuf> {
    workspace.state_folder().ok().map(|folder| folder.join("server.log"))
}

async fn greet(place: &Rendezvous, own_server: Option<u32>, flags: &[OsString]) -> Result<(Vec<u8>, Link)> {
    let mut link = Link::open(place).await?;
    // A server that an agent's call started has none of the editor's settings.
    ensure!(flags.is_empty() || !link.gives_way().await, "the server that was to give way has not");
    let joined = own_server != Some(link.record.pid);
    say_hello(link, joined, false).await
}

async fn say_hello(mut link: Link, joined: bool, onlooker: bool) -> Result<(Vec<u8>, Link)> {
    link.send(&Request::Attach { joined, onlooker, programs: Programs::running() }).await?;
    let line = link.line_soon().await?;
    match serde_json::from_slice(&line) {
        Ok(Event::Hello { .. }) => Ok((line, link)),
        _ => bail!("the running server (version {}) turned this editor away. Run `pillion stop`.", link.record.version),
    }
}

/// Dropping this closes the server's stdin, from when on it needs an attached editor to live.
pub struct Started {
    pub child: Child,
    log: File,
    log_start: u64,
}

impl Started {
    pub fn spawn(workspace: &Workspace, flags: &[OsString]) -> Result<Self> {
        let mut log = match &log_file(workspace) {
            Some(path) => {
                if path.metadata().is_ok_and(|log| log.len() > LOG_LIMIT) {
                    std::fs::remove_file(path)?;
                }
                folders::private_file().read(true).append(true).open(path)?
            }
            None => tempfile::tempfile()?,
        };
        let log_start = log.seek(SeekFrom::End(0))?;
        let mut command = Command::new(own_program()?);
        command.args(["serve", "--cwd", "."]).args(flags).current_dir(workspace.root());
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log.try_clone()?);
        #[cfg(windows)]
        {
            const NEW_PROCESS_GROUP_WITH_NO_WINDOW: u32 = 0x0000_0200 | 0x0800_0000;
            command.creation_flags(NEW_PROCESS_GROUP_WITH_NO_WINDOW);
            keep_pipes_to_ourselves();
        }
        Ok(Self { child: command.spawn().context("cannot run `pillion serve`")?, log, log_start })
    }

    pub fn complaint(&mut self) -> anyhow::Error {
        let mut text = String::new();
        let _ = self.log.seek(SeekFrom::Start(self.log_start)).and_then(|_| self.log.read_to_string(&mut text));
        match text.trim().trim_start_matches("pillion: ") {
            "" => anyhow!("the server exited without a word. Run `pillion serve` in a terminal to see why."),
            text => anyhow!("{text}"),
        }
    }
}

/// An editor may stay open across an upgrade, which takes this process's own file away.
fn own_program() -> Result<PathBuf> {
    let own = std::env::current_exe()?;
    Ok(if own.is_file() { own } else { Programs::running().pillion() })
}

/// On Windows a child gets every handle that can be inherited, whatever it is given as its own stdio. A server that held
/// the pipes of its editor or relay would keep them from ever ending.
#[cfg(windows)]
#[allow(unsafe_code)]
fn keep_pipes_to_ourselves() {
    use std::io::{stderr, stdin, stdout};
    use std::os::windows::io::AsRawHandle;
    use winapi::um::{handleapi::SetHandleInformation, winbase::HANDLE_FLAG_INHERIT};
    for handle in [stdin().as_raw_handle(), stdout().as_raw_handle(), stderr().as_raw_handle()] {
        // SAFETY: the call only clears a flag, and fails harmlessly on a handle that is null or closed.
        unsafe { SetHandleInformation(handle.cast(), HANDLE_FLAG_INHERIT, 0) };
    }
}
