//! `relay`: any start order, restarts, bad lines, and whom it trusts.

use crate::harness::*;
use pillion_relay::framing::MAX_LINE;
use pillion_relay::proof::{self, Secret};
use pillion_relay::rendezvous::{Record, Rendezvous};
#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};
use std::io::{Read, Write};
use std::net::TcpListener;
#[cfg(unix)]
use std::{fs, os::unix::fs::PermissionsExt};

/// A call that needs no REPL, and fails only when there is no server.
fn reaches_server(client: &mut Client) -> bool {
    !client.call("balance_brackets", json!({"text": "()"})).is_error
}

#[test]
fn the_official_clients_evaluate_across_restarts_in_both_eras() {
    let project = Project::named("caf\u{e9} shop");
    let _nrepl = project.nrepl();
    for era in ["sdk", "legacy", "modern"] {
        project.node("relay-restarts.mjs", &[era]).ok();
    }
}

#[test]
fn with_no_server_it_answers_as_the_server_would() {
    let project = Project::new();
    let meta = |version| {
        json!({"_meta": {
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": {"name": "tester", "version": "1"},
        }})
    };
    let methods = ["tools/list", "ping", "prompts/list", "resources/templates/list", "no/such"];
    let transcript = || {
        let mut replies = Vec::new();
        for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "1999-01-01"] {
            let mut client = Client::spawn(&mut project.command(RELAY));
            let info = json!({"name": "tester", "version": "1"});
            let params = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": info});
            replies.push(client.request("initialize", params));
            replies.extend(methods.map(|method| client.request(method, json!({}))));
        }
        let mut client = Client::spawn(&mut project.command(RELAY));
        replies.extend(["2999-01-01", "2026-07-28"].map(|version| client.request("server/discover", meta(version))));
        replies.extend(methods.map(|method| client.request(method, meta("2026-07-28"))));
        replies
    };
    let offline = transcript();
    let _server = project.serve(&[]);
    offline.iter().zip(transcript()).for_each(|(offline, online)| assert_eq!(*offline, online));
}

#[test]
fn bad_lines_get_errors_from_the_relay_and_from_pillion_mcp() {
    let project = Project::new();
    let _server = project.serve(&[]);
    let call = |code: &str, id: u64| {
        format!(
            r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"name":"eval","arguments":{{"code":"{code}"}}}},"id":{id}}}"#
        )
    };
    for mut client in [project.relay(), project.mcp(&[])] {
        let cases = [
            ("{oops".to_owned(), Value::Null, -32700),
            (format!("[{}]", call("1", 100)), Value::Null, -32600),
            (call(r"\ud83d", 101), json!(101), -32700),
            (call(&"x".repeat(MAX_LINE), 102), json!(102), -32600),
        ];
        for (line, id, code) in cases {
            client.process.send(&line);
            let reply = client.receive(|message| message.get("error").is_some());
            assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)));
        }
        for params in [json!({"name": 7}), json!({"name": "eval", "arguments": [1]}), Value::Null] {
            assert!(client.request("tools/call", params)["error"].is_object());
        }
        assert!(reaches_server(&mut client));
    }
}

#[test]
fn piped_requests_are_answered_and_then_it_exits() {
    let project = Project::new();
    let _server = project.serve(&[]);
    let info = json!({"name": "script", "version": "1"});
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info});
    let initialize = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    let input = format!("\u{feff}{initialize}\r\n\r\n{}", json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}));
    for (program, arguments) in [(RELAY, &[][..]), (PILLION, &["mcp"])] {
        let output = finish(project.command(program).args(arguments), &input).ok();
        let ids: Vec<_> =
            output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["id"].take()).collect();
        assert_eq!(ids, [1, 2]);
    }
}

