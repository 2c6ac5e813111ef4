//! Has the `pillion` beside this program start a server. It, not the relay, knows what a project is.

use std::env::consts::EXE_SUFFIX;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

/// Set to `off`, it keeps the relay and the shell's commands from starting a server.
pub const VARIABLE: &str = "PILLION_AUTOSTART";

pub fn is_allowed() -> bool {
    std::env::var_os(VARIABLE).is_none_or(|value| value != "off")
}

/// The one line that `pillion start --for-relay` prints.
#[derive(Serialize, Deserialize)]
pub enum Summoned {
    /// The workspace, whose server is up.
    Serving(PathBuf),
    /// None of the folders is in a project.
    NoProject,
    /// Worded for a model.
    Refused(String),
}

/// For exactly this workspace.
pub(crate) fn at(workspace: &Path) -> Summoned {
    run([Path::new("--cwd"), workspace])
}

/// For the project around the first of these absolute `folders` that is in one.
pub(crate) fn around<'a>(folders: impl Iterator<Item = &'a PathBuf>) -> Summoned {
    run(folders.map(PathBuf::as_path))
}

fn run<'a>(arguments: impl IntoIterator<Item = &'a Path>) -> Summoned {
    let name = format!("pillion{EXE_SUFFIX}");
    let beside = std::env::current_exe().ok().map(|relay| relay.with_file_name(&name));
    let program = beside.filter(|program| program.is_file()).unwrap_or(name.into());
    let mut command = Command::new(&program);
    command.args(["start", "--for-relay"]).args(arguments).stdin(Stdio::null()).stdout(Stdio::piped());
    #[cfg(windows)]
    {
        const NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, NO_WINDOW);
    }
    answer(&mut command).unwrap_or_else(|error| {
        Summoned::Refused(format!(
            "The Pillion server is not running, and {} could not start it ({error}). Ask the person to install \
             Pillion again, with `pillion` and `relay` in one folder.",
            program.display()
        ))
    })
}

fn answer(command: &mut Command) -> io::Result<Summoned> {
    let (mut child, mut line) = (command.spawn()?, String::new());
    // Not to the end: on Windows the server may have inherited the pipe.
    let read = child.stdout.take().map(|stdout| BufReader::new(stdout).read_line(&mut line));
    let status = child.wait()?;
    read.transpose()?;
    serde_json::from_str(&line).map_err(|_| io::Error::other(status.to_string()))
}
