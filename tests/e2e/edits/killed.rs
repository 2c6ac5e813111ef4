//! A signal in the midst of a batch. strace delivers it at a chosen system call, so each test knows where it landed.

use super::*;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

const UNTOUCHED: [&str; 4] = ["old", "old", "absent", "old"];
const HALF_DONE: [&str; 4] = ["new", "new", "absent", "old"];
const DONE: [&str; 4] = ["new"; 4];
/// In the order in which they are saved. The third is created.
const FILES: [&str; 4] = ["src/a.clj", "src/b.clj", "src/c/c.clj", "src/d.clj"];
const KILL_HALFWAY: &str = "renameat2:signal=KILL:when=3";

fn project() -> Project {
    let project = Project::new();
    project.write(FILES[0], "old\n").write(FILES[1], "old\n").write(FILES[3], "old\n");
    project
}

fn the_batch() -> Value {
    batch(FILES.map(|path| match path {
        "src/c/c.clj" => edit(path, "create", "", "new"),
        _ => edit(path, "replace", "old", "new"),
    }))
}

fn texts(project: &Project) -> [String; 4] {
    FILES.map(|path| fs::read_to_string(project.path(path)).map_or("absent".into(), |text| text.trim().into()))
}

fn spares(project: &Project) -> usize {
    let all = ignore::WalkBuilder::new(project.path("src")).standard_filters(false).build();
    all.filter(|entry| entry.as_ref().unwrap().file_name().to_string_lossy().starts_with(".pillion-")).count()
}

/// `pillion` as our own child, with each of strace's `injections`.
fn traced(project: &Project, injections: &[&str]) -> Command {
    let mut command = project.command("strace");
    command.args(["-D", "-f", "-e", "trace=%file,fsync,ftruncate", "-o"]).arg(project.home.join("calls"));
    command.args(injections.iter().map(|injection| format!("--inject={injection}"))).arg(PILLION);
    command
}

fn calling(project: &Project, injections: &[&str]) -> Command {
    let mut command = traced(project, injections);
    command.args(["call", "--standalone", "--mode", "edit", "edit_forms", &the_batch().to_string()]);
    command
}

/// Kills the batch, which must leave the files so, and spares beside them.
#[track_caller]
fn kill(project: &Project, injections: &[&str], left: [&str; 4]) {
    let killed = finish(&mut calling(project, injections), "");
    assert_eq!(killed.code, -1, "{}{}", killed.stdout, killed.stderr);
    assert_eq!(texts(project), left);
    assert!(spares(project) > 0);
}

fn half_done() -> Project {
    let project = project();
    kill(&project, &[KILL_HALFWAY], HALF_DONE);
    project
}

/// What a one-off call says as it starts.
fn next_start(project: &Project) -> String {
    let call = project.run(&["call", "--standalone", "list_namespaces"]);
    assert_eq!(call.code, 0, "{}", call.stderr);
    call.stderr
}

#[track_caller]
fn assert_settled(project: &Project, expected: [&str; 4]) {
    assert_eq!(texts(project), expected);
    assert_eq!(spares(project), 0);
    next_start(project).lacks("killed");
}

#[track_caller]
fn is_completed_after(injections: &[&str], left: [&str; 4]) {
    let project = project();
    kill(&project, injections, left);
    next_start(&project).has("killed while it saved 4 files (src/a.clj, ").has("That batch is now complete.");
    assert_settled(&project, DONE);
}

#[test]
fn a_kill_while_the_spares_are_written_is_undone() {
    let project = project();
    kill(&project, &["fsync:signal=KILL:when=3"], UNTOUCHED);
    next_start(&project).has("That batch is now undone");
    assert_settled(&project, UNTOUCHED);
    assert!(!project.path("src/c").exists());
}

#[test]
fn a_kill_before_the_first_swap_is_completed() {
    is_completed_after(&["renameat2:signal=KILL:when=1"], UNTOUCHED);
}

#[test]
fn a_kill_after_the_first_swap_is_completed() {
    is_completed_after(&["renameat2:signal=KILL:when=2"], ["new", "old", "absent", "old"]);
}

#[test]
fn a_kill_before_the_last_swap_is_completed() {
    is_completed_after(&["renameat2:signal=KILL:when=4"], ["new", "new", "new", "old"]);
}

#[test]
fn a_kill_while_the_spares_are_cleared_is_completed() {
    is_completed_after(&["?unlink,unlinkat:signal=KILL:when=2"], DONE);
}

#[test]
fn a_kill_inside_a_swap_of_several_steps_is_completed() {
    for (step, left) in [(1, UNTOUCHED), (2, ["new", "old", "absent", "old"])] {
        let kill = format!("?rename,?renameat:signal=KILL:when={step}");
        is_completed_after(&["renameat2:error=EINVAL", &kill], left);
    }
}

#[test]
fn a_kill_during_the_recovery_is_completed() {
    let project = half_done();
    kill(&project, &["renameat2:signal=KILL:when=2"], ["new", "new", "new", "old"]);
    next_start(&project).has("That batch is now complete.");
    assert_settled(&project, DONE);
}

