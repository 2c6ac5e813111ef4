//! Running a person's command line as their terminal would.

use tokio::process::Command;

/// `line` in the login shell, which has the PATH that an editor started from the desktop lacks.
pub fn login_command(line: &str) -> Command {
    let (variable, fallback, flags): (_, _, &[&str]) =
        if cfg!(windows) { ("COMSPEC", "cmd.exe", &["/C"]) } else { ("SHELL", "/bin/sh", &["-l", "-c"]) };
    let mut command = Command::new(std::env::var_os(variable).filter(|s| !s.is_empty()).unwrap_or(fallback.into()));
    command.args(flags);
    #[cfg(windows)]
    command.raw_arg(line);
    #[cfg(not(windows))]
    command.arg(line);
    command
}
