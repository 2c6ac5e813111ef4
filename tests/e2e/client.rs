//! `pillion tools` and `call` as a client of other MCP servers, and in OpenAI's shape.

use crate::harness::*;
#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};

fn script(name: &str) -> String {
    repository().join("tests/node").join(name).display().to_string()
}

fn everything() -> Value {
    json!({"command": "node", "args": [script("node_modules/@modelcontextprotocol/server-everything/dist/index.js"), "stdio"]})
}

fn odd() -> Value {
    json!({"command": "node", "args": [script("odd-server.mjs"), "stdio"]})
}

fn command_line(server: &Value) -> String {
    format!("node {} stdio", server["args"][0])
}

/// A server that listens, and its URL.
fn listening(project: &Project, name: &str) -> (Process, String) {
    let mut server = Process::spawn(project.command("node").args([&script(name), "http"]));
    let url = server.line_with("http://");
    (server, url)
}

/// Sends an assistant message, and gives the content of each tool message.
#[track_caller]
fn turn(runtime: &mut Process, calls: &[(&str, &str)]) -> Vec<String> {
    let call = |(id, (name, arguments))| json!({"id": format!("call_{id}"), "type": "function", "function": {"name": name, "arguments": arguments}});
    let tool_calls = Value::from_iter(calls.iter().copied().enumerate().map(call));
    runtime.send(&json!({"role": "assistant", "content": null, "tool_calls": tool_calls}).to_string());
    let read = |id| {
        let message: Value = serde_json::from_str(&runtime.next_line().unwrap()).unwrap();
        assert_eq!((&message["role"], &message["tool_call_id"]), (&json!("tool"), &json!(format!("call_{id}"))));
        message["content"].as_str().unwrap().to_owned()
    };
    (0..calls.len()).map(read).collect()
}