#[cfg(unix)]
#[test]
fn it_finds_the_server_by_folder_link_or_from_below_but_not_from_a_worktree() {
    let project = Project::new();
    project.write("trees/one/.git", "gitdir: ../../.git/worktrees/one\n");
    std::os::unix::fs::symlink(&project.root, project.home.join("link")).unwrap();
    let _server = project.serve(&[]);
    let relay =
        |folder, arguments: &[&str]| Client::connect(project.command(RELAY).current_dir(folder).args(arguments));
    assert!(reaches_server(&mut relay(project.path("src"), &[])));
    assert!(reaches_server(&mut relay(project.home.clone(), &["link"])));
    assert!(reaches_server(&mut relay(project.home.clone(), &["link/.calva/mcp-server/port"])));
    assert!(!reaches_server(&mut relay(project.path("trees/one"), &[])));
    relay(project.home.clone(), &[]).err("eval", json!({})).has("not running in or above").has("/home");
}

#[test]
fn a_relay_stays_with_its_workspace_while_that_server_is_down() {
    let project = Project::new();
    let _outer = project.serve(&[]);
    let mut inner = Process::spawn(project.command(PILLION).args(["serve", "--cwd", "src"]));
    inner.line_with("serving");
    let mut client = Client::connect(project.command(RELAY).current_dir(project.path("src")));
    assert!(reaches_server(&mut client));
    inner.kill();
    wait_until("the relay notices", || client.err("eval", json!({})).contains("shop/src is not running"));
}

#[cfg(unix)]
#[test]
fn a_suspended_server_is_named_and_used_again_when_it_resumes() {
    let project = Project::new();
    let server = project.serve(&[]);
    kill_process(Pid::from_child(&server.child), Signal::STOP).unwrap();
    let mut client = project.relay();
    client.err("eval", json!({})).has(&format!("(process {}) does not answer", server.child.id()));
    kill_process(Pid::from_child(&server.child), Signal::CONT).unwrap();
    client.receive(|message| message["method"] == "notifications/tools/list_changed");
    assert!(reaches_server(&mut client));
}

#[test]
fn the_agent_is_named_by_the_relays_environment() {
    let project = Project::new();
    let _server = project.serve(&[]);
    let mut client = Client::connect(project.command(RELAY).env("PILLION_AGENT", "r\u{e9}viseur"));
    client.err("eval", json!({"code": "1"}));
    project.run(&["log"]).ok().has("r\u{e9}viseur eval");
    let _long = Client::connect(project.command(RELAY).env("PILLION_AGENT", "\u{20ac}".repeat(100)));
    project.run(&["status"]).ok().has("r\u{e9}viseur, \u{20ac}\u{20ac}").lacks("\u{fffd}");
}

#[test]
fn a_listener_without_the_secret_hears_nothing_of_the_client() {
    let project = Project::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, secret) = (listener.local_addr().unwrap().port(), Secret::generate().unwrap());
    let mut claim = Rendezvous::of(&project.root).claim().unwrap();
    claim
        .publish(&Record { version: String::new(), pid: 0, port, secret, control: String::new(), is_summoned: false })
        .unwrap();
    let (sender, heard) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            stream.write_all(&[7; 64]).unwrap();
            sender.send(stream.read_to_end(&mut Vec::new()).unwrap_or(0)).unwrap();
        }
    });
    project.relay().err("eval", json!({"code": ":private"})).has("Nothing was sent").has("secret");
    let lengths: Vec<_> = std::iter::once(heard.recv().unwrap()).chain(heard.try_iter()).collect();
    assert!(lengths.iter().all(|&length| length <= proof::HELLO_LEN), "{lengths:?}");
}

#[cfg(unix)]
#[test]
fn a_secret_file_that_others_can_read_or_that_is_a_link_is_not_trusted() {
    let project = Project::new();
    let place = Rendezvous::of(&project.root);
    let mut claim = place.claim().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, secret) = (listener.local_addr().unwrap().port(), Secret::generate().unwrap());
    claim
        .publish(&Record { version: String::new(), pid: 0, port, secret, control: String::new(), is_summoned: false })
        .unwrap();
    fs::copy(place.record_file(), project.path("copy")).unwrap();

    fs::set_permissions(place.record_file(), fs::Permissions::from_mode(0o640)).unwrap();
    project.relay().err("eval", json!({})).has("cannot be trusted: other users");
    fs::remove_file(place.record_file()).unwrap();
    std::os::unix::fs::symlink(project.path("copy"), place.record_file()).unwrap();
    project.relay().err("eval", json!({})).has("cannot be trusted");
    project.run(&["status"]).err().has("cannot be trusted");
}
