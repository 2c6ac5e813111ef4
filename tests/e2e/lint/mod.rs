//! Lint: its rules against the compiler, and the ways to ask for it.

mod after_edits;
mod cases;
mod command;
mod settings;
mod tool;

use crate::harness::*;
use std::path::Path;
use std::process::Command;

/// `pillion` with the tests' JDK, and no clj-kondo that the machine may have.
fn pillion(project: &Project) -> Command {
    let mut command = project.command(PILLION);
    command.env("JAVA_HOME", test_tools().join("conda/jdk/lib/jvm")).env("PATH", &project.home);
    command
}

fn lint(project: &Project, arguments: &[&str]) -> Finished {
    finish(pillion(project).arg("lint").args(arguments), "")
}

/// Makes `folder` a project whose classpath is known, as it is after a run of the Clojure CLI.
fn resolve(project: &Project, folder: impl AsRef<Path>, jars: &[&str]) {
    let classpath = [&["src", &Nrepl::clojure()], jars].concat().join(":");
    project.write(folder.as_ref().join("deps.edn"), "{}").write(folder.as_ref().join(".cpcache/1.cp"), classpath);
}

fn resolved() -> Project {
    let project = Project::new();
    resolve(&project, "", &[]);
    project
}