#[test]
fn a_hard_link_outlasts_a_kill() {
    let project = project();
    fs::hard_link(project.path(FILES[0]), project.path("link")).unwrap();
    kill(&project, &["ftruncate:signal=KILL:when=1"], DONE);
    next_start(&project).lacks("hard links");
    assert_settled(&project, DONE);
    assert_eq!((project.read("link"), project.path(FILES[0]).metadata().unwrap().nlink()), ("new\n".into(), 2));
}

#[test]
fn serve_completes_a_batch_and_the_journal_says_so() {
    let project = half_done();
    let _server = project.serve(&[]);
    assert_settled(&project, DONE);
    project.run(&["log"]).ok().has("pillion edit_forms").has("That batch is now complete.");
}

#[test]
fn mcp_completes_a_batch_and_tells_the_agent_once() {
    let project = half_done();
    let mut agent = editor(&project);
    assert_settled(&project, DONE);
    agent.err("edit_forms", the_batch()).has("Nothing was changed.").has("That batch is now complete.");
    agent.err("edit_forms", the_batch()).lacks("killed");
}

#[test]
fn a_running_server_completes_a_batch_before_its_own() {
    let project = project();
    let mut agent = editor(&project);
    kill(&project, &[KILL_HALFWAY], HALF_DONE);
    let answer = agent.ok("edit_forms", batch([edit(FILES[3], "replace", "new", "newer")]));
    answer.has("Wrote 1 file.").has("That batch is now complete.");
    assert_settled(&project, ["new", "new", "new", "newer"]);
}

#[test]
fn a_change_to_a_file_that_was_reached_stays_and_the_batch_is_completed() {
    let project = half_done();
    project.write(FILES[0], "theirs");
    next_start(&project).has("That batch is now complete.");
    assert_settled(&project, ["theirs", "new", "new", "new"]);
}

#[test]
fn a_change_to_a_file_that_was_not_reached_stays_and_the_batch_is_undone() {
    let project = half_done();
    project.write(FILES[3], "theirs");
    next_start(&project).has("That batch is now undone: src/d.clj was changed");
    assert_settled(&project, ["old", "old", "absent", "theirs"]);
}

#[test]
fn a_batch_that_the_person_has_begun_to_revert_is_undone() {
    let project = half_done();
    project.write(FILES[0], "old\n");
    next_start(&project).has("That batch is now undone");
    assert_settled(&project, UNTOUCHED);
}

#[test]
fn changes_on_both_sides_stay_and_the_earlier_text_is_named() {
    let project = half_done();
    project.write(FILES[0], "theirs").write(FILES[3], "theirs");
    let words = next_start(&project);
    words.has("undone only in part").has("src/a.clj could not be put back");
    assert_eq!(texts(&project), ["theirs", "old", "absent", "theirs"]);
    assert_eq!(project.read(words.split_once("Its earlier text is in ").unwrap().1.trim()), "old\n");
}

#[test]
fn another_workspace_leaves_the_batch_alone() {
    let project = half_done();
    project.run(&["call", "--standalone", "--cwd", project.home.to_str().unwrap(), "list_namespaces"]).ok();
    assert_eq!(texts(&project), HALF_DONE);
}

#[test]
fn a_batch_that_still_runs_is_left_to_its_process() {
    let project = project();
    let mut suspended = Process::spawn(&mut calling(&project, &["renameat2:signal=STOP:when=2"]));
    wait_until("the batch is half done", || texts(&project) == HALF_DONE);
    next_start(&project).lacks("killed");
    assert_eq!(texts(&project), HALF_DONE);
    let id = rustix::process::Pid::from_child(&suspended.child);
    rustix::process::kill_process(id, rustix::process::Signal::CONT).unwrap();
    assert!(suspended.wait().success());
    assert_settled(&project, DONE);
}

/// Has a server get SIGTERM at its first `call`, and then stall at `stall` for longer than it waits for a call to end.
fn terminated_at(call: &str, stall: &str) -> Project {
    let project = project();
    let (signal, delay) = (format!("{call}:signal=TERM:when=1"), format!("{stall}:delay_enter=4s:when=2"));
    let mut server = Process::spawn(traced(&project, &[&signal, &delay]).args(["serve", "--mode", "edit"]));
    server.line_with("Pillion is serving");
    let mut agent = project.relay();
    agent.start("edit_forms", the_batch());
    assert!(server.wait().success());

    let calls = project.read(project.home.join("calls"));
    let (before, after) = calls.split_once("--- SIGTERM").unwrap();
    before.has(".pillion-a.clj.");
    after.has(".pillion-b.clj.").has("(DELAYED)");
    project
}

#[test]
fn a_signal_to_end_among_the_swaps_lets_the_batch_finish() {
    assert_settled(&terminated_at("renameat2", "utimensat"), DONE);
}

#[test]
fn a_signal_to_end_while_the_spares_are_written_splits_nothing() {
    let project = terminated_at("fsync", "?chown,fchownat");
    assert_settled(&project, if project.read(FILES[0]) == "old\n" { UNTOUCHED } else { DONE });
}
