//! The fresh JVM is like the REPL's, starts no second app, and ends with the server.

use super::*;
use std::path::Path;

#[test]
fn it_has_the_repls_options_and_environment_but_not_its_user_namespace() {
    let project = Project::new();
    project.write("src/user.clj", r#"(ns user) (spit "starts" "x" :append true)"#);
    let test = r#"(ns like-test (:use clojure.test))
        (deftest t (is (= ["a b" "ours"] [(System/getProperty "given") (System/getenv "WHOSE")])))"#;
    project.write("checks/like_test.clj", test);
    let mut java = project.command(Nrepl::java());
    let _repl = Process::spawn(java.env("WHOSE", "ours").arg("-Dgiven=a b").args(Nrepl::jvm_arguments(&[])));
    wait_until("the nREPL is up", || project.path(".nrepl-port").metadata().is_ok_and(|about| about.len() > 0));
    let mut agent = project.mcp(&["--mode", "dev"]);
    let answer = agent.ok("run_tests", json!({"fresh": true}));
    answer.has("0 failures, 0 errors. Ran in a fresh JVM.").has("did not load user.clj");
    assert_eq!([project.read("starts"), agent.value("(find-ns 'like-test)")], ["x", "nil"]);

    let server = agent.process.child.id();
    let jvms = || {
        let children = std::fs::read_to_string(format!("/proc/{server}/task/{server}/children")).unwrap_or_default();
        let is_java =
            |pid: &&str| std::fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|name| name == "java\n");
        Vec::from_iter(children.split_whitespace().filter(is_java).map(|pid| format!("/proc/{pid}/cwd")))
    };
    wait_until("one JVM is kept warm", || jvms().len() == 1);
    let warm = jvms();
    drop(agent);
    wait_until("it ends with the server", || !warm.iter().any(|process| Path::new(process).exists()));
}
