//! A PostgreSQL server of the test's own, on a loopback port.

use crate::harness::*;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    pub url: String,
    server: Process,
    pub folder: tempfile::TempDir,
}

fn command(folder: &Path, program: &str) -> Command {
    let mut versions = Path::new("/usr/lib/postgresql").read_dir().expect("PostgreSQL is installed");
    let mut command = Command::new(versions.next().unwrap().unwrap().path().join("bin").join(program));
    if folder.metadata().unwrap().uid() == NOBODY {
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir(folder).env_clear().env("PGDATA", folder.join("data"));
    command
}

impl Postgres {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path();
        if path.metadata().unwrap().uid() == 0 {
            std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        // Its user may run programs, so other users of the machine must not get in.
        let password = format!("p{:x}", std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), path));
        std::fs::write(path.join("password"), &password).unwrap();
        let options = ["--no-sync", "--username=ledger", "--auth=password", "--pwfile=password", "--encoding=UTF8"];
        finish(command(path, "initdb").args(options), "").ok();
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let options = ["-h", "127.0.0.1", "-p", &port, "-k", "", "-F"];
        let server = Process::spawn(command(path, "postgres").args(options).stderr(Stdio::null()));
        wait_until("PostgreSQL is ready", || {
            finish(command(path, "pg_isready").args(["-h", "127.0.0.1", "-p", &port, "-U", "ledger"]), "").code == 0
        });
        Self {
            url: format!("jdbc:postgresql://127.0.0.1:{port}/postgres?user=ledger&password={password}"),
            server,
            folder,
        }
    }
}

impl Drop for Postgres {
    /// Killing it would leave its shared memory behind.
    fn drop(&mut self) {
        if finish(command(self.folder.path(), "pg_ctl").args(["stop", "--mode=immediate", "--no-wait"]), "").code == 0 {
            self.server.wait();
        }
    }
}
