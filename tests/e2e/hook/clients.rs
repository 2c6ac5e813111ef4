//! The other clients' events and answers. Those of Cursor, VS Code and Windsurf are as their documentation has them,
//! and the rest as tests/agents saw them.

use crate::harness::*;

const FILE: &str = "src/shop/prices.clj";

#[test]
fn each_client_is_answered_in_its_own_form() {
    let project = Project::sample("shop");
    let (root, path, sound) = (&project.root, project.path(FILE), project.read(FILE));
    let patch = format!("*** Begin Patch\n*** Update File: {FILE}\n@@\n-a\n+b\n*** End Patch");
    let (usual, nested) = (["PreToolUse", "PostToolUse"], "/hookSpecificOutput/additionalContext");
    let cursor = json!({"cursor_version": "3", "conversation_id": "c", "workspace_roots": [root]});
    let codex = json!({"turn_id": "1", "session_id": "x", "cwd": root});
    let stamped = json!({"timestamp": "2027-01-08T12:00:00Z", "session_id": "s", "cwd": root});
    let cases = [
        (&cursor, ["preToolUse", "postToolUse"], "Write", json!({"file_path": path}), "/additional_context"),
        (&cursor, ["preToolUse", "postToolUseFailure"], "Shell", json!({"command": "x"}), "/additional_context"),
        (&codex, usual, "apply_patch", json!({"command": patch}), nested),
        (&stamped, ["BeforeTool", "AfterTool"], "replace", json!({"file_path": FILE}), nested),
        (&stamped, ["BeforeTool", "AfterTool"], "run_shell_command", json!({"command": "x"}), nested),
        (&stamped, usual, "Edit", json!({"path": path}), "/additionalContext"),
        (&stamped, usual, "Edit", json!(patch), "/additionalContext"),
        (&stamped, usual, "multi_replace_string_in_file", json!({"replacements": [{"filePath": path}]}), nested),
    ];
    for (base, [before, after], tool, input, place) in cases {
        let send = |name: &str| {
            let mut event = json!({"hook_event_name": name, "tool_name": tool, "tool_input": input});
            event.as_object_mut().unwrap().extend(base.as_object().unwrap().clone());
            // Cursor runs a global hook in its own folder, and PowerShell puts a BOM first.
            finish(project.command(PILLION).arg("hook").current_dir(&project.home), format!("\u{feff}{event}\r\n")).ok()
        };
        project.write(FILE, &sound);
        assert_eq!(send(before), "");
        project.write(FILE, sound.replace("[cents]", "[cents rate]"));
        let answer: Value = serde_json::from_str(&send(after)).unwrap();
        answer.pointer(place).unwrap().as_str().unwrap().has("src/shop/cart.clj:6:");
        assert!(answer["decision"].is_null(), "it would hide the result of {tool}");
    }
}

#[test]
fn a_client_that_runs_two_sets_of_hooks_is_greeted_once() {
    let project = Project::sample("shop");
    let event = json!({"hook_event_name": "sessionStart", "cursor_version": "3", "conversation_id": "c"});
    super::hook(&project, &[], &event)["additional_context"].as_str().unwrap().has("No running REPL");
    assert_eq!(super::hook(&project, &[], &event), Value::Null);
}

#[test]
fn windsurf_is_told_by_stderr() {
    let project = Project::sample("shop");
    let send = |name: &str| {
        let event = json!({"agent_action_name": name, "trajectory_id": "t", "tool_info": {"command_line": "x"}});
        finish(project.command(PILLION).arg("hook"), event.to_string())
    };
    assert_eq!(send("pre_run_command").ok(), "");
    project.write(FILE, project.read(FILE).replace("[cents]", "[cents rate]"));
    let told = send("post_run_command");
    assert_eq!(told.code, 2);
    told.stderr.has("src/shop/cart.clj:6:");
}
