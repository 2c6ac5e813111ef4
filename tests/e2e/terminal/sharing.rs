//! The engine, through Python: turns, limits, and what a person or a fault can do meanwhile.

use super::{Desk, FLAGS, hurried, input};
use crate::harness::*;
use std::os::unix::fs::PermissionsExt;

fn python(code: &str) -> Value {
    input("python", code)
}

fn started(desk: &Desk) -> Client {
    let mut agent = desk.agent("ada");
    agent.ok("repl_start", json!({"target": "python"}));
    agent
}

/// Prints "waiting", and goes on once the workspace has a file `go`.
const WAIT: &str = "import os, time\nprint('wait' + 'ing')\nwhile not os.path.exists('go'): time.sleep(0.01)\n";

#[test]
fn a_server_that_stops_interrupts_and_records_what_is_running() {
    let desk = Desk::new();
    desk.repl(&["python", "-d"]).ok();
    let _server = desk.project.serve(&["--mode", "dev", "--toolsets", "terminal"]);
    let mut agent = desk.project.relay();
    agent.start("repl_send", input("python", "print('be' + 'gun')\nwhile True: pass"));
    desk.see("begun");
    desk.project.run(&["stop"]).ok();
    desk.project.run(&["log"]).ok().has("while True");
    desk.wait_for_prompt();
}

#[test]
fn processes_take_turns_and_get_their_own_output() {
    let desk = Desk::new();
    let mut agents = ["a", "b", "c"].map(|name| desk.agent(name));
    let starts = agents.each_mut().map(|agent| agent.start("repl_start", json!({"target": "python"})));
    let answers = Vec::from_iter(agents.iter_mut().zip(starts).map(|(agent, id)| agent.answer(id).text));
    assert_eq!(answers.iter().filter(|answer| answer.starts_with("Started")).count(), 1, "{answers:?}");

    let mut calls = Vec::new();
    for number in 0..30 {
        let code = format!("n = {number}\nimport time; time.sleep(0.002)\nprint(n)");
        calls.push(agents[number % 3].start("repl_send", python(&code)));
    }
    for (number, id) in calls.into_iter().enumerate() {
        assert_eq!(agents[number % 3].answer(id).text, number.to_string());
    }
}

#[test]
fn a_running_submission_is_private_and_keeps_others_out() {
    let desk = Desk::new();
    let mut agents = [started(&desk), desk.agent("bo")];
    let slow = agents[0].start("repl_send", python(WAIT));
    desk.see("waiting");
    agents[1].err("repl_send", hurried("python", "1")).has("Nothing was run: another submission");
    let parcel = &desk.leftovers()[0];
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(parcel), mode(&parcel.join("code"))), (0o700, 0o600));
    desk.project.write("go", "");
    assert_eq!(agents[0].answer(slow).text, "waiting");
}

#[test]
fn a_session_outlives_a_server_that_is_killed_in_mid_call() {
    let desk = Desk::new();
    let mut agent = started(&desk);
    agent.start("repl_send", python(&format!("kept = 7\n{WAIT}print('late')")));
    desk.see("waiting");
    agent.process.kill();

    let mut agent = desk.agent("bo");
    agent.err("repl_send", hurried("python", "kept")).has("Nothing was run").has("busy");
    desk.project.write("go", "");
    assert_eq!(agent.ok("repl_send", python("kept")), "7");
    assert!(desk.leftovers().is_empty());
}

#[test]
fn a_session_outlives_the_state_folder_and_the_pipe_to_its_log() {
    let desk = Desk::new();
    let mut agent = started(&desk);
    agent.ok("repl_send", python("kept = 7"));
    std::fs::remove_dir_all(desk.project.home.join(".local/state")).unwrap();
    agent.ok("repl_start", json!({"target": "ipython"})).has("Reusing");
    desk.tmux(&["pipe-pane"]).ok();
    assert_eq!(agent.ok("repl_send", input("ipython", "kept")), "7");
}

#[test]
fn the_persons_unfinished_block_is_waited_for() {
    let desk = Desk::new();
    let mut agent = started(&desk);

    // An unfinished block, and then a line that is finished while the agent waits.
    desk.start_typing("if True:");
    desk.press("Enter");
    desk.see("...");
    agent.err("repl_send", hurried("python", "1")).has("waiting for more input");
    let waiting = agent.start("repl_send", python("mine"));
    desk.tmux(&["send-keys", " mine = 5", "Enter", "Enter"]).ok();
    assert_eq!(agent.answer(waiting).text, "5");
}

#[test]
fn the_person_stays_scrolled_back() {
    let desk = Desk::new();
    let mut agent = started(&desk);
    desk.tmux(&["copy-mode"]).ok();
    assert_eq!(agent.ok("repl_send", python("5 + 1")), "6");
    assert_eq!(desk.tmux(&["display-message", "-p", "#{pane_in_mode}"]).ok(), "1\n");
}

