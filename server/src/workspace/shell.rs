//! Running a person's command line as their terminal would.

use std::env::var_os;
use std::ffi::OsString;
use tokio::process::Command;

/// Holds the bearer token of `pillion serve --http`, which no program that we start is given.
pub const HTTP_TOKEN_VARIABLE: &str = "PILLION_HTTP_TOKEN";

/// How a person runs `pillion` for one workspace, from any folder and with any PATH. Both parts are quoted.
#[derive(Clone)]
pub struct PersonsCommand {
    pub program: String,
    pub folder: String,
}

impl PersonsCommand {
    pub fn with(&self, arguments: &str) -> String {
        format!("{} {arguments} --cwd {}", self.program, self.folder)
    }
}

fn variable(name: &str) -> Option<OsString> {
    var_os(name).filter(|value| !value.is_empty())
}

#[cfg(unix)]
pub(super) fn login_shell() -> std::path::PathBuf {
    // Some MCP clients pass on no SHELL.
    let usual = if cfg!(target_os = "macos") { "/bin/zsh" } else { "/bin/sh" };
    variable("SHELL").unwrap_or(usual.into()).into()
}

/// `line` in the login shell, which has the PATH that an editor started from the desktop lacks.
#[cfg(unix)]
pub(super) fn login_command(line: &str) -> Command {
    let shell = login_shell();
    let reads_etc_profile = ["sh", "bash", "dash", "ksh", "zsh"].iter().any(|name| shell.ends_with(name));
    let prelude = if reads_etc_profile { restore_path() } else { String::new() };
    let mut command = Command::new(shell);
    command.args(["-l", "-c", &(prelude + line)]).env_remove(HTTP_TOKEN_VARIABLE);
    // Editors and MCP clients often pass on no locale. A JVM then finds no file in a folder with a non-ASCII name.
    if variable("LC_CTYPE").or_else(|| variable("LANG")).is_none_or(|locale| locale == "C" || locale == "POSIX") {
        command.env("LC_CTYPE", if cfg!(target_os = "macos") { "UTF-8" } else { "C.UTF-8" });
    }
    command
}

/// Shell code that puts back, in front, those folders of our PATH that the profile dropped. Debian's drops them all,
/// and with them the programs of direnv, Nix or a version manager.
#[cfg(unix)]
fn restore_path() -> String {
    let ours = Vec::from_iter(std::env::split_paths(&var_os("PATH").unwrap_or_default()));
    let folders = ours.iter().rev().filter(|folder| folder.is_absolute()).filter_map(|folder| folder.to_str());
    // Only a NUL cannot be quoted, and no variable holds one.
    let folders = shlex::try_join(folders).unwrap_or_default();
    format!(r#"for d in {folders}; do case ":$PATH:" in *":$d:"*) ;; *) PATH="$d:$PATH" ;; esac; done; unset d; "#)
}

/// `line` in the command interpreter.
#[cfg(windows)]
pub(super) fn login_command(line: &str) -> Command {
    let mut command = Command::new(variable("COMSPEC").unwrap_or("cmd.exe".into()));
    // cmd takes off a line's first and last quote. With /S those are ours, not those around the program's path.
    command.raw_arg(format!(r#"/S /C "{line}""#)).env_remove(HTTP_TOKEN_VARIABLE);
    command
}
