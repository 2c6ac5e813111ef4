//! `repl: "new"`: Pillion starts a REPL by the project's own build tool.

use crate::harness::*;
use crate::repl::launch::is_running;
use std::path::Path;
use std::process::Command;

/// `pillion`, for a person who has the programs in `folder` and has used nREPL before.
fn with_programs(project: &Project, folder: &Path) -> Command {
    let jar = project.home.join(".m2/repository/nrepl/nrepl/1.0.0/nrepl-1.0.0.jar");
    project.write(jar, std::fs::read(test_tools().join("nrepl/classes.jar")).unwrap());
    let mut command = project.command(PILLION);
    // In the profile, as Debian's own would put the system's programs first.
    let profile = format!("PATH='{}':'{}':$PATH", folder.display(), test_tools().join("conda/jdk/bin").display());
    project.write(project.home.join(".profile"), profile);
    command.env("SHELL", "/bin/sh").env("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    command
}

fn at_new(code: &str) -> Value {
    json!({"code": code, "repl": "new", "timeout_ms": 60_000})
}

/// A call waits 45 s for a start, and a busy machine can take longer.
#[track_caller]
fn when_up(agent: &mut Client, tool: &str, input: Value) -> Answer {
    std::iter::repeat_with(|| agent.call(tool, input.clone()))
        .take(4)
        .find(|it| !it.text.contains("goes on starting"))
        .unwrap()
}

#[test]
fn the_clojure_cli_gets_the_test_alias_and_not_its_runner() {
    let (project, cli) = (Project::new(), test_tools().join("conda/clojure-cli"));
    let deps = r#"{:paths ["src"] :mvn/local-repo "../../m2" :mvn/repos {"central" nil "clojars" nil}
                   :deps {org.clojure/clojure {:mvn/version "1"} org.clojure/spec.alpha {:mvn/version "1"}
                          org.clojure/core.specs.alpha {:mvn/version "1"}}
                   :aliases {:build {:replace-paths ["build/test"]}
                             :dev {:extra-paths ["dev"]}
                             :test {:extra-paths ["spec/test"] :jvm-opts ["-Dshop=testing"] :main-opts ["-m" "no.runner"]}}}"#;
    project.write("api/deps.edn", deps);
    // A Maven repository, so that the CLI needs no network.
    for name in ["clojure", "spec.alpha", "core.specs.alpha"] {
        let (stem, jar) = (format!("../m2/org/clojure/{name}/1/{name}-1"), format!("clojure/{name}.jar"));
        let id = format!("<groupId>org.clojure</groupId><artifactId>{name}</artifactId><version>1</version>");
        project.write(format!("{stem}.pom"), format!("<project><modelVersion>4.0.0</modelVersion>{id}</project>"));
        project.write(format!("{stem}.jar"), std::fs::read(test_tools().join(jar)).unwrap());
    }
    project
        .write("api/dev/user.clj", "(System/exit 1)")
        .write("api/.nrepl-port", "1")
        .write("web/project.clj", "(defproject web \"1\")");
    project.write("api/spec/test/a_test.clj", "(ns a-test (:require [clojure.test :as t])) (t/deftest it (t/is true))");
    let mut agent = Client::connect(with_programs(&project, &cli.join("bin")).args(["mcp", "--mode", "dev"]));
    agent.err("eval", json!({"code": "1"})).has("No REPL is running").has(r#"repl: "new""#);
    agent.err("eval", at_new("1")).has("`api/new`, `web/new`");

    when_up(&mut agent, "eval", json!({"code": "(System/getProperty \"shop\")", "repl": "new", "ns": "a-test"}))
        .text
        .has("=> \"testing\"");
    agent.ok("get_session_info", json!({})).has("repl: api/new at");
    let pid = agent.value("(.pid (java.lang.ProcessHandle/current))");
    agent.ok("eval", at_new("(.pid (java.lang.ProcessHandle/current))")).has(&pid);
    agent.ok("eval", at_new("(some? (clojure.java.io/resource \"a_test.clj\"))")).has("=> true");
    assert_eq!(project.read("api/.nrepl-port"), "1");
    agent.process.close_stdin();
    wait_until("the REPL ends", || !is_running(&pid));
}

#[test]
fn the_readmes_command_ends_with_a_value_also_with_debians_clojure() {
    let project = Project::sample("shop");
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let line =
        readme.lines().find_map(|line| line.split_once("&& pillion ")).unwrap().1.replace("tests/samples/shop", ".");
    finish(with_programs(&project, Path::new("/usr/bin")).args(shlex::split(&line).unwrap()), "").ok().has("=> 3");
}

#[test]
fn nbb_is_started_again_after_its_end_and_only_in_dev() {
    let project = Project::new();
    project.write("nbb.edn", "{:paths [\"src\"]}").write("test/a_test.cljs", "(ns a-test) (def answer 42)");
    let programs = repository().join("tests/node/node_modules/.bin");
    let mut server = Process::spawn(with_programs(&project, &programs).args(["serve", "--mode", "readonly"]));
    server.line_with("serving");
    let mut agent = project.relay();
    agent.err("eval", at_new("1")).has("`readonly` mode does not allow");
    project.run(&["mode", "dev"]).ok();
    when_up(&mut agent, "eval", at_new("(require 'a-test) a-test/answer")).text.has("=> 42");
    agent.ok("get_session_info", json!({})).has("repl: new at").lacks("repl: nbb");
    agent.err("eval", at_new("(js/process.exit 0)"));
    when_up(&mut agent, "eval", at_new("(inc 1)")).text.has("=> 2");
}

#[test]
fn what_cannot_be_started_is_named() {
    let project = Project::new();
    project
        .write("a/basilisp.edn", "{}")
        .write("b/shadow-cljs.edn", "{}")
        .write(project.home.join(".profile"), "PATH=/nowhere");
    let mut agent = Client::connect(
        project.command(PILLION).args(["mcp", "--mode", "dev"]).env("SHELL", "/bin/sh").env("PATH", "/nowhere"),
    );
    for (repl, cause) in [
        ("a/new", "`basilisp` is not on your shell's PATH"),
        ("b/new", "npx shadow-cljs watch"),
        ("src/new", "has no build file"),
        ("../new", "outside the workspace"),
    ] {
        agent.err("eval", json!({"code": "1", "repl": repl})).has(cause);
    }
    project.write("shadow-cljs.edn", "{}");
    agent.err("eval", json!({"code": "1"})).has("npx shadow-cljs watch").lacks("\"new\"");
}
