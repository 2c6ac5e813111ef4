//! `pillion mcp` and the gate: protocol revisions, modes, input and the journal.

use crate::harness::*;

fn names(client: &mut Client) -> Vec<String> {
    client.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_revision_with_a_handshake_is_served() {
    let project = Project::new();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = Client::spawn(project.command(PILLION).arg("mcp"));
        let info = json!({"name": "old", "version": "1"});
        let reply =
            client.request("initialize", json!({"protocolVersion": version, "capabilities": {}, "clientInfo": info}));
        assert_eq!(reply["result"]["protocolVersion"], version);
        reply["result"]["instructions"].as_str().unwrap().has("REPL");
        client.ok("get_session_info", json!({})).has("mode: inspect");
    }
}

#[test]
fn the_revision_without_a_handshake_is_served_and_names_its_client() {
    let project = Project::new();
    project.write("src/a.clj", "(ns a) (def b 1)");
    let mut client = Client::spawn(project.command(PILLION).arg("mcp"));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "modern", "version": "1"},
    });
    client.request("server/discover", json!({"_meta": meta})).to_string().has("2026-07-28");
    let call = client.send("tools/call", json!({"name": "get_session_info", "_meta": meta}));
    client.answer(call).text.has("mode: inspect");
    let params = json!({"name": "lint", "uri": "pillion://symbol-info/a%2Fb", "_meta": meta});
    for method in ["tools/call", "tools/list", "resources/list", "resources/templates/list", "resources/read"] {
        let reply = client.request(method, params.clone());
        assert_eq!(reply["result"]["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "pillion", "{reply}");
    }
    project.run(&["log"]).ok().has("modern get_session_info");
}

#[test]
fn a_fixed_mode_lists_and_allows_only_its_tools() {
    let project = Project::new();
    let mut inspect = project.mcp(&[]);
    assert!(!names(&mut inspect).iter().any(|name| ["eval", "edit_forms", "run_tests"].contains(&name.as_str())));
    inspect.err("eval", json!({"code": "1"})).has("`inspect` mode").has("--mode dev");
    inspect.err("edit_forms", json!({"edits": []})).has("--mode edit");
    let edit = names(&mut project.mcp(&["--mode", "edit"]));
    assert!(edit.contains(&"edit_forms".to_owned()) && !edit.contains(&"eval".to_owned()));
}

#[test]
fn tools_that_run_code_or_download_are_open_world() {
    let project = Project::new();
    let tools = project.mcp(&["--mode", "dev"]).tools();
    for (name, is_open) in [("eval", true), ("clojuredocs", true), ("run_tests", true), ("lint", false)] {
        let tool = tools.iter().find(|tool| tool["name"] == name).unwrap();
        assert_eq!(tool["annotations"]["openWorldHint"], is_open, "{name}");
    }
}

#[test]
fn bad_calls_name_their_cause() {
    let project = Project::new();
    let mut agent = project.mcp(&["--mode", "dev"]);
    agent.unknown("evaluate").has("no tool `evaluate`").has("eval, interrupt");
    agent.err("repl_send", json!({})).has("--toolsets terminal");
    agent.err("eval", json!({})).has("missing field `code`");
    agent.err("eval", json!({"code": "1", "namespace": "a"})).has("no field `namespace`");
    agent.err("eval", json!({"code": "1", "timeout_ms": "soon"})).has("timeout_ms");
    agent.err("eval", json!({"code": "1", "timeout_ms": 0})).has("from 1 to");
    agent.err("eval", json!({"code": "; nothing"})).has("no form");
    agent.err("eval", json!({"code": "1 ".repeat(600_000)})).has("limit of 1 MB");
}

#[test]
fn the_journal_has_every_call_and_is_private() {
    let project = Project::new();
    let mut agent = Client::connect(project.command(PILLION).arg("mcp").env("PILLION_AGENT", "reviewer"));
    agent.ok("get_session_info", json!({}));
    agent.err("eval", json!({"code": "(launch!)"}));
    let mut files =
        ignore::WalkBuilder::new(&project.home).hidden(false).build().map(|entry| entry.unwrap().into_path());
    let journal = files.find(|path| path.ends_with("journal.jsonl")).unwrap();
    let text = std::fs::read_to_string(&journal).unwrap();
    let entries: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((entries.len(), &entries[0]["outcome"]), (2, &json!("ok")));
    let refused = &entries[1];
    assert_eq!([&refused["agent"], &refused["mode"], &refused["outcome"]], ["reviewer", "inspect", "refused"]);
    assert_eq!(refused["input"], json!({"code": "(launch!)"}));
    refused["time"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&journal.metadata().unwrap()) & 0o777, 0o600);
}
