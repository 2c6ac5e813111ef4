//! The control channel: the shell's commands, and `pillion editor` as a plugin uses it.

use crate::harness::*;
#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};

/// The harness's client will do: the control protocol ignores `jsonrpc`.
fn editor(project: &Project, flags: &[&str]) -> (Client, Value) {
    let mut editor = Client::spawn(project.command(PILLION).arg("editor").args(flags));
    let hello = event(&mut editor, "hello");
    (editor, hello)
}

#[track_caller]
fn event(editor: &mut Client, name: &str) -> Value {
    editor.receive(|message| message["event"] == name)
}

fn is_running(project: &Project) -> bool {
    pillion_relay::rendezvous::Rendezvous::of(&project.root).is_held()
}

#[test]
fn a_last_request_without_a_newline_is_answered() {
    let project = Project::new();
    let _server = project.serve(&[]);
    finish(project.command(PILLION).arg("editor"), r#"{"id": 7, "method": "status"}"#).ok().has(r#"{"id":7,"result""#);
}

#[test]
fn commands_that_need_a_server_say_how_to_start_one() {
    let project = Project::new();
    for command in ["status", "mode", "tools"] {
        project.run(&[command]).err().has("no server is running").has("pillion serve");
    }
}

#[test]
fn status_mode_and_stop_steer_the_server_from_any_sub_folder() {
    let project = Project::new();
    let mut server = project.serve(&[]);
    let mut agent = project.relay();
    let below =
        |arguments: &[&str]| finish(project.command(PILLION).current_dir(project.path("src")).args(arguments), "");
    below(&["status"]).ok().has("mode       inspect").has("agents     tester");
    agent.err("eval", json!({"code": "1"})).has("pillion mode dev");
    below(&["mode", "edit"]).ok();
    agent.err("eval", json!({"code": "1"})).has("`edit` mode");
    assert_eq!(below(&["mode"]).ok(), "edit\n");
    below(&["mode", "restricted"]).err().has("--config");

    drop(agent);
    wait_until("the agent has left", || below(&["status"]).ok().contains("agents     none"));
    below(&["stop"]).ok();
    assert!(!is_running(&project) && server.wait().success());
}

#[test]
fn a_mode_is_kept_when_the_person_says_so_and_a_narrower_one_always() {
    let project = Project::new();
    let kept = || {
        let mut folders = project.home.join(".local/state/pillion/workspaces").read_dir().unwrap();
        let file = folders.next().unwrap().unwrap().path().join("choices.json");
        serde_json::from_slice::<Value>(&std::fs::read(file).unwrap()).unwrap()["kept"].take()
    };
    project.run(&["mode", "restricted", "--keep"]).err().has("cannot be kept");
    project.run(&["mode", "edit", "--keep"]).ok().has("is kept");
    let _server = project.serve(&[]);
    assert_eq!(project.run(&["mode"]).ok(), "inspect\n");
    project.run(&["mode", "dev"]).ok();
    assert_eq!(kept(), json!({"base": "edit", "evaluation": false}));
    project.run(&["mode", "dev", "--keep"]).ok();
    assert_eq!(kept(), json!({"base": "edit", "evaluation": true}));
    project.run(&["mode", "inspect"]).ok();
    assert_eq!(kept(), json!({"base": "inspect", "evaluation": false}));
}

#[test]
fn the_agents_port_knows_nothing_of_the_control_protocol() {
    let project = Project::new();
    let _server = project.serve(&[]);
    assert_eq!(project.relay().request("mode", json!({"mode": "dev"}))["error"]["code"], -32601);
}

#[test]
fn log_shows_earlier_calls_and_follows_across_restarts_and_rotation() {
    let project = Project::new();
    let refused = |code: &str| project.run(&["eval", code]).err();
    let mut follower = Process::spawn(project.command(PILLION).args(["log", "-f"]));
    let server = project.serve(&[]);
    refused(":first");
    follower.line_with("shell eval").has("refused");
    follower.line_with(":first");
    drop(server);
    let _server = project.serve(&[]);
    let mut agent = project.relay();
    for _ in 0..140 {
        agent.err("eval", json!({"code": "1", "ns": "x".repeat(64_000)}));
    }
    refused(":last");
    let calls = std::iter::from_fn(|| follower.next_line()).take_while(|line| !line.contains(":last"));
    assert_eq!(calls.filter(|line| line.contains("tester eval")).count(), 140);
    project.run(&["log", "-n", "1"]).ok().has(":last").lacks("tester");
    assert_eq!(project.run(&["log", "--json", "-n", "100"]).ok().lines().count(), 100);
}

#[test]
fn tools_and_call_work_standalone() {
    let project = Project::new();
    project.run(&["tools", "--standalone"]).ok().has("lint(").lacks("eval(");
    project.run(&["call", "lint", "{oops"]).err().has("not a JSON object");
    project.run(&["eval", "1", "--standalone"]).err().has("--mode dev");
}

#[test]
fn tools_and_call_work_through_the_server() {
    let project = Project::new();
    let _server = project.serve(&[]);
    project.run(&["eval", "1", "--mode", "dev"]).err().has("--mode needs --standalone");
    project.run(&["tools"]).ok().has("eval(code, [ns]");
    let listed: Value = serde_json::from_str(&project.run(&["tools", "--format", "json"]).ok()).unwrap();
    assert_eq!(listed, json!(project.relay().tools()));
    project.run(&["call", "get_session_info"]).ok().has("inspect");
    project.run(&["call", "nope"]).err().has("there is no tool `nope`");
}

/// An editor that has started a server, at a JVM that these tests share.
mod with_a_repl {
    use super::*;

    struct Desk {
        editor: Client,
        jvm: Lent<(Nrepl, Project)>,
    }

    impl Desk {
        fn new() -> Self {
            static JVM: Shared<(Nrepl, Project)> = Shared::new();
            let jvm = JVM.lend(|| {
                let project = Project::new();
                (project.nrepl(), project)
            });
            wait_until("the last test's server has ended", || !is_running(&jvm.1));
            Self { editor: editor(&jvm.1, &["--evaluation"]).0, jvm }
        }

        fn project(&self) -> &Project {
            &self.jvm.1
        }

        #[track_caller]
        fn reaches(&self, file: &str) {
            wait_until(file, || self.project().path(file).exists());
        }
    }

    /// Leaves the files `name`.began and `name`.ended.
    fn sleeper(name: &str) -> Value {
        let code =
            format!(r#"(try (spit "{name}.began" "") (Thread/sleep 200000) (finally (spit "{name}.ended" "")))"#);
        json!({"code": code, "timeout_ms": 200_000})
    }

    #[test]
    fn the_editor_and_doctor_show_its_address() {
        let mut desk = Desk::new();
        let port = format!(":{}", desk.jvm.0.port);
        let status = desk.editor.receive(|message| message["status"]["repls"][0].is_object());
        status["status"]["repls"][0]["address"].as_str().unwrap().has(&port);
        desk.project().run(&["doctor"]).ok().has(&port).lacks("FAIL");
    }

    #[test]
    fn the_shell_evaluates_in_one_session() {
        let desk = Desk::new();
        desk.project().run(&["eval", "(+ 40 2)"]).ok().has("=> 42");
        desk.project().run(&["eval", "(inc *1)"]).ok().has("=> 43");
        desk.project().run(&["eval", "(/ 1 0)"]).err().has("Divide by zero");
    }

    #[test]
    fn the_shell_evaluates_stdin_however_it_was_saved() {
        let (desk, code) = (Desk::new(), "\u{feff}(str \"\u{e9}\"\r\n 1)\r\n");
        finish(desk.project().command(PILLION).args(["eval", "-"]), code).ok().has("=> \"\u{e9}1\"");
    }

    #[test]
    fn the_shell_evaluates_standalone_beside_the_server() {
        let line = ["eval", "(str *ns*)", "--ns", "clojure.set", "--standalone", "--mode", "dev"];
        Desk::new().project().run(&line).ok().has("clojure.set");
    }

    #[test]
    fn the_editor_cancels_and_interrupts() {
        let mut desk = Desk::new();
        for how in ["cancel", "interrupt"] {
            let id = desk.editor.send("call", json!({"tool": "eval", "arguments": sleeper(how), "agent": "copilot"}));
            desk.reaches(&format!("{how}.began"));
            desk.editor.request(how, json!({"id": id}));
            assert_eq!(desk.editor.reply(id)["result"]["is_error"], true);
            desk.reaches(&format!("{how}.ended"));
        }
    }

    #[test]
    fn a_shell_that_is_killed_interrupts_its_call() {
        let desk = Desk::new();
        let mut shell =
            Process::spawn(desk.project().command(PILLION).args(["call", "eval", &sleeper("shell").to_string()]));
        desk.reaches("shell.began");
        shell.kill();
        desk.reaches("shell.ended");
    }

    #[test]
    fn what_the_editor_forwards_reaches_the_output_log() {
        let mut desk = Desk::new();
        let output = json!({"category": "evaluationResults", "text": "from-calva", "who": "ui", "ns": "user"});
        desk.editor.request("output", output);
        desk.project().relay().ok("output_log", json!({})).has("from-calva");
    }

    #[test]
    fn a_stop_interrupts_what_runs() {
        let desk = Desk::new();
        let mut agent = desk.project().relay();
        agent.start("eval", sleeper("stop"));
        desk.reaches("stop.began");
        desk.project().run(&["stop"]).ok();
        desk.reaches("stop.ended");
    }
}

#[test]
fn a_second_editor_joins_and_the_server_ends_with_the_last_even_killed() {
    let project = Project::new();
    let (mut first, hello) = editor(&project, &["--mode", "edit", "--evaluation"]);
    assert_eq!((&hello["joined"], &hello["status"]["text"]), (&json!(false), &json!("dev | no REPL | 0 agents")));
    assert_eq!((&hello["status"]["base_mode"], &hello["status"]["relay"]["command"]), (&json!("edit"), &json!(RELAY)));
    assert_eq!(hello["modes"][0], json!({"name": "inspect", "description": "Look-ups only"}));
    assert_eq!(first.request("evaluation", json!([]))["result"]["status"]["mode"], "edit");
    first.request("call", json!({"tool": "eval", "arguments": {"code": ":earlier"}, "agent": "copilot"}));

    let (mut second, hello) = editor(&project, &["--evaluation"]);
    assert_eq!((&hello["joined"], &hello["status"]["mode"]), (&json!(true), &json!("edit")));
    event(&mut second, "log")["text"].as_str().unwrap().has("copilot eval").has(":earlier");
    first.process.close_stdin();
    assert!(first.process.wait().success());
    second.receive(|message| message["status"]["editors"] == 1);
    let _agent = project.relay();
    second.receive(|message| message["status"]["agents"] == json!(["tester"]));
    project.run(&["mode", "dev"]).ok();
    second.receive(|message| message["status"]["evaluation"] == true);

    second.process.kill();
    wait_until("the server ends", || !is_running(&project));
    assert!(!project.path(".calva/mcp-server/port").exists());
}

#[test]
fn editors_that_start_together_or_right_after_one_another_each_get_a_server() {
    let project = Project::new();
    for _ in 0..5 {
        let spawn = |_| Client::spawn(project.command(PILLION).arg("editor"));
        let mut editors: Vec<_> = (0..3).map(spawn).collect();
        let hellos: Vec<_> = editors.iter_mut().map(|editor| event(editor, "hello")).collect();
        assert!(hellos.iter().all(|hello| hello["status"]["pid"] == hellos[0]["status"]["pid"]));
    }
    wait_until("the server ends", || !is_running(&project));
}

#[test]
fn a_server_from_the_shell_outlives_its_editors() {
    let project = Project::new();
    let _server = project.serve(&[]);
    drop(editor(&project, &[]));
    wait_until("the editor has left", || project.run(&["status"]).ok().contains("editors    0"));
    assert_eq!(editor(&project, &[]).1["joined"], true);
}

#[cfg(unix)]
fn ending(mut editor: Client) -> String {
    let stopped = event(&mut editor, "stopped");
    format!("{} {} {}", stopped["reason"], editor.process.wait().code().unwrap(), stopped["message"])
}

#[cfg(unix)]
#[test]
fn the_last_event_tells_of_a_stop() {
    let project = Project::new();
    let ((mut asker, _), (other, _)) = (editor(&project, &[]), editor(&project, &[]));
    assert!(asker.request("stop", Value::Null)["result"]["message"].is_string());
    ending(asker).has("\"stopped\" 0");
    ending(other).has("\"stopped\" 0");
}

#[cfg(unix)]
#[test]
fn the_last_event_tells_of_a_crash() {
    let project = Project::new();
    let (orphan, hello) = editor(&project, &[]);
    kill_process(Pid::from_raw(hello["status"]["pid"].as_i64().unwrap() as i32).unwrap(), Signal::KILL).unwrap();
    ending(orphan).has("\"crashed\" 1").has("Start it again");
}

#[cfg(unix)]
#[test]
fn the_last_event_tells_of_a_failed_start() {
    let unusable = Project::new();
    unusable.write(".calva", "");
    ending(Client::spawn(unusable.command(PILLION).arg("editor"))).has("\"failed\" 1").has("pillion mcp");
}

#[test]
fn bad_requests_get_errors_and_the_editor_stays_attached() {
    let project = Project::new();
    let (mut editor, _) = editor(&project, &[]);
    editor.request("mode", json!({"mode": "root"}))["error"].as_str().unwrap().has("`root`").has("`dev`");
    editor.request("dance", json!({}))["error"].as_str().unwrap().has("`dance`");
    editor.request("call", json!({}))["error"].as_str().unwrap().has("`tool`");
    editor.process.send(r#"{"method":"output","params":{"text":"\ud83d"},"id":77}"#);
    assert!(editor.reply(77)["error"].is_string());
    editor.process.send("nonsense");
    editor.receive(|message| message["error"].is_string() && message["id"].is_null());
    let done = editor.request("setup", json!({"client": "cursor"}));
    assert_eq!(done["result"]["path"], project.path(".cursor/mcp.json").to_str().unwrap());
}
