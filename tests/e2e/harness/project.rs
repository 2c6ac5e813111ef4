//! A scratch workspace with a home folder of its own.

use super::{Client, Finished, PILLION, Process, RELAY, finish, repository, wait_until};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Project {
    pub root: PathBuf,
    pub home: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Project {
    pub fn new() -> Self {
        Self::named("shop")
    }

    pub fn named(folder: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let base = dunce::canonicalize(scratch.path()).unwrap();
        let (root, home) = (base.join(folder), base.join("home"));
        fs::create_dir_all(root.join("src")).unwrap();
        fs::create_dir_all(&home).unwrap();
        Self { root, home, _scratch: scratch }
    }

    /// A copy of tests/samples/`name`.
    pub fn sample(name: &str) -> Self {
        let (project, sample) = (Self::new(), repository().join("tests/samples").join(name));
        for file in ignore::WalkBuilder::new(&sample).hidden(false).build().map(Result::unwrap) {
            if file.path().is_file() {
                project.write(file.path().strip_prefix(&sample).unwrap(), fs::read(file.path()).unwrap());
            }
        }
        project
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// `program` in the workspace, kept away from the user's own folders and from the network.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env("HOME", &self.home);
        // Without its bytecode cache, basilisp compiles its core at every start.
        command.env_remove("PYTHONDONTWRITEBYTECODE");
        command.env("PILLION_CLOJUREDOCS", self.home.join("clojuredocs.json"));
        // Else it would try babashka's usual port, which may be somebody's.
        command.env("PILLION_BB_PORT", "0");
        // A test that wants a server started by a call takes this off, and stops that server: see autostart.rs.
        command.env("PILLION_AUTOSTART", "off");
        let folders = ["XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];
        for name in folders.iter().chain(&["CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "PILLION_AGENT", "TMUX"])
        {
            command.env_remove(name);
        }
        command
    }

    /// Runs `pillion` to its end.
    pub fn run(&self, args: &[&str]) -> Finished {
        finish(self.command(PILLION).args(args), "")
    }

    /// Runs tests/node/`script` to its end, with the programs' paths in `PILLION` and `RELAY`.
    pub fn node(&self, script: &str, args: &[&str]) -> Finished {
        let script = repository().join("tests/node").join(script);
        finish(self.command("node").arg(script).args(args).env("PILLION", PILLION).env("RELAY", RELAY), "")
    }

    /// A client of `pillion mcp`, after its handshake.
    pub fn mcp(&self, flags: &[&str]) -> Client {
        Client::connect(self.command(PILLION).arg("mcp").args(flags))
    }

    /// `pillion serve`, once it answers.
    pub fn serve(&self, flags: &[&str]) -> Process {
        let server = Process::spawn(self.command(PILLION).arg("serve").args(flags));
        wait_until("the server answers", || self.run(&["status"]).code == 0);
        server
    }

    /// A client of `relay`, after its handshake.
    pub fn relay(&self) -> Client {
        Client::connect(self.command(RELAY).arg(".calva/mcp-server/port"))
    }
}
