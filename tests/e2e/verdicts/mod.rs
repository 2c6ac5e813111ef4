//! A verdict is what a fresh JVM would say, and the running app is left alone.

mod answers;
mod app;
mod choice;
mod kinds;
#[cfg(target_os = "linux")]
mod spare;

use crate::harness::*;

/// A project with a JVM nREPL, and an agent that may evaluate. The fields drop in this order.
struct Bench {
    agent: Client,
    _nrepl: Nrepl,
    project: Project,
}

impl Bench {
    fn at(project: Project) -> Self {
        Self { _nrepl: project.nrepl(), agent: project.mcp(&["--mode", "dev"]), project }
    }

    /// One that the tests use in turn, each with namespaces of its own.
    fn shared() -> Lent<Self> {
        static BENCH: Shared<Bench> = Shared::new();
        BENCH.lend(|| Self::at(Project::new()))
    }

    /// Writes the namespace `name`, and `name-test`, which refers to all of it.
    fn save(&self, name: &str, code: &str, tests: &str) {
        self.project.write(format!("src/{name}.clj"), format!("(ns {name})\n{code}\n"));
        self.project
            .write(format!("test/{name}_test.clj"), format!("(ns {name}-test (:use clojure.test {name}))\n{tests}\n"));
    }

    #[track_caller]
    fn replace(&self, path: &str, old: &str, new: &str) {
        self.project.write(path, self.project.read(path).has(old).replace(old, new));
    }

    fn test(&mut self, name: &str, mut input: Value) -> Answer {
        input["namespaces"] = json!([format!("{name}-test")]);
        self.agent.call("run_tests", input)
    }

    #[track_caller]
    fn verify(&mut self, name: &str, target: &str, code: &str) -> String {
        let edit = json!({"path": format!("src/{name}.clj"), "op": "replace", "target": target, "code": code});
        self.agent.ok("edit_forms", json!({"edits": [edit], "verify": true}))
    }
}

#[test]
fn random_changes_to_an_app_get_the_verdicts_of_a_cold_jvm() {
    let project = Project::new();
    let mut command = project.command("node");
    command.arg(repository().join("tests/bench/verdicts.mjs")).args(["6", "1", "depot"]);
    command.env("PILLION_PROGRAMS", std::path::Path::new(PILLION).parent().unwrap());
    finish(command.env("PILLION_TEST_TOOLS", test_tools()), "").ok().has("0 false of 6 verdicts");
}
