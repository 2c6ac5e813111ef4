//! `pillion repl`: the person's side of the REPLs in tmux.

use super::options::Place;
use crate::features::terminal;
use crate::tools::journal;
use crate::ways::cli::export;
use crate::workspace::{Workspace, folders};
use anyhow::{Context, Result, bail};
use pillion_terminal::{Runtime, Session, Sessions};
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

/// Enough to report a start that fails. A slow one the person can watch.
const PATIENCE_BEFORE_ATTACHING: Duration = Duration::from_secs(3);
const STATUS_LINES: usize = 10;
const NONE_RUNNING: &str = "no terminal REPL is running in this workspace; `pillion repl RUNTIME` starts one";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[arg(value_parser = Runtime::named, help = format!("Start or reuse one, and attach: {}", Runtime::names()))]
    runtime: Option<&'static Runtime>,
    /// Do not attach
    #[arg(short, long, requires = "runtime")]
    detach: bool,
    /// The workspace [default: the one that the working directory is in]
    #[arg(long, value_name = "DIR", global = true)]
    cwd: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show what runs, where, and its recent output
    Status(Which),
    /// Show a session in this terminal
    Attach(Which),
    /// Show the Python session's interpreter and environment
    Env(Which),
    /// Write what agents ran, and its output, as Markdown
    Export {
        #[command(flatten)]
        which: Which,
        /// A new file to write [default: stdout]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// End a session and its processes
    Stop(Which),
}

#[derive(clap::Args)]
struct Which {
    /// Can be left out when one session is running
    #[arg(value_parser = Runtime::named)]
    runtime: Option<&'static Runtime>,
}

impl Which {
    async fn session(&self, sessions: &Sessions) -> Result<Session> {
        if let Some(runtime) = self.runtime {
            return Ok(sessions.find(runtime)?.glance(0).await?.session);
        }
        let mut running = Vec::from_iter(sessions.running(None, 0).await?.into_iter().map(|glance| glance.session));
        if running.len() > 1 {
            let names = Vec::from_iter(running.iter().map(|session| session.runtime().name));
            bail!("several sessions are running; name one of {}", names.join(", "));
        }
        running.pop().context(NONE_RUNNING)
    }
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let workspace = Place { cwd: self.cwd }.nearest()?;
        let sessions = terminal::sessions(&workspace)?;
        let text = match (self.runtime, self.action) {
            (Some(_), Some(_)) => bail!("the runtime goes last, as in `pillion repl stop python`"),
            (Some(runtime), None) => {
                let attaching = !self.detach && has_terminal();
                let patience = if attaching { PATIENCE_BEFORE_ATTACHING } else { terminal::START_PATIENCE };
                let (session, origin) = sessions.start(runtime, patience).await?;
                let glance = session.glance(terminal::START_LINES).await?;
                if !attaching {
                    writeln!(io::stdout(), "{}", terminal::describe_start(&glance, origin))?;
                }
                return if self.detach { Ok(ExitCode::SUCCESS) } else { attach(&glance.session) };
            }
            (None, None) => status(&sessions, Which { runtime: None }).await?,
            (None, Some(Action::Status(which))) => status(&sessions, which).await?,
            (None, Some(Action::Attach(which))) => return attach(&which.session(&sessions).await?),
            (None, Some(Action::Env(which))) => match which.runtime {
                Some(other) if other.session != "python" => bail!("`env` is for Python; `status` shows any program"),
                _ => terminal::python_environment(&sessions.find(Runtime::named("python")?)?).await?,
            },
            (None, Some(Action::Export { which, output })) => write_record(&workspace, which, output)?,
            (None, Some(Action::Stop(which))) => {
                let session = which.session(&sessions).await?;
                let name = session.runtime().name;
                session.stop().await?;
                format!("Stopped {name}; its processes are gone.")
            }
        };
        writeln!(io::stdout(), "{}", text.trim_end())?;
        Ok(ExitCode::SUCCESS)
    }
}

async fn status(sessions: &Sessions, which: Which) -> Result<String> {
    let shown = match which.runtime {
        Some(runtime) => vec![sessions.find(runtime)?.glance(STATUS_LINES).await?],
        None => sessions.running(None, STATUS_LINES).await?,
    };
    let describe = |glance| format!("{}\nlog: {}", terminal::describe(&glance), glance.session.log().display());
    let texts = Vec::from_iter(shown.into_iter().map(describe));
    Ok(if texts.is_empty() { NONE_RUNNING.to_owned() } else { texts.join("\n\n") })
}

fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

fn attach(session: &Session) -> Result<ExitCode> {
    if !has_terminal() {
        let command = session.attach_command(None);
        writeln!(io::stdout(), "{}", shlex::try_join(command.iter().map(String::as_str))?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let command = session.attach_command(std::env::var("TMUX").ok().filter(|tmux| !tmux.is_empty()).as_deref());
    let status = Command::new(&command[0]).args(&command[1..]).status().context("cannot run tmux")?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn write_record(workspace: &Workspace, which: Which, output: Option<PathBuf>) -> Result<String> {
    let markdown = export::markdown(journal::read(workspace)?, which.runtime);
    let markdown = markdown.context("the journal has no code that an agent sent to such a REPL")?;
    let Some(path) = output else { return Ok(markdown) };
    let file = folders::private_file().write(true).create_new(true).open(&path);
    file.and_then(|mut file| file.write_all(markdown.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(format!("Wrote {}", path.display()))
}
