//! `pillion setup` and `pillion doctor`.

use crate::harness::*;
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

const FILES: [(&str, Option<&str>, &str); 8] = [
    ("cursor", Some(".cursor/mcp.json"), ".cursor/mcp.json"),
    ("windsurf", None, ".codeium/windsurf/mcp_config.json"),
    ("claude-code", Some(".mcp.json"), ".claude.json"),
    ("vscode", Some(".vscode/mcp.json"), ".config/Code/User/mcp.json"),
    ("copilot-cli", Some(".mcp.json"), ".copilot/mcp-config.json"),
    ("codex", Some(".codex/config.toml"), ".codex/config.toml"),
    ("opencode", Some("opencode.json"), ".config/opencode/opencode.json"),
    ("gemini", Some(".gemini/settings.json"), ".gemini/settings.json"),
];

/// With our programs on PATH, and no variable that would move a client's files out of the scratch home.
fn installed(project: &Project, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = project.command(program);
    command.env_clear().env("HOME", &project.home).env("PATH", Path::new(PILLION).parent().unwrap());
    command
}

fn run(project: &Project, line: &str) -> Finished {
    finish(installed(project, PILLION).args(line.split(' ')), "")
}

fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn each_clients_project_file_is_fit_to_commit_and_a_repeat_changes_nothing() {
    let project = Project::new();
    for (client, in_project, global) in FILES {
        let files = [(in_project.map(|file| project.path(file)), ""), (Some(project.home.join(global)), " --global")];
        for (file, flag) in files.into_iter().filter_map(|(file, flag)| Some((file?, flag))) {
            run(&project, &format!("setup {client}{flag}")).ok().has("is now set up");
            let text = fs::read_to_string(&file).unwrap();
            match flag {
                "" => text.has("\"relay\"").lacks("\"/").lacks("--mode"),
                _ => text.has(RELAY),
            };
            run(&project, &format!("setup {client}{flag}")).ok().has("already set up");
            assert_eq!(fs::read_to_string(&file).unwrap(), text);
        }
    }
    let shared = json!({"type": "stdio", "command": "relay", "args": [], "tools": ["*"]});
    assert_eq!(read_json(project.path(".mcp.json")), json!({"mcpServers": {"pillion": shared}}));
    let vscode = json!({"type": "stdio", "command": "relay", "args": ["${workspaceFolder}"]});
    assert_eq!(read_json(project.path(".vscode/mcp.json")), json!({"servers": {"pillion": vscode}}));
    let opencode = json!({"type": "local", "command": ["relay"]});
    assert_eq!(read_json(project.path("opencode.json")), json!({"mcp": {"pillion": opencode}}));
    assert_eq!(project.read(".codex/config.toml"), "[mcp_servers.pillion]\ncommand = \"relay\"\nargs = []\n");

    let _server = project.serve(&[]);
    let report = run(&project, "doctor").err();
    assert_eq!(report.matches("ok    client").count(), 14, "{report}");
    assert_eq!(report.matches("FAIL").count(), 1, "{report}");
    report.has("ok    relay").has("FAIL  REPL").has("pillion mode dev");
}

