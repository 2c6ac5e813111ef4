//! `pillion repl`, as a person uses it.

use super::{Desk, input};
use crate::harness::*;
use std::os::unix::fs::PermissionsExt;

#[test]
fn starts_in_the_workspace_through_the_login_shell_whatever_the_paths_and_tmux_settings() {
    let odd = "it's #{a} #(b) %d $c;";
    let desk = Desk::of(Project::named(odd));
    let state = desk.project.home.join(odd);
    let desk = desk.with("XDG_STATE_HOME", &state).with("TMPDIR", &state);
    desk.project.write("../home/.profile", "export PYTHONSTARTUP=~/startup.py\n");
    desk.project.write("../home/startup.py", "from_profile = 'yes'\nfrom os import *\n");
    let settings =
        "set -g base-index 3\nset -g pane-base-index 2\nset -g remain-on-exit on\nset -g destroy-unattached on\n";
    desk.project.write("../home/.tmux.conf", settings);

    desk.repl(&["python", "-d"]).ok().has("Started python: ready");
    let code = "import os; print(os.getcwd(), from_profile)";
    assert_eq!(
        desk.agent("ada").ok("repl_send", input("python", code)),
        format!("{} yes", desk.project.root.display())
    );

    let elsewhere = desk.project.home.to_str().unwrap();
    desk.repl(&["status", "--cwd", elsewhere]).ok().has("no terminal REPL is running");
}

#[test]
fn from_any_folder_of_the_project_it_means_the_agents_session() {
    let desk = Desk::new();
    desk.project.write(".git/HEAD", "");
    desk.agent("ada").ok("repl_start", json!({"target": "python"}));
    let from_below = finish(desk.pillion().args(["repl", "python", "-d"]).current_dir(desk.project.path("src")), "");
    from_below.ok().has("Reusing python");
}

#[test]
fn the_http_token_stays_out_of_tmux() {
    let desk = Desk::new().with("PILLION_HTTP_TOKEN", "a-token-of-the-persons-own");
    desk.repl(&["python", "-d"]).ok();
    let code = "import os; 'PILLION_HTTP_TOKEN' in os.environ";
    assert_eq!(desk.agent("ada").ok("repl_send", input("python", code)), "False");
}

#[test]
fn env_shows_the_environment_that_was_active_at_the_start() {
    let desk = Desk::new();
    finish(desk.project.command("/usr/bin/python3").args(["-m", "venv", "--without-pip", "venv"]), "").ok();
    let venv = desk.project.path("venv");
    desk.repl(&["env"]).err().has("no python session");
    finish(
        desk.pillion().args(["repl", "python", "-d"]).env("PATH", format!("{}/bin:/usr/bin:/bin", venv.display())),
        "",
    )
    .ok();
    let venv = venv.display();
    desk.repl(&["env"]).ok().has(&format!("interpreter: {venv}/bin/python3")).has(&format!("{venv} (virtual)"));
}

#[test]
fn export_has_the_agents_work_and_the_log_has_the_persons_too() {
    let desk = Desk::new();
    desk.repl(&["export"]).err().has("no code");
    desk.repl(&["python", "-d"]).ok();
    desk.agent("ada").ok("repl_send", input("python", "print('```')"));
    desk.start_typing("mine = 1");
    desk.press("Enter");
    desk.agent("bo").err("repl_send", input("ipython", "1 / 0"));

    let status = desk.repl(&["status"]).ok();
    let log = std::path::Path::new(status.lines().find_map(|line| line.strip_prefix("log: ")).unwrap());
    std::fs::read_to_string(log).unwrap().has("mine = 1");
    assert_eq!(log.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    desk.repl(&["stop"]).ok();
    let record = desk.repl(&["export"]).ok();
    record.has("## ada in python, ").has("````python\nprint('```')\n````\n\nOutput:\n\n````text\n```\n````");
    record.has("## bo in python, ").has("Error:").has("ZeroDivisionError");
    desk.repl(&["export", "python", "-o", "record.md"]).ok();
    assert_eq!(desk.project.read("record.md"), record);
    desk.repl(&["export", "-o", "record.md"]).err().has("exists");
    desk.repl(&["export", "ruby"]).err();
}

#[test]
#[cfg(target_os = "linux")]
fn what_the_released_version_recorded_is_exported_and_continued() {
    let (project, state) = crate::released::upgraded();
    let (desk, folder) = (Desk::of(project), state.join("terminal/python"));
    let read = |file| std::fs::read_to_string(folder.join(file)).unwrap();
    let record = read("session.json").replace("/tmp/released/tmux", desk.socket.to_str().unwrap());
    std::fs::write(folder.join("session.json"), record).unwrap();
    // Git keeps no permissions.
    for private in [&state.join("terminal"), &folder] {
        std::fs::set_permissions(private, PermissionsExt::from_mode(0o700)).unwrap();
    }
    let before = read("pane.log");

    desk.repl(&["python", "-d"]).ok().has("Started python");
    desk.agent("bo").ok("repl_send", input("python", "print(7 * 8)"));
    read("pane.log").strip_prefix(&before).unwrap().has("56");
    desk.repl(&["export"]).ok().has("## ada in python, ").has("print(6 * 7)").has("42").has("## bo in python, ");
}

#[test]
fn stop_ends_even_children_that_ignore_it_and_only_the_session_named() {
    let desk = Desk::new();
    desk.repl(&["stop"]).err().has("no terminal REPL is running");
    desk.repl(&["python", "-d"]).ok();
    desk.repl(&["ruby", "-d"]).ok();
    let spawn = "import subprocess; subprocess.Popen(['sleep', '600'], start_new_session=True).pid";
    let child = desk.agent("ada").ok("repl_send", input("python", spawn));
    let is_alive = || std::fs::read(format!("/proc/{child}/cmdline")).is_ok_and(|line| !line.is_empty());
    assert!(is_alive());

    desk.repl(&["stop"]).err().has("name one of python, ruby");
    desk.repl(&["stop", "python"]).ok().has("its processes are gone");
    assert!(!is_alive());
    desk.repl(&[]).ok().has("ruby: ready").lacks("python");
}

#[test]
fn with_no_terminal_attach_prints_the_command() {
    let desk = Desk::new();
    desk.repl(&["python"]).ok().has("Started python").has("attach-session");
    desk.repl(&["attach"]).ok().has(&format!("tmux -S {} attach-session", desk.socket.display()));
}

#[test]
fn attach_attaches_or_switches() {
    let desk = Desk::new();
    desk.repl(&["python", "-d"]).ok();
    // A pane of a second private server is the person's terminal.
    let outer = Desk::new();
    let clients = || desk.tmux(&["list-clients", "-F", "#{session_name}"]).ok();
    let (home, root) = (format!("HOME={}", desk.project.home.display()), desk.project.root.to_str().unwrap());
    outer.tmux(&["new-session", "-d", "env", "-u", "TMUX", &home, PILLION, "repl", "attach", "--cwd", root]).ok();
    wait_until("the terminal attaches", || clients().starts_with("python-shop"));
    outer.see(">>>");

    let client = desk.tmux(&["list-clients", "-F", "#{client_name}"]).ok();
    desk.tmux(&["new-session", "-d", "-s", "work", "sh"]).ok();
    desk.tmux(&["switch-client", "-c", client.trim(), "-t", "work"]).ok();
    assert_eq!(clients(), "work\n");
    desk.tmux(&["send-keys", "-t", "work", &format!("'{PILLION}' repl attach"), "Enter"]).ok();
    wait_until("the client switches", || clients().starts_with("python-shop"));
    assert_eq!(clients().lines().count(), 1);
}
