//! A server that a call starts: where, in which mode, when it ends, and who takes its place.

use crate::harness::*;
use pillion_relay::rendezvous::Rendezvous;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A project in which calls may start servers. None outlives it.
struct Desk(Project);

impl std::ops::Deref for Desk {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        for root in self.served() {
            finish(self.command(PILLION).arg("stop").arg("--cwd").arg(root), "");
        }
    }
}

impl Desk {
    fn new() -> Self {
        let project = Project::named("caf\u{e9} shop");
        project.write("deps.edn", "{}").write("src/cart.clj", "(ns cart)");
        Self(project)
    }

    fn program(&self, program: &str, folder: impl AsRef<Path>) -> Command {
        let mut command = self.command(program);
        command.env_remove("PILLION_AUTOSTART").current_dir(self.path(folder));
        command
    }

    fn agent_in(&self, folder: impl AsRef<Path>) -> Client {
        Client::connect(&mut self.program(RELAY, folder))
    }

    fn served(&self) -> Vec<PathBuf> {
        let all: Vec<Value> = serde_json::from_str(&self.run(&["status", "--all", "--json"]).stdout).unwrap();
        all.iter().map(|status| status["workspace"].as_str().unwrap().into()).collect()
    }

    fn pid(&self) -> u32 {
        Rendezvous::of(&self.root).read().unwrap().pid
    }

    /// Runs the command that ends `refusal`, as a person would: pasted into a shell that is somewhere else.
    fn follow(&self, refusal: &str) {
        let line = refusal.lines().last().unwrap();
        finish(self.command("sh").args(["-c", line]).current_dir(&self.home).env("PATH", "/usr/bin:/bin"), "").ok();
    }
}

#[track_caller]
fn info(agent: &mut Client) -> String {
    agent.ok("get_session_info", json!({}))
}

#[track_caller]
fn workspace(info: &str) -> &Path {
    Path::new(info.lines().next().unwrap().strip_prefix("workspace: ").unwrap())
}

#[test]
fn the_first_call_starts_it_and_a_refusal_gives_a_command_that_works() {
    let desk = Desk::new();
    let mut agent = desk.agent_in("src");
    agent.tools();
    assert!(!desk.path(".calva").exists());
    assert_eq!(workspace(info(&mut agent).has("mode: inspect")), desk.root);
    desk.follow(&agent.err("eval", json!({"code": "1"})));
    info(&mut agent).has("mode: dev");

    desk.run(&["stop"]).ok();
    desk.agent_in(".").err("lint", json!({})).has("the person stopped it");
    finish(desk.program(PILLION, ".").args(["call", "lint"]), "").err().has("the person stopped it");
    wait_until("the relay notices", || agent.err("lint", json!({})).contains("the person stopped it"));
    desk.follow(&agent.err("lint", json!({})));
    info(&mut agent).has("mode: inspect");

    let refusal = agent.err("describe_module", json!({}));
    let mut server = Process::spawn(desk.command("sh").args(["-c", refusal.lines().last().unwrap()]));
    server.line_with("Pillion is serving");
    desk.run(&["call", "describe_module"]).ok();
    desk.run(&["stop"]).ok();
}

#[test]
fn a_stop_holds_with_no_server_running_and_ends_with_any_start() {
    let desk = Desk::new();
    desk.run(&["stop"]).ok().has("No server was running");
    let mut agent = desk.agent_in(".");
    agent.err("lint", json!({})).has("the person stopped it");
    let mut server = desk.serve(&["--mode", "edit"]);
    info(&mut agent).has("mode: edit");
    server.kill();
    info(&mut desk.agent_in(".")).has("mode: inspect");
}

#[test]
fn clients_that_call_at_once_get_one_server() {
    let desk = Desk::new();
    let mut agents = [".", "src", ".", "src", "."].map(|folder| desk.agent_in(folder));
    let calls = agents.each_mut().map(|agent| agent.start("get_session_info", json!({})));
    agents.iter_mut().zip(calls).for_each(|(agent, call)| _ = agent.answer(call).text.has("mode: inspect"));
    desk.run(&["status"]).ok().has(&["tester"; 5].join(", "));
    assert_eq!(desk.served(), std::slice::from_ref(&desk.root));
}

#[test]
fn it_ends_once_idle_and_the_next_call_starts_another_in_the_kept_mode() {
    let desk = Desk::new();
    let mut agent = Client::connect(desk.program(RELAY, ".").env("PILLION_IDLE_SECONDS", "1"));
    // With so short a time a server may end even as it is reached, and no call is lost to that either.
    info(&mut agent);
    desk.run(&["mode", "edit", "--keep"]).ok();
    drop(agent);
    wait_until("it ends", || !Rendezvous::of(&desk.root).is_held());
    finish(desk.program(PILLION, "src").args(["call", "get_session_info"]), "").ok().has("mode: edit");
}

/// Starts a call that runs until the returned download is dropped.
fn begin_long_call(desk: &Desk) -> (Client, u64, TcpStream) {
    let docs = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", docs.local_addr().unwrap());
    let mut agent = Client::connect(desk.program(RELAY, ".").env("PILLION_CLOJUREDOCS", url));
    let call = agent.start("clojuredocs", json!({"symbol": "nosuch"}));
    let (mut download, _) = docs.accept().unwrap();
    let _ = download.read(&mut [0; 4096]).unwrap();
    download.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
    (agent, call, download)
}

