//! `pillion serve`: its files, one server a workspace, who gets in, and odd surroundings.

use crate::harness::*;
use pillion_relay::rendezvous::Rendezvous;
use rustix::process::{Pid, Signal, kill_process};
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

const PORT_FILE: &str = ".calva/mcp-server/port";
const RECORD: &str = ".calva/mcp-server/pillion.json";

fn record(project: &Project) -> Value {
    serde_json::from_str(&project.read(RECORD)).unwrap()
}

#[track_caller]
fn assert_served(client: &mut Client) {
    client.err("eval", json!({"code": "1"})).has("`inspect` mode");
}

#[test]
fn its_files_are_private_ignored_by_git_and_removed_on_exit() {
    let project = Project::new();
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        // The tests themselves may be running under nohup.
        let mut server = Process::spawn(project.command("env").args(["--default-signal=HUP", PILLION, "serve"]));
        server.line_with(RELAY).has(PORT_FILE);
        let record = record(&project);
        assert_eq!(project.read(PORT_FILE), record["port"].to_string());
        assert_eq!(project.read(".calva/mcp-server/.gitignore"), "*\n");
        let socket_folder = Path::new(record["control"].as_str().unwrap()).parent().unwrap();
        for private in [&project.path(RECORD), socket_folder] {
            assert_eq!(private.metadata().unwrap().permissions().mode() & 0o077, 0);
        }
        kill_process(Pid::from_child(&server.child), signal).unwrap();
        assert!(server.wait().success());
        assert!(!project.path(PORT_FILE).exists() && !project.path(RECORD).exists() && !socket_folder.exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn under_nohup_it_outlives_its_terminal() {
    let project = Project::new();
    let mut server = Process::spawn(project.command("nohup").args([PILLION, "serve"]));
    server.line_with(RELAY);
    kill_process(Pid::from_child(&server.child), Signal::HUP).unwrap();
    assert_served(&mut project.relay());
    project.run(&["stop"]).ok();
    server.line_with("because it was asked to");
}

#[test]
fn stop_returns_only_when_the_process_has_ended() {
    let project = Project::new();
    let _server = Process::spawn(project.command("sh").args(["-c", "exec \"$0\" serve >said", PILLION]));
    wait_until("the server answers", || project.run(&["status"]).code == 0);
    // The server waits a moment for an editor that does not read.
    let mut deaf = UnixStream::connect(record(&project)["control"].as_str().unwrap()).unwrap();
    deaf.write_all("{\"id\": 1, \"method\": \"tools\"}\n".repeat(300).as_bytes()).unwrap();
    deaf.read_exact(&mut [0]).unwrap();
    project.run(&["stop"]).ok();
    project.read("said").has("Pillion stopped");
}

#[test]
fn a_signal_ends_a_standalone_call_that_takes_no_notice() {
    let (project, docs) = (Project::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut command = project.command(PILLION);
    command.args(["call", "clojuredocs", r#"{"symbol": "map"}"#, "--standalone"]);
    let mut call = Process::spawn(command.env("PILLION_CLOJUREDOCS", format!("http://{}", docs.local_addr().unwrap())));
    let (mut download, _) = docs.accept().unwrap();
    let _ = download.read(&mut [0; 4096]).unwrap();
    download.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
    kill_process(Pid::from_child(&call.child), Signal::TERM).unwrap();
    wait_until("the call ends", || download.write_all(b" ").is_err());
    assert_eq!((call.next_line(), call.wait().code()), (None, Some(1)));
    project.run(&["log"]).ok().has("shell clojuredocs").has("outcome is unknown");
}

#[test]
fn with_no_server_commands_still_find_the_workspace_from_its_folders() {
    let project = Project::new();
    let run_in =
        |folder: &str, command| finish(project.command(PILLION).arg(command).current_dir(project.path(folder)), "");
    project.write(".git/HEAD", "").write("other/.git/HEAD", "");
    project.mcp(&[]).ok("balance_brackets", json!({"text": "(a"}));
    run_in("src", "log").ok().has("balance_brackets");
    run_in("src", "doctor").err().has(&format!("Checking {}\n", project.root.display()));
    assert_eq!(run_in("other", "log").ok(), "");
}

#[test]
fn of_many_started_at_once_one_serves_and_the_others_name_it() {
    let project = Project::new();
    let outcomes = std::thread::scope(|scope| {
        let runs: Vec<_> = (0..6).map(|_| scope.spawn(|| project.run(&["serve"]))).collect();
        wait_until("five give way", || runs.iter().filter(|run| run.is_finished()).count() == 5);
        let named = format!("already runs for {} (process {}", project.root.display(), record(&project)["pid"]);
        project.run(&["stop"]).ok();
        Vec::from_iter(
            runs.into_iter().map(|run| run.join().unwrap()).map(|run| (run.code, run.stderr.contains(&named))),
        )
    });
    assert_eq!(outcomes.iter().filter(|&&outcome| outcome == (1, true)).count(), 5, "{outcomes:?}");
    assert!(outcomes.contains(&(0, false)));
}

#[test]
fn what_a_killed_server_left_blocks_nothing_and_is_cleared() {
    let project = Project::new();
    let mut killed = project.serve(&[]);
    let old = record(&project);
    killed.kill();
    project.run(&["status"]).err().has("no server is running");
    let _server = project.serve(&[]);
    assert_ne!(record(&project)["secret"], old["secret"]);
    assert_eq!(project.read(PORT_FILE), record(&project)["port"].to_string());
    assert!(!Path::new(old["control"].as_str().unwrap()).exists());
    assert_served(&mut project.relay());
}

#[test]
fn a_copy_of_a_served_workspace_is_a_workspace_of_its_own() {
    let (original, copy) = (Project::new(), Project::new());
    let _first = original.serve(&[]);
    finish(original.command("cp").args(["-a", ".calva"]).arg(&copy.root), "").ok();
    copy.relay().err("eval", json!({})).has("is not running");
    let _second = copy.serve(&[]);
    assert_eq!(copy.read(PORT_FILE), record(&copy)["port"].to_string());
    original.run(&["status"]).ok();
}

#[test]
fn another_programs_port_file_is_reported_and_left_alone() {
    let project = Project::new();
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = other.local_addr().unwrap().port();
    for saved in [format!("{port}"), format!("\u{feff} {port}\r\n")] {
        project.write(PORT_FILE, &saved);
        let mut server = project.serve(&[]);
        server.line_with("Another program").has(&port.to_string());
        assert_served(&mut project.relay());
        project.run(&["stop"]).ok();
        assert_eq!(project.read(PORT_FILE), saved);
    }
}

#[test]
fn it_writes_its_files_again_after_a_clean_and_ends_with_its_workspace() {
    let project = Project::new();
    let mut server = project.serve(&[]);
    fs::remove_dir_all(project.path(".calva")).unwrap();
    wait_until("it is back", || project.run(&["status"]).code == 0);
    project.run(&["serve"]).err().has("already runs");
    assert_served(&mut project.relay());
    fs::rename(&project.root, project.home.join("moved")).unwrap();
    server.line_with("its workspace is gone");
    assert!(server.wait().success());
}

#[test]
fn without_the_secret_a_web_page_gets_not_one_byte_and_a_bare_client_only_the_cure() {
    let project = Project::new();
    let _server = project.serve(&["--mode", "dev"]);
    let address = format!("127.0.0.1:{}", project.read(PORT_FILE));
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_session_info"}});
    let reply_to = |request: &str| {
        let (mut stream, mut reply) = (TcpStream::connect(&address).unwrap(), String::new());
        stream.write_all(request.as_bytes()).unwrap();
        let _ = BufReader::new(stream).read_line(&mut reply);
        reply
    };
    assert_eq!(reply_to(&format!("POST / HTTP/1.1\r\nHost: {address}\r\n\r\n\n{call}\n")), "");
    // As Backseat Driver's wrapper script would send them.
    for request in [call, json!({"jsonrpc": "2.0", "id": 1, "method": "initialize"})] {
        let reply: Value = serde_json::from_str(&reply_to(&format!("{request}\n"))).unwrap();
        assert_eq!(reply["id"], 1);
        reply["error"]["message"].as_str().unwrap().has("calva-mcp-server.js").has("`pillion setup`").lacks("/");
    }
    assert_eq!(project.run(&["log"]).ok(), "");

    let _silent: Vec<_> = (0..200).map(|_| TcpStream::connect(&address).unwrap()).collect();
    project.relay().unknown("no_such_tool").has("there is no tool");
}

#[test]
fn a_client_that_stops_reading_is_made_to_wait_and_holds_up_nobody() {
    let project = Project::new();
    let mut server = project.serve(&[]);
    let mut deaf = pillion_relay::link::connect(&Rendezvous::of(&project.root), None, PATIENCE).unwrap();
    deaf.set_write_timeout(Some(Duration::from_millis(500))).unwrap();
    let ping = format!("{}\n", json!({"jsonrpc": "2.0", "id": "x".repeat(8000), "method": "ping"}));
    let accepted = (0..20_000).take_while(|_| deaf.write_all(ping.as_bytes()).is_ok()).count();
    assert!(accepted < 20_000, "the server read on without limit");
    assert_served(&mut project.relay());
    project.run(&["stop"]).ok();
    assert!(server.wait().success());
}

#[test]
fn an_odd_long_path_a_link_and_a_bare_environment_all_work() {
    let project = Project::named(&format!("my 'caf\u{e9}' $app/{0}/{0}", "x".repeat(200)));
    let (link, long_home) = (project.home.join("link"), project.home.join("h".repeat(120)));
    symlink(&project.root, &link).unwrap();
    let bare = |program| {
        let mut command = project.command(program);
        // HOME only keeps the test out of the user's own folders. It is too long to hold a socket.
        command.env_clear().env("PATH", "/usr/bin:/bin").env("LANG", "C").env("HOME", &long_home);
        command
    };
    let mut server = Process::spawn(bare(PILLION).arg("serve").arg("--cwd").arg(&link));
    let printed = server.line_with(RELAY);
    assert_served(&mut Client::connect(bare("sh").env_remove("HOME").current_dir("/").args(["-c", &printed])));
    project.run(&["serve"]).err().has("already runs");
    finish(bare(PILLION).env_remove("HOME").arg("stop"), "").ok();
}

/// As on macOS, where the state folder's own path is long.
#[cfg(target_os = "linux")]
#[test]
fn a_socket_that_the_workspaces_state_folder_cannot_hold_stays_out_of_the_temporary_folder() {
    let project = Project::named("a-project-of-a-long-name");
    let state = project.home.join("s".repeat(72_usize.saturating_sub(project.home.as_os_str().len())));
    let mut server = Process::spawn(project.command(PILLION).arg("serve").env("XDG_STATE_HOME", &state));
    server.line_with(RELAY);
    assert!(Path::new(record(&project)["control"].as_str().unwrap()).starts_with(state));
}

#[test]
fn a_workspace_that_cannot_hold_its_files_points_to_pillion_mcp() {
    // Not by permissions, which do not bind root.
    let project = Project::new();
    project.write(".calva", "");
    project.run(&["serve"]).err().has(".calva").has("`pillion mcp`");

    let linked = Project::new();
    symlink(&linked.home, linked.path(".calva")).unwrap();
    linked.run(&["serve"]).err().has("a link");
    assert!(!linked.home.join("mcp-server").exists());
}
