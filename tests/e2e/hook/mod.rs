//! `pillion hook`. Here it runs only after an edit, as version 0.1.0 set it up. tests/agents runs the real clients.

mod clients;
mod conversation;

use crate::harness::*;

const FILE: &str = "src/shop/cart.clj";
const SOUND: &str = "(ns shop.cart)\n\n(defn total [items]\n  (reduce + items))\n";
const BROKEN: &str = "(ns shop.cart)\n\n(defn total [items]\n  (reduce + items)\n";

fn event(project: &Project, tool: &str, file: &str) -> Value {
    json!({
        "session_id": "abc",
        "cwd": project.root,
        "hook_event_name": "PostToolUse",
        "tool_name": tool,
        "tool_input": {"file_path": project.path(file)},
        "tool_response": {"success": true},
    })
}

/// The hook's answer, which is null when it has nothing to say.
fn hook(project: &Project, flags: &[&str], event: &Value) -> Value {
    let output = finish(project.command(PILLION).arg("hook").args(flags), event.to_string()).ok();
    if output.is_empty() { Value::Null } else { serde_json::from_str(&output).unwrap() }
}

fn after_write(project: &Project, flags: &[&str], text: &str) -> Value {
    hook(project.write(FILE, text), flags, &event(project, "Write", FILE))
}

fn reason(answer: &Value) -> &str {
    assert_eq!(answer["decision"], "block", "{answer}");
    answer["reason"].as_str().unwrap()
}

fn context(answer: &Value) -> &str {
    assert_eq!(answer["hookSpecificOutput"]["hookEventName"], "PostToolUse", "{answer}");
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap()
}

#[test]
fn it_is_silent_on_sound_files_other_files_and_other_tools() {
    let project = Project::new();
    assert_eq!(after_write(&project, &[], SOUND), Value::Null);
    project.write("notes.md", "(").write(FILE, BROKEN);
    for event in [event(&project, "Write", "notes.md"), event(&project, "Read", FILE), json!({"tool_name": "Bash"})] {
        assert_eq!(hook(&project, &["--write"], &event), Value::Null);
    }
    assert_eq!(project.read(FILE), BROKEN);
}

#[test]
fn a_bracket_fault_comes_with_its_repair_which_only_write_saves() {
    let project = Project::new();
    reason(&after_write(&project, &[], BROKEN))
        .has(FILE)
        .has("line 4, column 19: insert `)`")
        .has("+  (reduce + items))");
    assert_eq!(project.read(FILE), BROKEN);
    context(&after_write(&project, &["--write"], BROKEN)).has("were repaired").has("line 4, column 19");
    assert_eq!(project.read(FILE), SOUND);
}

#[test]
fn an_unsure_repair_is_not_saved() {
    let project = Project::new();
    let ambiguous = "(+ (f a b c)\n";
    reason(&after_write(&project, &["--write"], ambiguous)).has("No one repair is clearly right");
    assert_eq!(project.read(FILE), ambiguous);
}

#[test]
fn lint_findings_are_told_even_after_a_repair() {
    let project = Project::new();
    reason(&after_write(&project, &[], "(ns shop.cart)\n(def m {:a})\n")).has("2:8: error: this map has an odd number");
    let both = format!("{BROKEN}\n(def n 1x)\n");
    reason(&after_write(&project, &["--write"], &both)).has("were repaired").has("`1x` is not a valid number");
}

#[test]
fn only_what_the_edit_caused_is_told() {
    let project = Project::new();
    project.write(FILE, format!("{SOUND}\n(defn show [x]\n  (when x)\n    (println x))\n").replace('\n', "\r\n"));
    let mut event = event(&project, "Edit", FILE);
    event["tool_input"]["old_string"] = json!("[items]\n  0)");
    event["tool_input"]["new_string"] = json!("[items]\n  (reduce + items))");
    assert_eq!(hook(&project, &[], &event), Value::Null);
    event["tool_input"]["old_string"] = json!("(println 1)\n    (println x)");
    event["tool_input"]["new_string"] = json!("(when x)\n    (println x)");
    context(&hook(&project, &[], &event)).has("7:4: warning: this `when` has no body");
}

/// Exit status 2 would be shown to the model as a fault of its edit.
#[test]
fn its_own_failures_exit_with_1() {
    let project = Project::new();
    let binary = event(project.write(FILE, b"\xff\xfe(\0"), "Write", FILE).to_string();
    for (input, cause) in
        [("{", "not the JSON"), (r#"{"hook_event_name": "Notification"}"#, "Notification"), (&binary, FILE)]
    {
        let run = finish(project.command(PILLION).arg("hook"), input);
        assert_eq!((run.code, &*run.stdout), (1, ""));
        run.stderr.has(cause);
    }
}
