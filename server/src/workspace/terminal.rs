//! The environment that the person's terminal has in a folder.
//!
//! A login shell reads the profile but not `.zshrc` or `.bashrc`, where SDKMAN, mise, jenv and the like put Java. Those
//! files may print, ask questions or start tmux, so no command of the person's runs in a shell that has read them: a
//! shell of its own reads them, and writes its environment down.

use super::shell::{HTTP_TOKEN_VARIABLE, login_command};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use tokio::process::Command;

type Variables = BTreeMap<OsString, OsString>;

#[derive(Clone)]
pub struct Terminal {
    folder: PathBuf,
    /// What a login shell has.
    login: Variables,
    /// What goes on top of that.
    added: Variables,
}

impl Terminal {
    pub async fn open(folder: &Path) -> Self {
        let mut terminal =
            Self { folder: folder.to_owned(), login: std::env::vars_os().collect(), added: Variables::new() };
        #[cfg(unix)]
        if let Err(error) = unix::ask_shell(&mut terminal).await {
            log::warn!("cannot learn the environment of your shell: {error:#}");
        }
        terminal.login.remove(OsStr::new(HTTP_TOKEN_VARIABLE));
        terminal
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.added.get(OsStr::new(name)).or(self.login.get(OsStr::new(name))).map(OsString::as_os_str)
    }

    pub fn set(&mut self, name: &str, value: OsString) {
        self.added.insert(name.into(), value);
    }

    pub fn find(&self, program: &str) -> Result<PathBuf> {
        // Windows calls it `Path`.
        let path = self.get("PATH").map(OsStr::to_owned).or_else(|| std::env::var_os("PATH"));
        which::which_in(program, path, &self.folder)
            .ok()
            .with_context(|| format!("`{program}` is not on your shell's PATH"))
    }

    /// A program, with no shell to read its arguments.
    pub fn program(&self, program: &Path, arguments: &[String]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.folder).env_clear().envs(&self.login).envs(&self.added);
        command
    }

    /// The person's command line, in their login shell.
    pub fn line(&self, line: &str) -> Command {
        #[cfg(unix)]
        let mut command = unix::exporting(&self.added, line);
        #[cfg(not(unix))]
        let mut command = login_command(line);
        command.current_dir(&self.folder).envs(self.added.iter().filter(|(name, _)| *name != "PATH"));
        command
    }
}

#[cfg(unix)]
mod unix {
    use super::*;
    use crate::workspace::shell::login_shell;
    use crate::workspace::tree::Tree;
    use std::env::{join_paths, split_paths, var_os};
    use std::os::unix::ffi::OsStrExt;
    use std::process::Stdio;
    use std::time::Duration;
    use tempfile::NamedTempFile;

    /// How long the start-up files may take.
    const PATIENCE: Duration = Duration::from_secs(15);
    /// Those of the shell that was asked, and not of the person's setup.
    const PASSING: [&str; 7] = ["PILLION_LOGIN", "PILLION_INTERACTIVE", "PILLION_SHELL", "PWD", "OLDPWD", "SHLVL", "_"];

    /// Other shells, such as fish, read one file whether or not they are interactive.
    fn has_rc_file() -> bool {
        ["bash", "zsh"].iter().any(|name| login_shell().ends_with(name))
    }

    pub async fn ask_shell(terminal: &mut Terminal) -> Result<()> {
        // Files, since a daemon that a start-up file leaves would hold a pipe open. `>` would fail under noclobber.
        let (login, interactive) = (NamedTempFile::new()?, NamedTempFile::new()?);
        let mut line = r#"/usr/bin/env -0 >>"$PILLION_LOGIN""#.to_owned();
        if has_rc_file() {
            line += r#"; "$PILLION_SHELL" -i -c '/usr/bin/env -0 >>"$PILLION_INTERACTIVE"'"#;
        }
        let mut command = login_command(&line);
        command.env("PILLION_LOGIN", login.path()).env("PILLION_INTERACTIVE", interactive.path());
        command.env("PILLION_SHELL", login_shell()).current_dir(&terminal.folder);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut tree = Tree::spawn(command)?;
        let ended = tokio::time::timeout(PATIENCE, tree.child.wait()).await;
        tree.end().await;
        if let Some(login) = Some(read(login.path())?).filter(|login| !login.is_empty()) {
            terminal.added = additions(&login, read(interactive.path())?);
            terminal.login = login;
        }
        ended.map(drop).ok().with_context(|| format!("its start-up files take over {} s", PATIENCE.as_secs()))
    }

    fn read(file: &Path) -> Result<Variables> {
        let text = |bytes: &[u8]| OsStr::from_bytes(bytes).to_owned();
        let pair = |entry: &[u8]| memchr::memchr(b'=', entry).map(|at| (text(&entry[..at]), text(&entry[at + 1..])));
        let is_lasting = |(name, _): &(OsString, OsString)| PASSING.iter().all(|passing| name != passing);
        Ok(std::fs::read(file)?.split(|byte| *byte == 0).filter_map(pair).filter(is_lasting).collect())
    }

    /// What Pillion was started with stays, and keeps its order: direnv or `sdk use` may have chosen it for this project.
    fn additions(login: &Variables, mut interactive: Variables) -> Variables {
        let folders = |variables: &Variables| {
            variables.get(OsStr::new("PATH")).map_or_default(|path| Vec::from_iter(split_paths(path)))
        };
        let (before, after) = (folders(login), folders(&interactive));
        let system = after.iter().position(|folder| folder == Path::new("/usr/bin")).unwrap_or(after.len());
        let is_new = |folder: &&PathBuf| !before.contains(folder);
        let path = after[..system].iter().filter(is_new).chain(&before).chain(after[system..].iter().filter(is_new));
        interactive.retain(|name, value| var_os(name).is_none() && login.get(name) != Some(value));
        interactive.extend(join_paths(path).ok().filter(|_| !after.is_empty()).map(|path| ("PATH".into(), path)));
        interactive
    }

    /// The variables are set after the profile has had its say, and stay off the command line, which others can see.
    pub fn exporting(variables: &Variables, line: &str) -> Command {
        if !has_rc_file() {
            return login_command(line);
        }
        let export = |(name, value): (&OsString, &OsString)| {
            let name = name.to_str().filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))?;
            Some(format!("export {name}={}\n", shlex::try_quote(value.to_str()?).ok()?))
        };
        let mut command = login_command(&format!(r#"eval "$PILLION_EXPORTS"; unset PILLION_EXPORTS; {line}"#));
        command.env("PILLION_EXPORTS", String::from_iter(variables.iter().filter_map(export)));
        command
    }
}
