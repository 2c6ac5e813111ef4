//! Running a person's command line as their terminal would.

use tokio::process::Command;

/// Holds the bearer token of `pillion serve --http`, which no program that we start is given.
pub const HTTP_TOKEN_VARIABLE: &str = "PILLION_HTTP_TOKEN";

/// `line` in the login shell, which has the PATH that an editor started from the desktop lacks.
pub fn login_command(line: &str) -> Command {
    let (variable, fallback, flags): (_, _, &[&str]) =
        if cfg!(windows) { ("COMSPEC", "cmd.exe", &["/C"]) } else { ("SHELL", "/bin/sh", &["-l", "-c"]) };
    let mut command = Command::new(std::env::var_os(variable).filter(|s| !s.is_empty()).unwrap_or(fallback.into()));
    command.args(flags).env_remove(HTTP_TOKEN_VARIABLE);
    #[cfg(windows)]
    command.raw_arg(line);
    #[cfg(not(windows))]
    command.arg(line);
    command
}
