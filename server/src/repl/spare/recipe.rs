//! What it takes to start another JVM like a REPL's.

use crate::repl::{Repl, Script};
use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::json;
use std::path::{Path, PathBuf};
use tokio::process::Command;

static RECIPE: Script = Script::new(include_str!("recipe.clj"));

/// The most heap that a second JVM gets, unless the REPL's options say how much.
const HEAP_LIMIT: u64 = 2 << 30;
/// Options that claim a port, a file or memory which the REPL has already.
const NOT_TWICE: [&str; 10] = [
    "-agentlib:jdwp",
    "-Xrunjdwp",
    "-Dcom.sun.management.jmxremote",
    "-Dclojure.server.",
    "-XX:StartFlightRecording",
    "-XX:ArchiveClassesAtExit",
    "-Xlog",
    "-Xms",
    "-XX:InitialHeapSize",
    "-XX:+AlwaysPreTouch",
];
/// The JVM lists what these held among its options.
const OPTION_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];
/// Systems limit a command line. From Java 9 on, a file can hold the rest.
const LONGEST_ARGUMENT: usize = 30_000;

#[derive(Clone, Deserialize, PartialEq)]
pub struct Recipe {
    home: PathBuf,
    options: Vec<String>,
    environment: Vec<(String, String)>,
    heap: u64,
    machine: [String; 2],
    #[serde(skip)]
    directory: PathBuf,
    #[serde(skip)]
    classpath: Vec<PathBuf>,
}

impl Recipe {
    /// It fails for a REPL that is not on this machine, whose word on what to run must not be taken.
    pub async fn of(repl: &Repl, classpath: Vec<PathBuf>) -> Result<Self> {
        const ELSEWHERE: &str = "the REPL runs in a container, on another machine or on a copy of the files";
        ensure!(repl.site.is_local(), ELSEWHERE);
        let recipe: Self = repl.query(&RECIPE, json!({})).await?;
        let link = |path: &str| std::fs::read_link(path).map_or_default(|link| link.display().to_string());
        ensure!(recipe.machine == ["/proc/self/ns/mnt", "/proc/self/ns/net"].map(link), ELSEWHERE);
        Ok(Self { directory: repl.site.directory.clone(), classpath, ..recipe })
    }

    /// `scratch` goes first on the classpath.
    pub(super) fn command(&self, scratch: &Path) -> Result<Command> {
        let mut command = Command::new(self.home.join("bin/java"));
        command.current_dir(&self.directory).env_clear();
        command.envs(self.environment.iter().filter(|(name, _)| !OPTION_VARIABLES.contains(&&**name)).cloned());
        let limits_heap =
            |option: &String| ["-Xmx", "-XX:MaxHeapSize", "-XX:MaxRAM"].iter().any(|it| option.starts_with(it));
        if !self.options.iter().any(limits_heap) {
            command.arg(format!("-Xmx{}k", self.heap.min(HEAP_LIMIT) >> 10));
        }
        command.args(self.options.iter().filter(|option| !NOT_TWICE.iter().any(|start| option.starts_with(start))));
        let classpath = std::env::join_paths([scratch].into_iter().chain(self.classpath.iter().map(PathBuf::as_path)))?;
        if classpath.len() <= LONGEST_ARGUMENT {
            command.arg("-cp").arg(classpath);
        } else {
            let (file, escaped) = (scratch.join("arguments"), classpath.to_string_lossy().replace('\\', "\\\\"));
            std::fs::write(&file, format!("-cp \"{}\"", escaped.replace('"', "\\\"")))?;
            command.arg(format!("@{}", file.display()));
        }
        Ok(command)
    }
}
