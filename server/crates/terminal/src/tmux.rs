//! Runs tmux commands, several to a process.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use crate::{Error, private};

/// A tmux server that has been suspended would hold a client for ever.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug, Clone)]
pub(crate) struct Tmux {
    /// None for the server that a plain `tmux` would reach.
    pub socket: Option<PathBuf>,
}

impl Tmux {
    /// Runs the commands in order, with nothing of the pane's in between, and gives what they print.
    pub async fn run(&self, commands: &[&[&str]]) -> Result<String, Error> {
        let mut tmux = tokio::process::Command::new("tmux");
        // Without -u, tmux replaces all but ASCII when the caller has no locale.
        tmux.arg("-u").stdin(Stdio::null()).kill_on_drop(true);
        // A tmux server that this starts hands its environment to every later pane.
        tmux.env_remove("PILLION_HTTP_TOKEN");
        if let Some(socket) = &self.socket {
            tmux.arg("-S").arg(socket);
        }
        for command in commands {
            tmux.args(command.iter().map(|argument| literal(argument))).arg(";");
        }
        match tokio::time::timeout(PATIENCE, tmux.output()).await {
            Ok(Ok(output)) if output.status.success() => Ok(String::from_utf8_lossy_owned(output.stdout)),
            Ok(Ok(output)) => Err(Error::Tmux(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
            Ok(Err(error)) if error.kind() == ErrorKind::NotFound => Err(Error::NoTmux),
            Ok(Err(error)) => Err(error.into()),
            Err(_) => Err(Error::Tmux("its server does not answer".to_owned())),
        }
    }

    /// Pipes a pane to a log, straight after the commands `first`, so that nothing is missed of a pane that they make.
    pub async fn pipe(&self, pane: &str, log: &Path, first: &[&[&str]]) -> Result<String, Error> {
        private::options().append(true).create(true).open(log)?;
        // tmux expands `#` and `%` in the command, but not in the value of an option that it names.
        let path = quote(&log.to_string_lossy());
        let pipe: [&[&str]; 2] = [
            &["set-option", "-p", "-t", pane, "@pillion-log", &path],
            &["pipe-pane", "-t", pane, "exec cat >> #{@pillion-log}"],
        ];
        self.run(&[first, &pipe].concat()).await
    }
}

/// To tmux, a `;` at the end of any argument ends the command.
fn literal(argument: &str) -> String {
    argument.strip_suffix(';').map_or_else(|| argument.to_owned(), |rest| format!("{rest}\\;"))
}

/// Quotes a word for `sh`.
pub(crate) fn quote(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).map_or_else(|_| String::new(), Into::into)
}