#[test]
fn what_the_person_types_ahead_is_kept() {
    let desk = Desk::new();
    let mut agent = started(&desk);
    let slow = agent.start("repl_send", python(WAIT));
    desk.see("waiting");
    desk.tmux(&["send-keys", "-l", "ahead = 8"]).ok();
    desk.project.write("go", "");
    assert!(!agent.answer(slow).is_error);
    desk.see(">>> ahead = 8");
    agent.err("repl_send", hurried("python", "1")).has("ahead = 8");
    desk.press("Enter");
    assert_eq!(agent.ok("repl_send", python("sorted(n for n in dir() if n[0] != '_')")), "['ahead', 'os', 'time']");
    assert_eq!(desk.tmux(&["list-buffers"]).ok(), "");
}

#[test]
fn large_code_runs() {
    let desk = Desk::new();
    let mut agent = started(&desk);
    assert_eq!(agent.ok("repl_send", python(&format!("len('{}')", "é".repeat(1_000_000)))), "1000000");
}

#[test]
fn large_output_is_cut_in_the_middle() {
    let desk = Desk::new();
    let mut agent = started(&desk);
    assert_eq!(agent.ok("repl_send", python("print('x' * 9000)")), "x".repeat(9000));
    let long = agent.ok("repl_send", python("for n in range(20000): print(n)\n'the value'"));
    assert!(long.starts_with("0\n1\n") && long.ends_with("19999\n'the value'") && long.len() <= 16 * 1024);
    long.has("bytes cut");
}

#[test]
fn a_flood_is_interrupted() {
    let desk = Desk::new();
    let mut agent = started(&desk);
    agent.err("repl_send", hurried("python", "while True: print('flood')")).has("was interrupted");
    assert_eq!(agent.ok("repl_send", python("x = 1")), "(no output)");
}

#[test]
fn cancelling_interrupts() {
    let desk = Desk::new();
    let mut agent = started(&desk);
    let id = agent.start("repl_send", python(WAIT));
    desk.see("waiting");
    agent.notify("notifications/cancelled", json!({"requestId": id}));
    desk.see("KeyboardInterrupt");
}

#[test]
fn code_that_will_not_stop_is_reported() {
    let desk = Desk::new();
    let mut agent = started(&desk);
    agent.ok("repl_send", python("import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"));
    agent.err("repl_send", hurried("python", WAIT)).has("is still running").has("pillion repl stop python");
    desk.project.write("go", "");
    assert_eq!(agent.ok("repl_send", python("1 + 1")), "2");
}

#[test]
fn the_pane_echoes_as_much_as_is_asked() {
    let desk = Desk::new().with("PILLION_ECHO", "off");
    let mut agent = started(&desk);
    let lines = |name: &str| String::from_iter((1..=7).map(|n| format!("{name}{n} = '\x1b[2J'\n")));
    agent.ok("repl_send", python(&lines("hidden")));
    for echo in ["summary", "full"] {
        agent.ok("repl_send", json!({"target": "python", "code": lines(echo), "echo": echo}));
    }
    desk.screen()
        .lacks("hidden")
        .has("| summary5")
        .lacks("summary6")
        .has("| ... 2 more")
        .has("| full7 = '\u{fffd}[2J'");
    agent.err("repl_send", json!({"target": "python", "code": "1", "echo": "loud"})).has("off, summary, full");
}

fn start(desk: &Desk, target: &str) -> String {
    desk.agent("ada").err("repl_start", json!({"target": target}))
}

#[test]
fn a_runtime_that_is_unknown_or_not_installed_is_named() {
    let desk = Desk::new();
    start(&desk, "cobol").has("unknown runtime `cobol`").has("gnuplot");
    start(&desk, "matlab").has("matlab is not installed").has("PILLION_REPL_MATLAB");
}

#[test]
fn a_start_that_fails_shows_why() {
    let desk = Desk::new().with("PILLION_REPL_PYTHON", "python3 --no-such-flag");
    start(&desk, "python").has("exited before its first prompt").has("--no-such-flag");
}

#[test]
fn a_missing_tmux_is_named() {
    let desk = Desk::new().with("PATH", "/nonexistent");
    start(&desk, "python").has("tmux is not installed");
}

#[test]
fn only_dev_allows_the_tools() {
    let desk = Desk::new();
    let mut agent = Client::connect(desk.pillion().args(FLAGS.map(|flag| flag.replace("dev", "readonly"))));
    for tool in ["repl_start", "repl_status", "repl_send"] {
        agent.err(tool, json!({"target": "python"})).has("dev");
    }
}
