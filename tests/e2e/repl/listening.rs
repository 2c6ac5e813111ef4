//! What `output_log` takes from the running app, and that the app is left as it was.

use super::*;
use std::io::{Read, Write};
use std::net::TcpStream;

/// The person's own hand at the REPL, which does not go through Pillion. `code` gives a string.
fn by_person(nrepl: &Nrepl, code: &str) -> String {
    let mut socket = TcpStream::connect(("127.0.0.1", nrepl.port)).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let code = format!("(str \"<<\" {code} \">>\")");
    write!(socket, "d4:code{}:{code}2:id1:12:op4:evale", code.len()).unwrap();
    let (mut replies, mut buffer) = (String::new(), [0; 4096]);
    while !replies.contains("4:done") {
        let length = socket.read(&mut buffer).unwrap();
        assert_ne!(length, 0, "{replies}");
        replies += &String::from_utf8_lossy(&buffer[..length]);
    }
    replies.has("<<").split(['<', '>']).nth(2).unwrap().to_owned()
}

/// All that listening could change.
fn app_state(nrepl: &Nrepl) -> String {
    let streams = "[System/out System/err (.getRawRoot #'*out*) (.getRawRoot #'*err*)]";
    by_person(nrepl, &format!("[(count @@#'clojure.core/tapset) (mapv #(System/identityHashCode %) {streams})]"))
}

fn wait_for_log(agent: &mut Client, part: &str) -> String {
    wait_until(part, || agent.ok("output_log", json!({"since": 0})).contains(part));
    agent.ok("output_log", json!({"since": 0}))
}

#[test]
fn evaluations_are_logged_once_by_cursor() {
    let (_shop, mut agent) = shared_shop();
    agent.value("(+ 1 2)");
    let first = agent.ok("output_log", json!({}));
    first.has("tester eval in user\n(+ 1 2)\n=> 3");
    agent.ok("output_log", json!({"since": first.rsplit_once("since=").unwrap().1})).has("Nothing new.");
}

#[test]
fn output_after_the_answer_is_logged() {
    let (_shop, mut agent) = shared_shop();
    agent.value(r#"(def go (promise)) (future @go (println "from a future 😀")) nil"#);
    agent.ok("eval", code("(deliver go 1) nil")).lacks("from a future");
    wait_for_log(&mut agent, "tester late stdout\nfrom a future 😀");
}

#[test]
fn output_that_races_the_value_is_in_the_answer_or_the_log() {
    let (_shop, mut agent) = shared_shop();
    for turn in 0..200 {
        let line = format!("\nraced {turn}.");
        let answer = agent.ok("eval", code(&format!(r#"(do (future (println (str "raced " {turn} "."))) nil)"#)));
        wait_until("it shows", || answer.contains(&line) || agent.ok("output_log", json!({})).contains(&line));
    }
}

#[test]
fn the_latest_taps_are_logged() {
    let (_shop, mut agent) = shared_shop();
    agent.value("(tap> {:seen 1})");
    wait_for_log(&mut agent, "tap>\n{:seen 1}");
    agent.value(
        "(dotimes [i 150] (tap> i)) (while (not-any? #(= 151 (:count @(:kept %))) (vals @pillion.runtime/tapping)))",
    );
    wait_for_log(&mut agent, "[cut: 50 values");
}

#[test]
fn the_apps_own_output_is_logged_in_order_and_still_printed() {
    let Shop { agent, nrepl, .. } = &mut Shop::open();
    agent.value("1");
    by_person(nrepl, r#"(dotimes [i 300] (.println System/out (str "L" i)))"#);
    let lines =
        Vec::from_iter(wait_for_log(agent, "L299").lines().filter(|line| line.starts_with('L')).map(String::from));
    assert_eq!(lines, Vec::from_iter((0..300).map(|number| format!("L{number}"))));
    nrepl.process.line_with("L299");

    by_person(nrepl, r#"(.start (Thread. #(do (println "plain thread") (.println System/err "a warning"))))"#);
    wait_for_log(agent, "system stderr\na warning");
    wait_for_log(agent, "plain thread");
    nrepl.process.line_with("plain thread");
}

#[test]
fn without_leave_to_evaluate_nothing_is_taken_or_changed() {
    let project = Project::sample("shop");
    let nrepl = project.nrepl();
    let before = app_state(&nrepl);
    for mode in ["inspect", "edit", "readonly"] {
        let mut agent = project.mcp(&["--mode", mode]);
        agent.ok("symbol_info", json!({"symbol": "map"}));
        agent.ok("output_log", json!({}));
        agent.call("eval", code("(+ 1 2)"));
        assert_eq!(app_state(&nrepl), before, "{mode}");
        by_person(&nrepl, r#"(do (tap> "secret") (.println System/out "secret") (Thread/sleep 100))"#);
        agent.ok("output_log", json!({})).lacks("secret");
    }
}

#[test]
fn what_dev_adds_goes_when_it_leaves() {
    let project = Project::new();
    let nrepl = project.nrepl();
    let before = app_state(&nrepl);
    let (mut server, mut agent) = (project.serve(&["--mode", "dev"]), project.relay());
    agent.value(r#"(def go (promise)) (def later (future @go (println "secret") (Thread/sleep 100))) nil"#);
    assert_ne!(app_state(&nrepl), before);
    project.run(&["mode", "inspect"]).ok();
    wait_until("a change of mode restores the app", || app_state(&nrepl) == before);
    by_person(&nrepl, "(do (deliver go 1) @later)");
    agent.ok("output_log", json!({})).lacks("\nsecret");

    project.run(&["mode", "dev"]).ok();
    agent.value("1");
    let mut other = project.mcp(&["--mode", "dev"]);
    other.value("1");
    other.process.close_stdin();
    other.process.wait();
    by_person(&nrepl, r#"(.println System/out "after the other left")"#);
    wait_for_log(&mut agent, "after the other left");
    project.run(&["stop"]).ok();
    server.wait();
    wait_until("the server's end restores the app", || app_state(&nrepl) == before);

    let mut killed = project.mcp(&["--mode", "dev"]);
    killed.value("1");
    assert_ne!(app_state(&nrepl), before);
    killed.process.kill();
    wait_until("a killed server's changes go", || app_state(&nrepl) == before);
}

#[cfg(unix)]
#[test]
fn the_app_never_waits_for_a_suspended_server() {
    use rustix::process::{Pid, Signal, kill_process};
    let Shop { agent, nrepl, .. } = &mut Shop::open();
    // Several times what the sockets' buffers hold, in few enough lines for the test to keep.
    agent.value(
        r#"(def go (promise))
           (def line (apply str (repeat 10000 "x")))
           (def flood #(dotimes [_ 3000] (println line) (Thread/sleep 1)))
           (def floods [(future @go (flood)) (future @go (binding [*out* (.getRawRoot #'*out*)] (flood)))])
           nil"#,
    );
    let threads = || by_person(nrepl, "(Thread/activeCount)").parse::<usize>().unwrap();
    let (before, server) = (threads(), Pid::from_child(&agent.process.child));
    kill_process(server, Signal::STOP).unwrap();
    assert_eq!(by_person(nrepl, "(do (deliver go 1) (run! deref floods) :done)"), ":done");
    assert!(threads() < before + 10);
    kill_process(server, Signal::CONT).unwrap();
    assert_eq!(agent.value("(+ 1 2)"), "3");
}
