//! Starting the person's REPL command, learning its port, and ending all that it started.

use super::discovery::{Hint, PORT_FILES};
use super::output::OutputLog;
use crate::text::tail;
use crate::workspace::Workspace;
use crate::workspace::terminal::Terminal;
use crate::workspace::tree::Tree;
use parking_lot::Mutex;
use regex_lite::Regex;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

const OUTPUT_KEPT: usize = 2_000;
const JAVA_OPTIONS: &str = "JDK_JAVA_OPTIONS";

#[derive(Clone, Default)]
pub struct State {
    /// The end of what the command has printed.
    pub output: String,
    pub port: Option<u16>,
    /// How it ended, once it has.
    pub ended: Option<String>,
}

pub enum Start {
    /// The person's command line, which may tell its port only in a file: this one, or any of the usual.
    Line { port_file: Option<PathBuf> },
    /// A command of ours, which announces its port.
    Program { terminal: Terminal, program: PathBuf, arguments: Vec<String> },
}

pub struct Launch {
    /// The person's line, or ours in short.
    pub command: String,
    start: Start,
    workspace: Workspace,
    log: Arc<OutputLog>,
    current: Mutex<watch::Receiver<State>>,
    stop: CancellationToken,
}

impl Launch {
    pub fn start(workspace: &Workspace, command: String, start: Start, log: &Arc<OutputLog>) -> Arc<Self> {
        let (sender, state) = watch::channel(State::default());
        let (workspace, stop) = (workspace.clone(), CancellationToken::new());
        let launch = Arc::new(Self { command, start, workspace, log: log.clone(), current: state.into(), stop });
        tokio::spawn(launch.clone().run(sender));
        launch
    }

    pub fn state(&self) -> watch::Receiver<State> {
        self.current.lock().clone()
    }

    /// While it runs, once that is known.
    pub fn port(&self) -> Option<u16> {
        let state = self.state();
        let state = state.borrow();
        state.port.filter(|_| state.ended.is_none())
    }

    /// The state of a run that has not ended, starting the command again if need be.
    pub fn ensure_running(self: &Arc<Self>) -> watch::Receiver<State> {
        let mut current = self.current.lock();
        if current.borrow().ended.is_some() && !self.stop.is_cancelled() {
            let (sender, state) = watch::channel(State::default());
            *current = state;
            tokio::spawn(self.clone().run(sender));
        }
        current.clone()
    }

    pub async fn shut_down(&self) {
        self.stop.cancel();
        let _ = self.state().wait_for(|state| state.ended.is_some()).await;
    }

    async fn run(self: Arc<Self>, state: watch::Sender<State>) {
        let ended = self.supervise(&state).await.unwrap_or_else(|error| format!("could not start ({error})"));
        if !self.stop.is_cancelled() {
            log::warn!("`{}` {ended}:\n{}", self.command, state.borrow().output.trim_end());
        }
        state.send_modify(|state| state.ended = Some(ended));
    }

    /// The command, and the files that may tell its port.
    async fn prepare(&self) -> (Command, Vec<PathBuf>) {
        let root = self.workspace.root();
        let mut terminal = match &self.start {
            Start::Line { .. } => Terminal::open(root).await,
            Start::Program { terminal, .. } => terminal.clone(),
        };
        // From Java 20 on, nREPL stops a busy loop only with this. jvm.clj knows it for ours by the capitals.
        let mut options = OsString::from("-Djdk.attach.allowAttachSelf=TRUE ");
        options.push(terminal.get(JAVA_OPTIONS).unwrap_or_default());
        terminal.set(JAVA_OPTIONS, options);
        match &self.start {
            Start::Line { port_file: Some(file) } => (terminal.line(&self.command), vec![file.clone()]),
            Start::Line { .. } => (terminal.line(&self.command), PORT_FILES.map(|name| root.join(name)).into()),
            Start::Program { program, arguments, .. } => (terminal.program(program, arguments), Vec::new()),
        }
    }

    async fn supervise(&self, state: &watch::Sender<State>) -> std::io::Result<String> {
        let Some((mut command, port_files)) = self.stop.run_until_cancelled(self.prepare()).await else {
            return Ok("was stopped".to_owned());
        };
        let hints = || port_files.iter().filter_map(|file| Hint::read(file.clone(), self.workspace.root()));
        let stale = Vec::from_iter(hints());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut tree = Tree::spawn(command)?;
        // An interactive REPL exits at the end of its input.
        let _stdin = tree.child.stdin().take();
        let (stdout, stderr) = (tree.child.stdout().take(), tree.child.stderr().take());
        let (stdout, stderr) =
            (collect(stdout, state, self.log.pipe("stdout")), collect(stderr, state, self.log.pipe("stderr")));
        let learn_port = async {
            let port = loop {
                let written = || hints().filter(|hint| !stale.contains(hint)).find_map(|hint| hint.port.ok());
                if let Some(port) = state.borrow().port.or_else(written) {
                    break port;
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            };
            state.send_modify(|state| state.port = Some(port));
            log::info!("the nREPL is on port {port}; your editor can connect to it too");
            std::future::pending().await
        };
        let ended = tokio::select! {
            // A command may leave the REPL in the background, which then holds the pipes.
            (_, _, status) = async { tokio::join!(stdout, stderr, tree.child.wait()) } => {
                format!("ended ({})", status?)
            }
            () = self.stop.cancelled() => "was stopped".to_owned(),
            () = learn_port => unreachable!("it never ends"),
        };
        tree.end().await;
        Ok(ended)
    }
}

async fn collect(
    pipe: Option<impl AsyncRead + Unpin>,
    state: &watch::Sender<State>,
    mut log: impl FnMut(&[u8]),
) -> Option<()> {
    let (mut pipe, mut buffer) = (pipe?, [0; 8192]);
    loop {
        let length = pipe.read(&mut buffer).await.ok().filter(|length| *length > 0)?;
        log(&buffer[..length]);
        state.send_modify(|state| {
            state.output += &String::from_utf8_lossy(&buffer[..length]);
            state.port = state.port.or_else(|| announced_port(&state.output));
            state.output = tail(&state.output, OUTPUT_KEPT).to_owned();
        });
    }
}

fn announced_port(output: &str) -> Option<u16> {
    static ANNOUNCED: LazyLock<Regex> = LazyLock::new(|| {
        // Not after any colon: line numbers and times follow one too.
        let port = r"(?:port:? |(?:localhost|\d\.\d+|\]):)(\d{2,5})[^\d.]";
        Regex::new(&format!(r"(?i)nrepl[^\n]*?(?:started|listening|running|server)[^\n]*?{port}"))
            .expect("a valid pattern")
    });
    ANNOUNCED.captures(output)?[1].parse().ok()
}

#[cfg(test)]
mod tests {
    use super::announced_port;

    #[test]
    fn only_an_announcement_gives_the_port() {
        for (output, port) in [
            ("nREPL server started on port 4321 on host box - nrepl://box:4321\n", Some(4321)),
            ("Started nREPL server at 127.0.0.1:1667\n", Some(1667)),
            ("nREPL server listening on localhost:7888\r\n", Some(7888)),
            ("nREPL server started on port 43", None),
            ("Reflection warning, nrepl/server.clj:123:5 - call to close can't be resolved.\n", None),
            ("\tat nrepl.server$start_server.invoke(server.clj:180)\n", None),
            ("INFO nrepl.server - starting at 12:30:45\n", None),
        ] {
            assert_eq!(announced_port(output), port, "{output}");
        }
    }
}
