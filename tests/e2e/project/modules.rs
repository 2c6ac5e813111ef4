//! `describe_module` and the resources.

use super::client;
use crate::harness::*;

fn read(agent: &mut Client, view: &str) -> String {
    let reply = agent.request("resources/read", json!({"uri": format!("pillion://project/{view}")}));
    reply["result"]["contents"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}")).to_owned()
}

#[test]
fn a_module_is_described() {
    let project = Project::sample("ledger");
    project.write("test/ledger/accounts/report_test.clj", "(ns ledger.accounts.report-test (:require ledger.db))");
    project.write("src/ledger/accounts_old.clj", "(ns ledger.accounts-old)");
    let mut agent = client(&project, "inspect");
    let text = agent.ok("describe_module", json!({"prefix": "ledger.accounts"}));
    text.has("ledger.accounts: 2 namespaces")
        .has("ledger.accounts.ports (src/ledger/accounts/ports.clj): What accounts need from outside.")
        .has("ledger.accounts.ports/Book: (balance [book account]) (post! [book account amount])")
        .has("Requires:\n  ledger.billing.split-up\nRequired by:\n  ledger.billing.split-up -> ledger.accounts.ports\n")
        .has("Libraries:\n  honey.sql")
        .has("Tests:\n  ledger.accounts.report-test")
        .lacks("accounts-old");
    assert_eq!(agent.ok("describe_module", json!({"prefix": "accounts"})), text);
    agent.err("describe_module", json!({"prefix": "ledger.biling"})).has("Did you mean ledger.billing?");
}

#[test]
fn the_graph_shows_cycles() {
    let project = Project::sample("ledger");
    project.write("src/ledger/main.clj", "(ns ledger.main (:require [ledger.accounts.report] [ledger.db]))");
    project.write("test/ledger/db/helpers.clj", "(ns ledger.db.helpers (:require ledger.main))");
    let mut agent = client(&project, "inspect");
    assert_eq!(agent.request("resources/list", json!({}))["result"]["resources"].as_array().unwrap().len(), 3);
    assert_eq!(project.mcp(&[]).request("resources/list", json!({}))["result"]["resources"], json!([]));
    assert_eq!(
        read(&mut agent, "graph"),
        "4 modules, without tests.
Cycle: ledger.accounts -> ledger.billing -> ledger.accounts
  ledger.accounts.report requires ledger.billing.split-up
  ledger.billing.split-up requires ledger.accounts.ports
ledger.accounts (2 namespaces) -> ledger.billing
ledger.billing (1 namespace) -> ledger.accounts
ledger.db (1 namespace)
ledger.main (1 namespace) -> ledger.accounts, ledger.db"
    );
    read(&mut agent, "mermaid").has("flowchart LR\n  m0[\"ledger.accounts\"]\n  m0 ==>|cycle| m1[").has("m3 --> m2");
    project.write(".pillion.edn", "\u{feff}{:modules\r\n [ledger.accounts.ports]}\r\n");
    read(&mut agent, "graph").has("5 modules, without tests. No cycles.");
}

#[test]
fn conventions_come_from_the_build_files_and_hold_no_secrets() {
    let project = Project::sample("ledger");
    project.write(".env", "TOKEN=not-for-agents").write(".pillion.edn", "{:guidelines [\".env\" \"../x.md\"]}");
    let mut agent = client(&project, "inspect");
    read(&mut agent, "conventions")
        .has("Build tool: Clojure CLI (deps.edn)\nSource paths: src\nResource paths: resources\nTest paths: test\nTest runner: clojure.test\n")
        .has("Base namespace: ledger\n")
        .has(":test :extra-paths [\"test\"]")
        .has("--- AGENTS.md ---\nAmounts are decimals")
        .has(".env: it is not a file of prose")
        .has("outside the workspace")
        .lacks("not-for-agents");

    std::fs::remove_file(project.path("deps.edn")).unwrap();
    let lein = "(def v \"1\")\n(defproject ledger \"1\" :source-paths [\"src/clj\"] :dependencies [[metosin/malli ~v]]
        :profiles {:dev {:dependencies [[lambdaisland/kaocha \"1\"]]}} :aliases {\"kaocha\" [\"run\"]})";
    project.write("project.clj", lein).write("bb.edn", "{:tasks {lint {:doc \"Lints\" :task (shell \"x\")}}}");
    read(&mut agent, "conventions")
        .has("Leiningen (project.clj), Babashka (bb.edn)")
        .has("Test runner: Kaocha")
        .has("Malli schemas, into src/clj, test and")
        .has("  profile :dev\n  lein kaocha\n  bb lint: Lints");
}
