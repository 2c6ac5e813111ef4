//! What single dialects must get right, beyond the table's rows and what builds share.

use super::scenarios::load_ns;
use super::*;

/// These have one *1 for everybody.
pub fn the_persons_values_stay_theirs(rig: &mut Rig, _: &mut Client) {
    let mut person = match rig.person.take() {
        None if rig.column.name == "nbb" => Some(Person::at(rig.port)),
        person => person,
    };
    let later = |code: &str| format!("(js/Promise. (fn [resolve] (js/setTimeout #(resolve {code}) 0)))");
    let mut agent = rig.agent();
    match &mut person {
        Some(person) => ["3", "2", "1"].into_iter().for_each(|code| drop(person.value(code))),
        // What the REPL of shadow-cljs does, outside any evaluation of the agent's.
        None => drop(rig.value(&mut agent, &later("(do (set! *3 3) (set! *2 2) (set! *1 1))"))),
    }
    rig.write("theirs.app", "", "(def n 1)");
    agent.ok("load_namespace", load_ns("theirs.app"));
    agent.ok("symbol_info", json!({"symbol": "theirs.app/n"}));
    agent.ok("get_var", json!({"symbol": "theirs.app/n"}));
    agent.ok("eval", rig.code("(require 'clojure.set) (ns elsewhere) :mine"));
    agent.err("eval", rig.code("(throw (js/Error. \"mine\"))"));
    agent.tools();
    match &mut person {
        Some(person) => _ = person.value("[*1 *2 *3 (ex-message *e) ::here]").has("[1 2 3 nil :").has("user/here]"),
        None => assert_eq!(rig.value(&mut agent, &later("[*1 *2 *3 *e]")), "#<Promise [1 2 3 nil]>"),
    }
    rig.person = person.filter(|_| rig.repl.is_some());
}

/// nbb's server has no handler for a connection that has gone.
pub fn a_late_answer_does_no_harm(rig: &mut Rig, agent: &mut Client) {
    let slow = "(js/Promise. (fn [resolve] (set! (.-finish js/globalThis) resolve)))";
    agent.err("eval", json!({"code": slow, "timeout_ms": 500})).has("timed out");
    agent.process.kill();
    let mut next = rig.agent();
    assert_eq!(next.value("(js/globalThis.finish 1) (js/Promise. #(js/setTimeout % 300))"), "#<Promise nil>");
    assert_eq!(next.value("(+ 1 2)"), "3");
}

pub fn bb_arms_are_read(rig: &mut Rig, agent: &mut Client) {
    assert_eq!(agent.value("[#?(:bb :bb :clj :clj) #?(:clj :clj)]"), "[:bb :clj]");
    rig.project.write("src/arms/jvm_only.clj", "(ns arms.jvm-only) (throw (ex-info \"for the JVM\" {}))");
    let text =
        "(ns arms.both (:require #?(:bb [clojure.string] :clj [arms.jvm-only])))\n(def arm #?(:bb :bb :clj :clj))";
    rig.project.write("src/arms/both.cljc", text);
    agent.ok("load_namespace", load_ns("arms.both"));
    assert_eq!(agent.value("arms.both/arm"), ":bb");
}

pub fn scripts_and_tasks_run(rig: &mut Rig, agent: &mut Client) {
    agent.ok("get_session_info", json!({})).has("tasks: greet. eval runs one by (babashka.tasks/run 'NAME).");
    agent.ok("eval", rig.code("(babashka.tasks/run 'greet)")).has("stdout:\nhello");

    let script = "#!/usr/bin/env bb\n(ns tidy (:require [babashka.fs :as fs] [clojure.test :refer [deftest is]]))
(defn there? [path] (fs/exists? path))\n(deftest finds (is (there? \"bb.edn\")))\n";
    rig.project.write("bin/tidy", script).write("bin/other", "#!/bin/sh\necho '(defn there? [])'\n");
    agent.ok("load_namespace", json!({"path": "bin/tidy"})).has("Loaded tidy");
    agent
        .ok("symbol_info", json!({"symbol": "there? fs/exists?", "ns": "bin/tidy"}))
        .has("bin/tidy:3")
        .has("babashka.fs/exists? ([path");
    super::scenarios::verified(agent, "bin/tidy", "there?", "(defn there? [path] (not (fs/exists? path)))")
        .has("TESTS FAILED");
    agent.err("load_namespace", json!({"path": "bin/other"})).has("not a Clojure source file");
}

pub fn only_its_own_project_finds_it(rig: &mut Rig, _: &mut Client) {
    let other = Project::named("other");
    other.write("bb.edn", "{}");
    let answer = rig.agent_in(&other).err("eval", rig.code("1"));
    answer.has("is not the one of this project").has(&format!("\n  bb nrepl-server 127.0.0.1:{}\n", rig.port));
    std::fs::remove_file(other.path("bb.edn")).unwrap();
    rig.agent_in(&other).err("eval", rig.code("1")).lacks("babashka");
}

/// Else each reply would wait for the acknowledgement of the one before, which a port forwarder puts off.
pub fn replies_leave_at_once(_: &mut Rig, agent: &mut Client) {
    let socket = "(pillion.runtime/socket-of (:transport nrepl.middleware.interruptible-eval/*msg*))";
    assert_eq!(agent.value(&format!("(.getTcpNoDelay {socket})")), "true");
}

/// `lein repl` starts from a file in the temporary folder, which then names all typed code, and may warn of reflection.
pub fn leiningen_leaves_no_trace(_: &mut Rig, _: &mut Client) {
    let project = Project::sample("shop");
    let init = project.home.join("form-init123.clj");
    let server =
        "(spit \".nrepl-port\" (:port (nrepl.server/start-server :bind \"127.0.0.1\"))) (println \"up\") @(promise)";
    let globals = format!("{{#'*warn-on-reflection* true #'*file* {init:?} #'*source-path* \"form-init123.clj\"}}");
    let start = format!(
        "(doseq [[v value] {globals}] (alter-var-root v (constantly value)) (var-set v value)) (require 'nrepl.server) {server}"
    );
    std::fs::write(&init, start).unwrap();
    let classpath = format!("src:test:{}:{}", Nrepl::clojure(), Nrepl::classpath());
    let mut lein = Process::spawn(columns::quick_java(&project).args(["-cp", &classpath, "clojure.main"]).arg(&init));
    lein.line_with("up");
    let mut agent = project.mcp(&["--mode", "dev"]);
    let answer = agent.err("eval", json!({"code": "(defn half [n] (/ n 0)) (half 1)", "timeout_ms": 50_000}));
    answer.has("at user/half (REPL:1)").lacks("form-init").lacks("eval");
    agent.err("eval", json!({"code": "(nope)"})).has("while compiling REPL:1:1");
    project.write(
        "test/shop/page_test.cljs",
        "(ns shop.page-test (:require [cljs.test :refer [deftest]])) (deftest shows)",
    );
    agent.ok("run_tests", json!({})).lacks("Reflection").has("no running REPL loads them: test/shop/page_test.cljs");
    agent.ok("get_var", json!({"symbol": "half"})).lacks("Reflection");
    agent.ok("output_log", json!({})).lacks("Reflection");
    agent.ok("eval", json!({"code": "(fn [text] (.length text))"})).has("Reflection warning");
}