#[test]
fn with_no_client_those_that_are_installed_are_set_up_with_hooks() {
    let project = Project::new();
    let at_home = |file: &str| project.home.join(file);
    for folder in [".claude", ".codex", ".cursor", ".codeium/windsurf", ".config/opencode", ".config/Code/User"] {
        fs::create_dir_all(at_home(folder)).unwrap();
    }
    project.write(at_home(".gemini/settings.json"), "{\n  // mine\n  \"theme\": \"dark\"\n}\n");
    run(&project, "setup --print").ok().has("AfterTool");
    run(&project, "setup --no-hook").ok().lacks("hooks");
    let said = run(&project, "setup");
    said.stderr.has("Not found: copilot-cli.");
    let (said, hooks) = (
        said.ok(),
        [
            (".claude/settings.json", "PostToolUseFailure"),
            (".codex/hooks.json", "apply_patch"),
            (".cursor/hooks.json", "\"version\": 1"),
            (".codeium/windsurf/hooks.json", "post_run_command"),
            (".config/opencode/plugins/pillion.js", "tool.execute.after"),
            (".copilot/hooks/pillion.json", "SessionStart"),
            (".gemini/settings.json", "// mine"),
        ],
    );
    for (file, part) in hooks {
        said.has(&format!("hooks are now set up in {}.", at_home(file).display()));
        project.read(at_home(file)).has(part).has(PILLION);
    }
    project.read(at_home(".gemini/settings.json")).has(RELAY);
    run(&project, "setup").ok().lacks("now set up");
    assert_eq!(run(&project, "doctor").err().matches("'s hooks (").count(), hooks.len());
    assert_eq!(project.root.read_dir().unwrap().count(), 1, "nothing is written in the project");
}

#[test]
fn with_no_client_what_the_person_has_stays_and_one_bad_file_stops_no_other_client() {
    let project = Project::new();
    let at_home = |file: &str| project.home.join(file);
    let standalone = json!({"mcpServers": {"pillion": {"command": "pillion", "args": ["mcp", "--mode=dev"]}}});
    let kept = [
        (".cursor/mcp.json", standalone.to_string()),
        (".claude/settings.json", json!({"enabledPlugins": {"pillion@pillion": true}}).to_string()),
        (".config/opencode/plugins/pillion.js", "// my own".to_owned()),
        (".codex/hooks.json", "{oops".to_owned()),
    ];
    kept.iter().for_each(|(file, text)| _ = project.write(at_home(file), text));
    project.write(at_home(".gemini/settings.json"), "{}");
    let said = run(&project, "setup");
    assert_eq!(said.code, 1);
    said.stderr.has("Codex is not set up").has("OpenCode is not set up").has("Claude Code has its tools from");
    said.stdout.has("Cursor's hooks are now").has("Gemini CLI and its hooks are now");
    kept.iter().for_each(|(file, text)| assert_eq!(project.read(at_home(file)), *text));
    assert!(!at_home(".claude.json").exists() && !at_home(".codex/config.toml").exists());
}