#[test]
fn pillion_serve_takes_its_place_at_once_and_no_call_is_lost() {
    let desk = Desk::new();
    desk.run(&["mode", "dev", "--keep"]).ok();
    let (mut patient, long_call, download) = begin_long_call(&desk);
    let mut busy = desk.agent_in("src");
    info(&mut busy).has("mode: dev");

    let mut server = Process::spawn(desk.program(PILLION, "src").arg("serve"));
    let mut calls = Vec::new();
    wait_until("the new server answers", || {
        calls.extend([(); 4].map(|()| patient.start("balance_brackets", json!({"text": "(a"}))));
        let pair = [(); 2].map(|()| busy.start("get_session_info", json!({})));
        pair.map(|call| busy.answer(call).text.has("workspace: ").contains("mode: inspect")) == [true; 2]
    });
    server.line_with("in the inspect mode");
    assert_eq!(desk.pid(), server.child.id());

    drop(download);
    patient.answer(long_call).text.has("ClojureDocs is not available");
    calls.iter().for_each(|&call| _ = patient.answer(call).text.has("(a)"));
    info(&mut patient).has("mode: inspect");
    assert_eq!(desk.run(&["log", "-n", "100000"]).ok().matches("balance_brackets").count(), calls.len());
    desk.run(&["serve"]).err().has("already runs");
}

#[test]
fn an_editor_joins_it_or_with_settings_of_its_own_takes_its_place() {
    let desk = Desk::new();
    let editor = |flags: &[&str]| {
        let mut editor = Client::spawn(desk.command(PILLION).arg("editor").args(flags));
        let hello = editor.receive(|message| message["event"] == "hello");
        (editor, hello["status"]["pid"].clone())
    };
    let (mut agent, long_call, download) = begin_long_call(&desk);
    let first = desk.pid();
    let (plain, pid) = editor(&[]);
    assert_eq!(pid, first);
    desk.run(&["serve"]).err().has("already runs");
    drop(plain);
    wait_until("the editor has left", || desk.run(&["status"]).ok().contains("editors    0"));

    let (_editor, pid) = editor(&["--toolsets", "project"]);
    assert_ne!(pid, first);
    drop(download);
    agent.answer(long_call).text.has("ClojureDocs is not available");
    wait_until("the agent has moved", || agent.tools().iter().any(|tool| tool["name"] == "describe_module"));
}

#[test]
fn a_client_that_is_in_no_project_has_its_agent_name_one() {
    let desk = Desk::new();
    desk.write("../other/project.clj", "(defproject other \"1\")").write("../program/client.js", "");
    let (other, named) = (desk.root.with_file_name("other"), |path: &Path| json!({"workspace": path}));
    for folder in [desk.home.clone(), desk.path("../program")] {
        let mut agent = desk.agent_in(folder);
        agent.err("lint", json!({})).has("get_session_info with `workspace`");
        agent.err("get_session_info", named(&desk.home)).has("found none");
        assert_eq!(workspace(&agent.ok("get_session_info", named(&desk.path("src")))), desk.root);
        assert_eq!(workspace(&agent.ok("get_session_info", named(&other))), other);
        assert_eq!(workspace(&info(&mut agent)), other);
    }
    let tied = desk.agent_in("src").ok("get_session_info", named(&other));
    assert_eq!(workspace(tied.has("tied to this workspace")), desk.root);
    let listed = finish(desk.program(PILLION, "/").args(["status", "--all"]), "").ok();
    assert_eq!(listed.has("caf\u{e9} shop").has("/other").lines().count(), 2);
    assert!(!desk.home.join(".calva").exists());
}

#[test]
fn the_root_is_found_from_any_folder() {
    let desk = Desk::new();
    let files = [
        ("src/app/project.clj", "(ns app.project)"),
        ("repo/.git/HEAD", ""),
        ("repo/docs/a.md", ""),
        ("repo/api/project.clj", "(defproject api \"1\")"),
        ("repo/api/src/a.clj", ""),
        ("poly/workspace.edn", "{:top-namespace \"p\"}"),
        ("poly/components/a/deps.edn", "{}"),
        ("poly/components/a/src/a.clj", ""),
        ("tree/.git", "gitdir: /elsewhere/.git/worktrees/tree\n"),
        ("tree/src/a.clj", ""),
        ("../home/bb.edn", "{}"),
        ("../home/scripts/a.clj", ""),
    ];
    files.iter().for_each(|(path, text)| _ = desk.write(path, text));
    let real = |folder: &str| dunce::canonicalize(desk.path(folder)).unwrap();
    // From the second on, a summoned server runs above each of the project's folders.
    for (folder, root) in [
        ("src/app", "."),
        ("repo/api/src", "repo/api"),
        ("repo/docs", "repo"),
        ("poly/components/a/src", "poly"),
        ("tree/src", "tree"),
        ("../home/scripts", "../home/scripts"),
    ] {
        let standalone = info(&mut Client::connect(desk.program(PILLION, folder).arg("mcp")));
        assert_eq!([workspace(&standalone), workspace(&info(&mut desk.agent_in(folder)))], [real(root), real(root)]);
    }
}

#[test]
fn a_server_that_cannot_start_says_why_in_the_answer() {
    let desk = Desk::new();
    desk.write(".calva", "");
    desk.agent_in(".").err("lint", json!({})).has("is not running").has(".calva").has("`pillion mcp`");
}
