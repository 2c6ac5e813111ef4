//! `--launch`: the person's own command starts the REPL.

use super::*;
use rustix::process::{Pid, test_kill_process};
use std::os::unix::fs::PermissionsExt;

pub fn is_running(pid: &str) -> bool {
    let zombie = std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_ok() && !zombie
}

/// Also what goes past `System/out`, as from a logger that took hold of it at the start.
fn the_app_s_log_is_kept(agent: &mut Client, project: &Project) {
    let logging = r#"(.println System/out (str "seen" " twice"))
        (.write (java.io.FileOutputStream. java.io.FileDescriptor/out) (.getBytes (str "12:00 ERROR " "db is down\n")))
        (while (not (.exists (java.io.File. "go"))) (Thread/sleep 10))"#;
    let call = agent.start("eval", code(logging));
    wait_until("it is logged", || agent.ok("output_log", json!({})).contains("ERROR db is down"));
    project.write(".aside/go", "");
    agent.answer(call).text.has("note: the app logged 1 error during this call (see output_log): 12:00 ERROR db");
    let log = agent.ok("output_log", json!({"since": 0}));
    assert_eq!(log.has("nREPL server started").matches("seen twice").count(), 1, "{log}");
}

#[test]
fn the_repl_starts_comes_back_and_ends_with_the_server() {
    let project = Project::new();
    // It runs elsewhere, so that only its output tells the port; and as a grandchild.
    let java = format!("mkdir -p .aside; cd .aside; {} {}; true", Nrepl::java(), Nrepl::jvm_arguments(&[]).join(" "));
    let pid = "(.pid (java.lang.ProcessHandle/current))";
    let mut agent = project.mcp(&["--mode", "dev", "--launch", &java]);
    let first = agent.value(pid);
    agent.receive(|message| {
        message["params"]["message"].as_str().is_some_and(|text| text.starts_with("Starting the REPL"))
    });
    the_app_s_log_is_kept(&mut agent, &project);
    agent.err("eval", code("(System/exit 0)")).has("lost the REPL");
    let second = agent.value(pid);
    assert!(first != second && is_running(&second));
    agent.process.close_stdin();
    assert!(agent.process.wait().success());
    wait_until("the REPL ends", || !is_running(&second));
}

#[test]
fn a_killed_server_leaves_nothing_running() {
    let project = Project::new();
    let mut agent = project.mcp(&["--launch", "sleep 600 & echo $! > pid.new; mv pid.new pid; wait"]);
    wait_until("the command starts", || project.path("pid").exists());
    agent.ok("get_session_info", json!({})).has("is starting");
    agent.process.kill();
    wait_until("its child ends", || !is_running(project.read("pid").trim()));
}

#[test]
fn a_failed_command_shows_its_last_output() {
    let project = Project::new();
    let mut agent = project.mcp(&["--mode", "dev", "--launch", "echo 'Unknown alias :dev' >&2; exit 3"]);
    agent.err("eval", code("1")).has("exit status: 3").has("last output:\nUnknown alias :dev");
}

#[test]
fn the_command_has_the_java_that_an_rc_file_sets_up_but_what_pillion_was_given_comes_first() {
    // As people's are: guarded, talkative, and with a question.
    let rc = r#"case $- in *i*) ;; *) return ;; esac
echo "nREPL server started on port 1234 "; read -r answer; set -o noclobber
export PATH="$HOME/sdk:$HOME/given:$PATH" JAVA_HOME="$HOME/it's here" JAVA_CMD=default JDK_JAVA_OPTIONS=-Xss2m
"#;
    for (shell, file) in [("/bin/bash", ".bashrc"), ("/bin/zsh", ".zshrc")] {
        let project = Project::new();
        project.write(project.home.join(file), rc);
        for (program, says) in [("sdk/java", "sdk"), ("given/lein", "given"), ("direnv/lein", "direnv")] {
            project.write(project.home.join(program), format!("#!/bin/sh\necho {says}\n"));
            std::fs::set_permissions(project.home.join(program), std::fs::Permissions::from_mode(0o755)).unwrap();
        }
        let line = r#"echo "$(java) $(lein) $JAVA_CMD ${JAVA_HOME##*/} $JDK_JAVA_OPTIONS"; exit 3"#;
        let mut command = project.command(PILLION);
        command.args(["mcp", "--mode", "dev", "--launch", line]).env("SHELL", shell).env("JAVA_CMD", "chosen");
        command.env("PATH", format!("{0}/direnv:{0}/given:/usr/bin:/bin", project.home.display()));
        let answer =
            Client::connect(command.env_remove("JAVA_HOME").env_remove("JDK_JAVA_OPTIONS")).err("eval", code("1"));
        answer.has("output:\nsdk direnv chosen it's here -Djdk.attach.allowAttachSelf=TRUE -Xss2m");
    }
}
