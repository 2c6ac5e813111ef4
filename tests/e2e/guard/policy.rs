//! `restricted`, the policy file and the audit log.

use super::is_refusal;
use crate::harness::*;
use std::fs;

fn start(project: &Project, mode: &str, policy: &str) -> Client {
    let _ = fs::remove_file(project.path("evals.log"));
    project.write("policy.edn", policy).mcp(&["--mode", mode, "--config", "policy.edn"])
}

fn log(project: &Project) -> Vec<Value> {
    project.read("evals.log").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn statuses(project: &Project) -> Vec<Value> {
    log(project).iter().map(|line| line["status"].clone()).collect()
}

#[test]
fn allows_only_what_is_listed() {
    super::at_app(|project, _| {
        let policy = r#"{:allowed-forms ["count" "keys" "get-in" "clojure.core/deref" "mapv" "range" "dorun" "swap!" "inc"
                                     "app/report" "app/run-it" "future" "def" "eval" "System/exit" "load-string" ".invoke"]}"#;
        let mut client = start(project, "restricted", policy);
        for (code, value) in [
            ("(count (get-in @app/state [:users]))", "3"),
            ("(mapv #(:id %) (:users (deref a/state)))", "[1 2 3]"),
            ("(app/report 1 :a (keys {:b 2}) nil)", "[1 :a (:b) nil]"),
            ("(mapv app/report [1 2])", "[[1] [2]]"),
            ("(app/run-it #(count [1]))", "1"),
        ] {
            assert_eq!(client.value(code), value);
        }
        for (code, part) in [
            ("(+ 1 2)", "`+` is not in the policy"),
            ("(count (vals @app/state))", "`vals` is not in the policy"),
            ("(do (count []))", "`do` is not in the policy"),
            ("(mapv dec [1])", "`dec` is not in the policy"),
            ("(def x 1)", "always blocked"),
            ("(mapv eval '[(app/trip!)])", "always blocked"),
            ("(count (System/exit 0))", "always blocked"),
            ("(load-string \"(app/trip!)\")", "always blocked"),
            ("(future (app/trip!))", "macro"),
            ("(.invoke app/trip!)", "interop"),
            ("(app/run-it app/trip!)", "`app/trip!` is not in the policy"),
            ("(app/report [#'app/trip!])", "`app/trip!` is not in the policy"),
            ("(swap! app/state mapv [1])", "cannot be passed on"),
        ] {
            let answer = client.call("eval", json!({"code": code}));
            assert!(is_refusal(&answer) && answer.text.contains(part), "{code}: {}", answer.text);
        }
        for code in ["(app/run-it (:stop app/handlers))", "(mapv app/run-it [(:stop app/handlers)])"] {
            client.err("eval", json!({"code": code})).has("does not pass a computed function");
        }
        client.err("get_var", json!({"symbol": "app/trip!"})).has("not in the policy");

        let mut client = start(project, "restricted", r#"{:allowed-forms ["deref"] :max-timeout-ms 1000}"#);
        client
            .err("eval", json!({"code": "(deref app/never)", "timeout_ms": 600_000}))
            .has("1000 ms (the most that the policy");

        let mut client = start(project, "readonly", policy);
        assert_eq!(client.value("(+ 1 2)"), "3");
        client.err("eval", json!({"code": "(swap! app/trips inc)"})).has("pure read");
    });
}