#[test]
fn the_plugin_for_claude_code_has_what_setup_writes() {
    let (project, plugin) = (Project::new(), repository().join("agent-plugins/claude-code"));
    run(&project, "setup claude-code --hook").ok();
    assert_eq!(read_json(plugin.join(".mcp.json")), read_json(project.path(".mcp.json")));
    assert_eq!(read_json(plugin.join("hooks/hooks.json")), read_json(project.path(".claude/settings.json")));
    assert_eq!(read_json(plugin.join(".claude-plugin/plugin.json"))["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn the_entries_work_when_run_as_a_client_would() {
    let project = Project::new();
    let _server = project.serve(&["--mode", "edit"]);
    for (flags, mode) in [("", "`edit` mode"), (" --standalone --mode inspect", "`inspect` mode")] {
        run(&project, &format!("setup windsurf{flags}")).ok();
        let entry = &read_json(project.home.join(FILES[1].2))["mcpServers"]["pillion"];
        let arguments = entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        let mut command = installed(&project, entry["command"].as_str().unwrap());
        let mut agent = Client::connect(command.args(arguments).current_dir("/"));
        assert_eq!(entry["args"] == json!([]), flags.is_empty(), "the relay's entry is for every project");
        agent.ok("get_session_info", json!({"workspace": project.root}));
        agent.err("eval", json!({"code": "1"})).has(mode);
    }
}

#[test]
fn a_standalone_entry_keeps_the_persons_flags_and_the_answer_names_its_real_mode() {
    let project = Project::new();
    let file = project.home.join(".cursor/mcp.json");
    let entry = json!({"command": "pillion", "args": ["mcp", "--toolsets", "project", "--mode=edit"]});
    project.write(&file, json!({"mcpServers": {"pillion": entry}}).to_string());
    run(&project, "setup cursor --global --standalone").ok().has("Its mode is edit.");
    run(&project, "setup cursor --global --standalone --mode dev").ok().has("Its mode is dev.");
    let expected = json!(["mcp", "--toolsets", "project", "--mode", "dev", "--cwd", "${workspaceFolder}"]);
    assert_eq!(read_json(&file)["mcpServers"]["pillion"]["args"], expected);
}

#[test]
fn a_mode_in_a_projects_entry_draws_a_warning() {
    let project = Project::new();
    let entry = json!({"command": "pillion", "args": ["mcp", "--mode=edit"]});
    project.write(".mcp.json", json!({"mcpServers": {"pillion": entry}}).to_string());
    run(&project, "setup claude-code --standalone").ok().has("a commit would grant").has("trust this project");
}

#[test]
fn all_else_in_a_file_is_kept_however_it_was_saved() {
    let json = "{\n\t// mine\n\t\"mcpServers\": {\n\t\t\"other\": {\"command\": \"x\"}, /* keep */\n\t\t\"pillion\": {\n\t\t\t\"command\": \"old\", // why\n\t\t\t\"args\": [],\n\t\t\t\"env\": {\"PILLION_AGENT\": \"\u{e9}\"},\n\t\t},\n\t},\n\t\"big\": 12345678901234567890.0\n}  \n";
    let toml = "# mine\nmodel = 'x'   # keep\n\n[mcp_servers.pillion]\ncommand = \"old\"  # why\nargs = []\nenv = { A = \"\u{e9}\" }\n";
    for (client, file, clean) in [("gemini", ".gemini/settings.json", json), ("codex", ".codex/config.toml", toml)] {
        for saved in [clean.to_owned(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
            let project = Project::new();
            project.write(file, &saved);
            run(&project, &format!("setup {client}")).ok();
            assert_eq!(project.read(file), saved.replace("\"old\"", "\"relay\""));
        }
    }
}

#[test]
fn an_inline_table_and_a_file_of_comments_are_merged_into() {
    let project = Project::new();
    project.write(".codex/config.toml", "mcp_servers = { other = { command = \"x\" } }\n");
    project.write("opencode.jsonc", "// only a comment\r\n");
    for client in ["codex", "opencode"] {
        run(&project, &format!("setup {client}")).ok();
        run(&project, &format!("setup {client}")).ok().has("already set up");
    }
    project.read(".codex/config.toml").has("other = { command = \"x\" }");
    assert!(!project.read("opencode.jsonc").has("// only a comment").replace("\r\n", "").contains('\n'));
}

#[test]
fn json_that_cannot_be_merged_is_refused_and_nothing_is_written() {
    let project = Project::new();
    let cases: [(&[u8], &str); 7] = [
        (b"{\"a\": 1\n \"b\": 2}", "line 1"),
        (b"{\"mcpServers\": {", "not valid JSON"),
        (b"[]", "not a JSON object"),
        (b"{\"mcpServers\": []}", "`mcpServers` is not an object"),
        (b"{\"mcpServers\": {}, \"mcpServers\": {}}", "twice"),
        (b"{\"mcpServers\": {\"pillion\": {\"url\": \"http://localhost\"}}}", "for HTTP"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
    ];
    for (saved, cause) in cases {
        project.write(".mcp.json", saved);
        run(&project, "setup claude-code --hook").err().has(".mcp.json was left as it is").has(cause);
        assert_eq!(fs::read(project.path(".mcp.json")).unwrap(), saved);
    }
    assert!(!project.path(".claude").exists());
}

#[test]
fn toml_that_does_not_parse_is_refused() {
    let project = Project::new();
    project.write(".codex/config.toml", "a = \n");
    run(&project, "setup codex").err().has("not valid TOML").has("line 1");
}

#[test]
fn flags_that_do_not_fit_and_print_write_nothing() {
    let project = Project::new();
    run(&project, "setup cursor --standalone --mode dev").err().has("--global");
    run(&project, "setup").err().has("no MCP client was found").has("claude-code");
    run(&project, "setup cursor --print --standalone").ok().has("\"pillion\"").has("\"mcp\", \"--cwd\"");
    assert!(!project.path(".cursor").exists());
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept_but_a_project_cannot_link_outside() {
    let project = Project::new();
    let real = project.home.join("dotfiles.json");
    fs::write(&real, "{}").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, project.path(".mcp.json")).unwrap();
    run(&project, "setup claude-code").err().has("outside the workspace");
    symlink(&real, project.home.join(".claude.json")).unwrap();
    run(&project, "setup claude-code --global").ok();
    fs::read_to_string(&real).unwrap().has(RELAY);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_new_global_file_is_private() {
    let project = Project::new();
    // People put keys in a global file.
    run(&project, "setup cursor --global").ok();
    assert_eq!(project.home.join(".cursor/mcp.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[cfg(unix)]
#[test]
fn the_hook_joins_other_hooks_once_and_programs_in_the_home_folder_are_named_from_it() {
    let project = Project::new();
    let theirs = json!({"matcher": "Write", "hooks": [{"type": "command", "command": "cljfmt fix"}]});
    project.write(".claude/settings.json", format!("{:#}", json!({"hooks": {"PostToolUse": [theirs]}})));
    let folder = project.home.join("my tools");
    fs::create_dir(&folder).unwrap();
    symlink(PILLION, folder.join("pillion")).unwrap();
    symlink(RELAY, folder.join("relay")).unwrap();
    for _ in 0..2 {
        let mut setup = installed(&project, folder.join("pillion"));
        finish(setup.env("PATH", &project.root).args(["setup", "claude-code", "--hook"]), "").ok().has("not on PATH");
    }
    let hook = json!({"type": "command", "command": "\"$HOME\"/'my tools/pillion' hook"});
    let hooks = read_json(project.path(".claude/settings.json"))["hooks"].take();
    let ours = json!({"matcher": hooks["PreToolUse"][0]["matcher"], "hooks": [hook]});
    assert_eq!(hooks["PostToolUse"], json!([theirs, ours]));
    // It shares the file.
    let mut copilot = installed(&project, folder.join("pillion"));
    finish(copilot.env("PATH", &project.root).args(["setup", "copilot-cli"]), "").ok();
    project.read(".mcp.json").has("\"${HOME}/my tools/relay\"");
    run(&project, "doctor").err().has("ok    client     Claude Code (").has("ok    client     Claude Code's hooks");
    fs::remove_file(folder.join("pillion")).unwrap();
    run(&project, "doctor").err().has("my tools/pillion`, which is not there").has("setup claude-code --hook");
    run(&project, "setup claude-code --hook").ok();
    project.read(".claude/settings.json").lacks("my tools").has("\"pillion hook; exit 0\"").has("cljfmt fix");
}

#[cfg(unix)]
#[test]
fn doctor_names_each_broken_link_and_runs_no_configured_command() {
    let project = Project::new();
    let entry = |command: &str, args: Value| json!({"mcpServers": {"pillion": {"command": command, "args": args}}});
    project.write("other-relay", "#!/bin/sh\n: > ran\n");
    fs::set_permissions(project.path("other-relay"), fs::Permissions::from_mode(0o755)).unwrap();
    project.write(".mcp.json", entry("./other-relay", json!([])).to_string());
    project.write(".cursor/mcp.json", entry("/moved/relay", json!([])).to_string());
    project.write(".gemini/settings.json", entry("relay", json!(["/moved/.calva/mcp-server/port"])).to_string());
    project.write("opencode.json", "{oops");
    let report = run(&project, "doctor").err();
    report.has("other-relay, not").has("`/moved/relay`, which is not there").has("Run `pillion setup cursor`");
    report.has("leads to /moved, not to this workspace").has("(opencode.json): it is not valid JSON");
    report.has("server     none is running").has("FAIL  REPL");
    assert!(!project.path("ran").exists() && !project.path(".calva").exists());
}
