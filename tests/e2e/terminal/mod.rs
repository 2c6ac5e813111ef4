//! The `terminal` toolset and `pillion repl`, against real REPLs on a private tmux server.

#![cfg(unix)]

mod contract;
mod sharing;
mod shell;

use crate::harness::*;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

const FLAGS: [&str; 5] = ["mcp", "--mode", "dev", "--toolsets", "terminal"];

/// A project with a tmux server of its own, where the test plays the person.
struct Desk {
    project: Project,
    socket: PathBuf,
    /// Where submissions travel.
    temp: PathBuf,
    environment: Vec<(&'static str, OsString)>,
}

impl Desk {
    fn new() -> Self {
        Self::of(Project::new())
    }

    fn of(project: Project) -> Self {
        let (socket, temp) = (project.home.join("tmux"), project.home.join("tmp"));
        std::fs::create_dir(&temp).unwrap();
        let environment = vec![
            ("PILLION_TMUX_SOCKET", socket.clone().into()),
            ("TMPDIR", temp.clone().into()),
            ("SHELL", "/bin/sh".into()),
            ("PATH", "/usr/bin:/bin".into()),
            // As under an editor, there is no locale.
            ("LANG", "".into()),
            ("LC_ALL", "".into()),
            ("PILLION_ECHO", "".into()),
        ];
        Self { project, socket, temp, environment }
    }

    fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.environment.push((name, value.into()));
        self
    }

    /// Puts the programs of a folder that tests/run installs first on the PATH.
    fn with_tools(self, folder: &str) -> Self {
        let programs = test_tools().join(folder).join("bin");
        assert!(programs.is_dir(), "{} is missing; tests/run installs it", programs.display());
        self.with("PATH", format!("{}:/usr/bin:/bin", programs.display()))
    }

    fn pillion(&self) -> Command {
        let mut command = self.project.command(PILLION);
        command.envs(self.environment.iter().cloned());
        command
    }

    fn agent(&self, name: &str) -> Client {
        Client::connect(self.pillion().args(FLAGS).env("PILLION_AGENT", name))
    }

    fn repl(&self, args: &[&str]) -> Finished {
        finish(self.pillion().arg("repl").args(args), "")
    }

    fn tmux(&self, args: &[&str]) -> Finished {
        let mut tmux = self.project.command("tmux");
        finish(
            tmux.envs(self.environment.iter().cloned())
                .env("PATH", "/usr/bin:/bin")
                .arg("-uS")
                .arg(&self.socket)
                .args(args),
            "",
        )
    }

    fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-J", "-S", "-200"]).ok()
    }

    #[track_caller]
    fn see(&self, text: &str) {
        wait_until(&format!("the pane shows {text:?}"), || self.screen().contains(text));
    }

    fn wait_for_prompt(&self) {
        wait_until("the prompt is back", || self.repl(&["status"]).ok().contains(": ready\n"));
    }

    /// Types at the prompt, and does not press Enter.
    fn start_typing(&self, text: &str) {
        self.wait_for_prompt();
        self.tmux(&["send-keys", "-l", &format!("{text} ")]).ok();
        self.see(text);
    }

    fn press(&self, key: &str) {
        self.tmux(&["send-keys", key]).ok();
    }

    fn leftovers(&self) -> Vec<PathBuf> {
        let paths = std::fs::read_dir(&self.temp).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.file_name().unwrap().to_string_lossy().starts_with("pillion-")).collect()
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The pane:\n{}", self.tmux(&["capture-pane", "-p", "-S", "-30"]).stdout.trim_end());
        }
        self.tmux(&["kill-server"]);
    }
}

fn input(target: &str, code: &str) -> Value {
    json!({"target": target, "code": code, "timeout_ms": PATIENCE.as_millis() as u64 / 2})
}

fn hurried(target: &str, code: &str) -> Value {
    json!({"target": target, "code": code, "timeout_ms": 300})
}