#[test]
fn logs_each_attempt() {
    super::at_app(|project, _| {
        let attempts = |client: &mut Client| {
            client.value("(count\n[1 2])");
            client.err("eval", json!({"code": "(def x 1)"}));
            client.err("eval", json!({"code": "(count 1)"}));
            client.ok("get_var", json!({"symbol": "secret", "ns": "app"}));
            client.err("get_var", json!({"symbol": "eval"}));
        };
        attempts(&mut start(project, "restricted", r#"{:allowed-forms ["count"] :log-path "evals.log"}"#));
        assert_eq!(statuses(project), ["ok", "blocked", "error", "ok", "blocked"]);
        let lines = log(project);
        assert!(lines.iter().all(|line| line["mode"] == "restricted" && line["ts"].is_string()));
        assert_eq!((&lines[0]["code"], &lines[3]["code"]), (&json!("(count\n[1 2])"), &json!("secret")));
        lines[0]["result"].as_str().unwrap().has("=> 2");
        lines[1]["reason"].as_str().unwrap().has("always blocked");
        lines[2]["reason"].as_str().unwrap().has("count not supported");
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&project.path("evals.log").metadata().unwrap()) & 0o777, 0o600);

        attempts(&mut start(project, "readonly", r#"{:log-all-evals false :log-path "evals.log"}"#));
        assert_eq!(statuses(project), ["blocked", "error", "blocked"]);
    });
}

#[test]
fn logs_a_call_whose_agent_leaves() {
    super::at_app(|project, _| {
        let mut client = start(project, "readonly", r#"{:log-path "evals.log"}"#);
        client.start("eval", json!({"code": "@app/never", "timeout_ms": 600_000}));
        client.ok("eval", json!({"code": "1", "who": "other"}));
        client.process.close_stdin();
        client.process.wait();
        assert_eq!(statuses(project), ["ok", "error"]);
    });
}

#[test]
fn logs_a_call_whose_server_is_killed() {
    super::at_app(|project, _| {
        let mut client = start(project, "readonly", r#"{:log-path "evals.log"}"#);
        let another = || project.mcp(&["--mode", "readonly", "--config", "policy.edn"]);
        client.start("eval", json!({"code": "@app/never", "timeout_ms": 600_000}));
        client.ok("eval", json!({"code": "1", "who": "other"}));
        another();
        assert_eq!(statuses(project), ["ok"]);
        client.process.kill();
        for _ in 0..2 {
            another();
            assert_eq!(statuses(project), ["ok", "error"]);
        }
        let line = &log(project)[1];
        assert_eq!(line["code"], "@app/never");
        line["reason"].as_str().unwrap().has("outcome is unknown");
        let names = fs::read_dir(project.path(".")).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(names.filter(|name| name.to_string_lossy().starts_with("evals.log")).count(), 1);
    });
}

#[test]
fn runs_nothing_that_it_cannot_log() {
    super::at_app(|project, _| {
        let mut client = start(project, "restricted", r#"{:allowed-forms ["app/trip!"] :log-path "evals.log"}"#);
        let path = project.path("evals.log");
        fs::remove_file(&path).unwrap();
        fs::create_dir(&path).unwrap();
        client.err("eval", json!({"code": "(app/trip!)"})).has("audit log").has("evals.log");
        client.err("get_var", json!({"symbol": "app/secret"})).has("audit log").lacks("42");
        fs::remove_dir(&path).unwrap();
        assert_eq!(client.value("1"), "1");
        assert_eq!(statuses(project), ["ok"]);
    });
}

#[test]
fn a_missing_or_bad_policy_stops_start_up() {
    let project = Project::new();
    let start = |policy: &str| {
        project.write("policy.edn", policy).run(&["mcp", "--mode", "restricted", "--config", "policy.edn"]).err()
    };
    project.run(&["mcp", "--mode", "restricted"]).err().has("--config");
    project.run(&["mcp", "--mode", "restricted", "--config", "none.edn"]).err().has("none.edn");
    start("{:allowed-forms []\n :log true}").has("policy.edn").has("line 2, column 2: unknown key :log");
    start("{}").has("no :allowed-forms");
    start("{:allowed-forms [] :log-path \"none/evals.log\"}").has("audit log").has("evals.log");
    start("{:allowed-forms [] :log-path \"./policy.edn\"}").has("names itself");
}

#[test]
fn the_example_policy_starts() {
    let project = Project::new();
    start(&project, "restricted", include_str!("../../../docs/policy.example.edn"));
    assert_eq!(project.read("evals.log"), "");
}