#[test]
fn the_reference_server_is_reached_on_stdio_and_over_http() {
    let project = Project::new();
    let (_server, url) = listening(&project, "everything-http.mjs");
    for target in [["--command", &command_line(&everything())], ["--url", &url]] {
        let run = |args: &[&str]| project.run(&[args, &target].concat());
        run(&["tools"]).ok().has("get-sum(a, b)");
        assert_eq!(run(&["call", "echo", r#"{"message": "é \"x\""}"#]).ok(), "Echo: é \"x\"\n");
        let mut runtime = Process::spawn(project.command(PILLION).args(["call", "--openai"]).args(target));
        let calls = [
            ("get-sum", r#"{"a": 2, "b": 3}"#),
            ("get-sum", r#"{"a": "two"}"#),
            ("get-tiny-image", ""),
            ("nothing", "{}"),
        ];
        let contents = turn(&mut runtime, &calls);
        contents[0].has("is 5");
        contents[1].has("error: ").has("expected number");
        contents[2].has("[image image/png: ");
        contents[3].has("error: there is no tool `nothing`").has("get-sum");
        runtime.close_stdin();
        assert!(runtime.wait().success());
    }
}

/// A project whose servers.json names several servers, and the one of them that listens.
fn several() -> (Project, Process) {
    let project = Project::new();
    let (server, url) = listening(&project, "odd-server.mjs");
    let mut with_env = everything();
    with_env["env"] = json!({"GREETING": "${UNSET:-hello}", "COUNT": 3});
    let servers = json!({"mcpServers": {
        "every": with_env,
        "odd": odd(),
        "odd web": {"type": "http", "url": format!("{url}/mcp"), "headers": {"X-Key": "${env:KEY}"}},
        "shop": {"command": PILLION, "args": ["mcp"]},
        "broken": {"command": "no-such-program"},
        "off": {"command": "touch", "args": ["started"], "disabled": true},
    }});
    project.write("servers.json", format!("\u{feff}// ours\n{servers:#}\n").replace('\n', "\r\n"));
    (project, server)
}

fn with_several(project: &Project, args: &[&str]) -> std::process::Command {
    let mut command = project.command(PILLION);
    command.args(args).args(["--servers", "servers.json"]).env("KEY", "k1").env("PILLION_HTTP_TOKEN", "ours-alone");
    command
}

/// The content of each tool message, when these calls go to [`several`] in one turn.
fn among_several(calls: &[(&str, &str)]) -> Vec<String> {
    let (project, _server) = several();
    let mut runtime = Process::spawn(&mut with_several(&project, &["call", "--openai"]));
    let contents = turn(&mut runtime, calls);
    runtime.close_stdin();
    assert!(runtime.wait().success() && !project.path("started").exists());
    contents
}

#[test]
fn several_servers_become_one_set_of_openai_functions() {
    let (project, _server) = several();
    let listed = finish(&mut with_several(&project, &["tools", "--format", "openai"]), "");
    listed.stderr.has("the server `broken`: cannot start no-such-program");
    assert_eq!(listed.code, 1);
    let functions: Vec<Value> = serde_json::from_str(&listed.stdout).unwrap();
    let names = Vec::from_iter(functions.iter().map(|tool| tool["function"]["name"].as_str().unwrap()));
    let legal = regex_lite::Regex::new("^[a-zA-Z0-9_-]{1,64}$").unwrap();
    for (index, tool) in functions.iter().enumerate() {
        assert!(legal.is_match(names[index]) && !names[..index].contains(&names[index]), "{tool}");
        assert!(tool["type"] == "function" && tool["function"]["parameters"]["properties"].is_object(), "{tool}");
    }
    let starting = |start: &str| Vec::from_iter(names.iter().copied().filter(|name| name.starts_with(start)));
    assert_eq!(starting("odd__").len(), 8, "all three pages");

    let mut runtime = Process::spawn(&mut with_several(&project, &["call", "--openai"]));
    runtime.send(r#"{"role": "assistant", "content": "No calls."}"#);
    let calls = [
        ("odd__meet", r#"{"as": "first"}"#),
        ("odd__meet", r#"{"as": "second"}"#),
        (starting("odd__files_read_")[0], "{}"),
        ("odd__files_read", "{}"),
        (starting("odd__long")[0], "{}"),
        (starting("odd_web__region")[0], r#"{"region": "north"}"#),
    ];
    assert_eq!(turn(&mut runtime, &calls), ["first", "second", "dotted", "plain", "long", "north k1"]);
}

#[test]
fn a_server_gets_its_own_variables_and_not_our_token() {
    let environment: Value = serde_json::from_str(&among_several(&[("every__get-env", "{}")])[0]).unwrap();
    let values = ["GREETING", "COUNT", "PILLION_HTTP_TOKEN"].map(|name| &environment[name]);
    assert_eq!(json!(values), json!(["hello", "3", null]));
}

#[test]
fn pillion_is_a_server_like_any_other() {
    among_several(&[("shop__balance_brackets", r#"{"text": "(inc 1"}"#)])[0].has("(inc 1)");
}

#[test]
fn arguments_that_are_no_json_object_are_named() {
    let contents = among_several(&[("every__echo", r#"{"message": "#), ("every__echo", "[]")]);
    contents[0].has("error: ").has("not valid JSON");
    contents[1].has("error: ").has("must be a JSON object");
}

#[test]
fn a_server_that_is_broken_off_or_unknown_is_named() {
    let contents = among_several(&[("broken__anything", "{}"), ("off__anything", "{}"), ("eval", "{}")]);
    for (content, fault) in contents.iter().zip(["cannot start", "no tool", "no tool"]) {
        content.has("error: ").has(fault);
    }
}

#[test]
fn a_server_that_crashes_is_started_again() {
    let (project, _server) = several();
    let mut runtime = Process::spawn(&mut with_several(&project, &["call", "--openai"]));
    turn(&mut runtime, &[("odd__crash", "{}")])[0].has("error: ").has("outcome is unknown");
    assert_eq!(turn(&mut runtime, &[("odd__files_read", "")]), ["plain"]);
}

#[cfg(unix)]
#[test]
fn a_silent_call_is_cancelled_and_no_program_is_left_behind() {
    let project = Project::new();
    let line = command_line(&odd());
    let mut runtime = Process::spawn(project.command(PILLION).args(["call", "--openai", "--command", &line]));
    let pids = turn(&mut runtime, &[("linger", "")]).remove(0);
    runtime.send(r#"{"tool_calls": [{"id": "1", "function": {"name": "hang"}}]}"#);
    wait_until("the call has arrived", || project.path("hanging").exists());
    kill_process(Pid::from_child(&runtime.child), Signal::INT).unwrap();
    runtime.line_with("error: interrupted");
    assert!(!runtime.wait().success() && project.path("cancelled").exists());
    for pid in pids.split(' ') {
        let state = || std::fs::read_to_string(format!("/proc/{pid}/stat"));
        wait_until("the server and its child have ended", || !state().is_ok_and(|state| !state.contains(") Z ")));
    }
}

#[cfg(unix)]
#[test]
fn a_silent_server_is_given_up_on() {
    let project = Project::new();
    let (_server, url) = listening(&project, "odd-server.mjs");
    project.run(&["call", "hang", "--url", &format!("{url}/mcp"), "--timeout", "1"]).err().has("no answer within 1 s");
    project.run(&["tools", "--command", "sleep 300", "--timeout", "0.1"]).err().has("no answer within 0.1 s");
}

#[test]
fn secrets_stay_with_the_server_that_was_named() {
    let project = Project::new();
    let (_server, url) = listening(&project, "odd-server.mjs");
    let call = |path: &str| project.run(&["call", "region", "--url", &format!("{url}{path}"), "-H", "X-Key: k1"]);
    call("/moved").ok().has("k1");
    call("/away").err().has("307").lacks("k1");
    call("/gone?key=hunter2").err().has("404").lacks("hunter2");
}

#[test]
fn a_bad_servers_file_is_named() {
    let project = Project::new();
    for (config, why) in [
        (r#"{"mcpServers": {"a": {"command": "x"} "b": {}}}"#, "not valid JSON"),
        (r#"{"a": {"command": "x"}}"#, "expected {\"mcpServers\""),
        (r#"{"mcpServers": {"a": {"args": []}}}"#, "the server `a`: it needs either `command` or `url`"),
        (r#"{"mcpServers": {"a": {"command": "x", "args": "-y"}}}"#, "the server `a`: args: "),
        (r#"{"mcpServers": {"a": {"url": "${NOT_SET}"}}}"#, "NOT_SET is not set"),
        (r#"{"servers": {"a": {"type": "sse", "url": "x"}}}"#, "HTTP+SSE"),
    ] {
        project.write("servers.json", config).run(&["tools", "--servers", "servers.json"]).err().has(why);
    }
}

#[test]
fn a_bad_target_is_named() {
    let project = Project::new();
    project.run(&["tools", "--command", "false"]).err().has("exit status: 1");
    project.run(&["tools", "--url", "localhost:3000"]).err().has("starting with http://");
    project.run(&["tools", "--command", "true", "--mode", "dev"]).err().has("--mode is for --standalone");
}

#[test]
fn a_bad_assistant_message_is_named() {
    let project = Project::new();
    let openai = |stdin| finish(project.command(PILLION).args(["call", "--openai", "--standalone"]), stdin);
    openai("\n{\"choices\": []}\n").err().has("line 2").has("choices[0].message");
    openai("\u{feff}{\"tool_calls\": [{\"id\": \"a\"}]}\r\n").ok().has("error: the call has no `function.name`");
}

/// The model is a stand-in, which asks for one call and then repeats its result.
#[test]
fn the_documented_agent_loop_runs() {
    let project = Project::new();
    let page = std::fs::read_to_string(repository().join("docs/agent-runtimes.md")).unwrap();
    project.write("agent.py", page.split("```python\n").nth(1).unwrap().split("```").next().unwrap());
    project.write("openai.py", include_str!("../samples/openai_stand_in.py"));
    let _server = project.serve(&[]);
    let folder = std::path::Path::new(PILLION).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut python = project.command("python3");
    finish(python.args(["agent.py", "(inc 1"]).env("PATH", path).env("MODEL", "any"), "").ok().has("(inc 1)");
}
