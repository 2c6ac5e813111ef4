//! One harness for all end-to-end tests: a scratch project, the programs, an MCP client and real REPLs.

mod client;
mod nrepl;
mod person;
mod process;
mod project;
mod shared;

#[allow(unused_imports)]
pub use {
    client::{Answer, Client},
    nrepl::{Nrepl, Runtime},
    person::Person,
    process::{Finished, Process, finish},
    project::Project,
    serde_json::{Value, json},
    shared::{Lent, Shared},
};

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub const PILLION: &str = env!("CARGO_BIN_EXE_pillion");
pub const RELAY: &str = env!("CARGO_BIN_EXE_relay");

/// How long a test waits for what should happen. Generous, because tests share few cores with JVMs.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Where tests/run installs what Debian lacks: `conda/NAME` and `venv/NAME`.
pub fn test_tools() -> PathBuf {
    let home = || std::env::home_dir().unwrap().join(".cache/pillion-tests");
    std::env::var_os("PILLION_TEST_TOOLS").map_or_else(home, PathBuf::from)
}

#[track_caller]
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

pub trait Has {
    /// Asserts that the text contains `part`; chains.
    fn has(&self, part: &str) -> &Self;
    fn lacks(&self, part: &str) -> &Self;
}

impl Has for str {
    #[track_caller]
    fn has(&self, part: &str) -> &Self {
        assert!(self.contains(part), "expected {part:?} in:\n{self}");
        self
    }

    #[track_caller]
    fn lacks(&self, part: &str) -> &Self {
        assert!(!self.contains(part), "did not expect {part:?} in:\n{self}");
        self
    }
}
