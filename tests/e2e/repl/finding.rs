//! Finding REPLs, telling this project's from another's, and choosing among several.

use super::*;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

fn agent_of(project: &Project) -> Client {
    project.mcp(&["--mode", "dev"])
}

#[test]
fn with_no_repl_the_error_says_where_it_looked_and_what_to_run() {
    let project = Project::new();
    project.write("project.clj", "(defproject shop \"1\")");
    agent_of(&project).err("eval", code("1")).has(".nrepl-port, .shadow-cljs/nrepl.port").has("lein repl :headless");
}

/// The error of an `eval` in a project with this port file.
fn error_with_port_file(text: &str) -> String {
    agent_of(Project::new().write(".nrepl-port", text)).err("eval", code("1")).has("No REPL is running").to_owned()
}

/// The port of a listener of this test's own, which answers any connection with `reply` and keeps it open.
fn impostor(reply: &'static [u8]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let _open = Vec::from_iter(listener.incoming().flatten().inspect(|mut socket| _ = socket.write_all(reply)));
    });
    port.to_string()
}

#[test]
fn a_port_file_without_a_number_is_named() {
    error_with_port_file("soon").has("does not hold a port number");
}

#[test]
fn a_web_server_is_no_repl() {
    error_with_port_file(&impostor(b"HTTP/1.1 400 Bad Request\r\n\r\n")).has("not nREPL");
}

#[test]
fn a_listener_that_announces_an_endless_string_is_no_repl() {
    error_with_port_file(&impostor(b"d3:out99999999999999:")).has("not nREPL");
}

#[test]
fn a_silent_listener_is_no_repl() {
    error_with_port_file(&impostor(b"")).has("does not answer");
}

/// A clone of the shop with its JVM, and that one's port.
fn running_shop() -> (Lent<(Nrepl, Project)>, String) {
    static SHOP: Shared<(Nrepl, Project)> = Shared::new();
    let shop = SHOP.lend(|| {
        let project = Project::sample("shop");
        project.write(".git/HEAD", "ref: refs/heads/main\n");
        (project.nrepl(), project)
    });
    let port = shop.0.port.to_string();
    shop.1.write(".nrepl-port", &port);
    (shop, port)
}

#[test]
fn an_untidy_port_file_is_read() {
    let (shop, port) = running_shop();
    shop.1.write("run/port", format!("\u{feff} {port} \r\n"));
    assert_eq!(shop.1.mcp(&["--mode", "dev", "--port-file", "run/port"]).value("(+ 1 2)"), "3");
}

#[test]
fn two_port_files_of_one_repl_give_one() {
    let (shop, port) = running_shop();
    let info = shop.1.write("target/repl-port", &port).mcp(&[]).ok("get_session_info", json!({}));
    assert_eq!(info.matches("repl: ").count(), 1);
}

#[test]
fn a_port_that_the_person_gives_stands() {
    let ((shop, port), project) = (running_shop(), Project::named("other"));
    let mut agent = project.mcp(&["--mode", "dev", "--host", "127.0.0.1", "--port", &port]);
    assert_eq!(agent.value("(+ 1 2)"), "3");
    agent.ok("get_session_info", json!({})).has(&format!("runs in {}", shop.1.root.display()));
}

#[test]
fn the_person_may_name_the_port_file_of_another_project() {
    let ((shop, _), project) = (running_shop(), Project::named("other"));
    let file = shop.1.path(".nrepl-port");
    assert_eq!(project.mcp(&["--mode", "dev", "--port-file", file.to_str().unwrap()]).value("(+ 1 2)"), "3");
}

/// Asserts that `agent` runs nothing in the REPL of `theirs`, and that the answer names both projects.
#[track_caller]
pub(super) fn is_refused(agent: &mut Client, ours: &std::path::Path, theirs: &std::path::Path) {
    let both = format!("runs in {}, and is not the one of this project, {}.", theirs.display(), ours.display());
    agent.err("eval", code(r#"(spit "x" 1)"#)).has(&both).has("--port");
    assert!(!theirs.join("x").exists());
}

#[test]
fn a_second_clone_does_not_get_the_repl_of_the_first() {
    let ((shop, port), clone) = (running_shop(), Project::sample("shop"));
    is_refused(&mut agent_of(clone.write(".nrepl-port", port)), &clone.root, &shop.1.root);
}

#[test]
fn a_named_port_file_can_be_stale_too() {
    let ((shop, port), project) = (running_shop(), Project::named("other"));
    let mut agent = project.write("run/port", port).mcp(&["--mode", "dev", "--port-file", "run/port"]);
    is_refused(&mut agent, &project.root, &shop.1.root);
}

#[test]
fn session_info_and_doctor_name_both_projects() {
    let ((shop, port), project) = (running_shop(), Project::named("other"));
    let said = format!("runs in {}, and is not the one of this project", shop.1.root.display());
    project.write(".nrepl-port", port).mcp(&[]).ok("get_session_info", json!({})).has(&said).lacks("repl: ");
    project.run(&["doctor"]).err().has(&said);
}

/// Makes `folder` look as `git worktree add` leaves it.
pub(super) fn make_worktree(project: &Project, folder: &str) {
    project.write(".git/worktrees/branch/commondir", "../..\n").write(".git/HEAD", "ref: refs/heads/main\n");
    project.write(format!("{folder}/.git"), format!("gitdir: {}\n", project.path(".git/worktrees/branch").display()));
    project.write(format!("{folder}/deps.edn"), "{}");
}

#[test]
fn a_worktree_does_not_get_the_repl_of_the_checkout_around_it() {
    let (shop, port) = running_shop();
    make_worktree(&shop.1, "trees/branch");
    shop.1.write("trees/branch/.nrepl-port", port);
    let mut agent = shop.1.mcp(&["--mode", "dev", "--cwd", "trees/branch"]);
    is_refused(&mut agent, &shop.1.path("trees/branch"), &shop.1.root);
}

#[cfg(unix)]
#[test]
fn a_workspace_that_is_opened_through_a_symlink_has_its_repl() {
    let ((shop, _), outside) = (running_shop(), Project::new());
    std::os::unix::fs::symlink(&shop.1.root, outside.path("link")).unwrap();
    assert_eq!(outside.mcp(&["--mode", "dev", "--cwd", "link"]).value("(+ 1 2)"), "3");
}

#[test]
fn a_checkout_does_not_get_the_repl_of_a_worktree_inside_it() {
    let project = Project::sample("shop");
    make_worktree(&project, "branch");
    let nrepl = project.nrepl_in("branch", Runtime::Jvm(&[]));
    project.write(".nrepl-port", nrepl.port.to_string());
    is_refused(&mut agent_of(&project), &project.root, &project.path("branch"));
}

/// Whether the REPL at `port` has a namespace of Pillion's.
fn has_runtime(port: u16) -> bool {
    let code = "(str \"found \" (some? (find-ns 'pillion.runtime)))";
    let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
    socket.write_all(format!("d4:code{}:{code}2:id1:12:op4:evale", code.len()).as_bytes()).unwrap();
    // To the end of the reply: nbb dies of a connection that is closed with some unread.
    let (mut reply, mut buffer) = (String::new(), [0; 4096]);
    while !reply.contains("4:done") {
        let length = socket.read(&mut buffer).unwrap();
        assert_ne!(length, 0, "{reply}");
        reply += &String::from_utf8_lossy(&buffer[..length]);
    }
    reply.has("found ").contains("found true")
}

fn only_its_own_project_gets_it(runtime: Runtime) {
    let (theirs, ours) = (Project::named("café"), Project::new());
    let nrepl = theirs.nrepl_in(".", runtime);
    is_refused(&mut agent_of(ours.write(".nrepl-port", nrepl.port.to_string())), &ours.root, &theirs.root);
    assert!(!has_runtime(nrepl.port));
    agent_of(&theirs).ok("get_session_info", json!({})).has("repl: ").lacks("runs in").lacks("could not say");
    assert!(has_runtime(nrepl.port));
}

#[test]
fn a_stale_port_file_gets_nothing_into_another_projects_jvm() {
    only_its_own_project_gets_it(Runtime::Jvm(&[]));
}

#[test]
fn a_stale_port_file_gets_nothing_into_another_projects_nbb() {
    only_its_own_project_gets_it(Runtime::Nbb);
}

#[test]
fn a_stale_port_file_gets_nothing_into_another_projects_basilisp() {
    only_its_own_project_gets_it(Runtime::Basilisp);
}

#[test]
fn a_port_that_is_reused_while_the_server_runs_is_checked_again() {
    let (ours, theirs) = (Project::new(), Project::named("other"));
    let (mut first, mut agent) = (ours.nrepl(), agent_of(&ours));
    assert_eq!(agent.value("(+ 1 2)"), "3");
    first.process.kill();
    let _second = start_jvm(theirs.command(Nrepl::java()), "src", first.port);
    is_refused(&mut agent, &ours.root, &theirs.root);
}

#[test]
fn a_port_that_is_reused_behind_an_open_connection_is_checked_again() {
    let (ours, theirs) = (Project::new(), Project::named("other"));
    let (_first, mut agent) = (ours.nrepl(), agent_of(&ours));
    let port = agent.value("(def server (nrepl.server/start-server :bind \"127.0.0.1\")) (:port server)");
    let mut second_agent = ours.write("run/port", &port).mcp(&["--mode", "dev", "--port-file", "run/port"]);
    second_agent.value("(.close (:server-socket server))");
    let _second = start_jvm(theirs.command(Nrepl::java()), "src", port.parse().unwrap());
    agent_of(&theirs).value("1");
    second_agent.err("eval", json!({"code": r#"(spit "x" 1)"#, "who": "new"})).has("another REPL");
    is_refused(&mut second_agent, &ours.root, &theirs.root);
}

/// A repository whose one JVM runs in `app`, with `app/inner` and `lib` on its classpath. Every port file names it.
fn monorepo() -> Lent<(Nrepl, Project)> {
    static MONOREPO: Shared<(Nrepl, Project)> = Shared::new();
    MONOREPO.lend(|| {
        let (project, folders) = (Project::new(), [".", "app", "app/inner", "app/idle", "lib"]);
        folders.iter().for_each(|folder| _ = project.write(format!("{folder}/deps.edn"), "{}"));
        let mut java = project.command(Nrepl::java());
        java.current_dir(project.path("app"));
        project.write("lib/src/lib.clj", "(ns lib)").write("app/inner/src/inner.clj", "(ns inner)");
        let nrepl = start_jvm(java, "src:inner/src:../lib/src", 0);
        folders.iter().for_each(|folder| _ = project.write(format!("{folder}/.nrepl-port"), nrepl.port.to_string()));
        (nrepl, project)
    })
}

#[test]
fn a_repl_that_several_port_files_name_is_the_one_of_the_folder_that_it_runs_in() {
    let info = monorepo().1.mcp(&[]).ok("get_session_info", json!({}));
    assert_eq!(info.has("repl: app/clj").matches("repl: ").count(), 1);
}

#[test]
fn a_repl_that_was_started_in_a_sub_folder_is_the_projects() {
    assert_eq!(monorepo().1.mcp(&["--mode", "dev", "--port-file", ".nrepl-port"]).value("(+ 1 2)"), "3");
}

#[test]
fn a_repl_that_was_started_in_a_parent_folder_is_the_projects() {
    assert_eq!(monorepo().1.mcp(&["--mode", "dev", "--cwd", "app/inner"]).value("(+ 1 2)"), "3");
}

#[test]
fn a_parents_repl_without_the_project_on_its_classpath_is_refused() {
    let (_, project) = &*monorepo();
    is_refused(
        &mut project.mcp(&["--mode", "dev", "--cwd", "app/idle"]),
        &project.path("app/idle"),
        &project.path("app"),
    );
}

#[test]
fn a_library_does_not_get_the_repl_of_a_project_that_uses_it() {
    let (_, project) = &*monorepo();
    is_refused(&mut project.mcp(&["--mode", "dev", "--cwd", "lib"]), &project.path("lib"), &project.path("app"));
}

/// Two JVMs and an nbb, each in a sub-project, with the agent.
fn three_repls() -> Lent<(Client, [Nrepl; 3], Project)> {
    static THREE: Shared<(Client, [Nrepl; 3], Project)> = Shared::new();
    THREE.lend(|| {
        let project = Project::new();
        project.write("api/src/api/core.clj", "(ns api.core) (def side :api)");
        project.write("jobs/src/jobs/core.clj", "(ns jobs.core) (def side :jobs)");
        project.write("web/src/web/core.cljs", "(ns web.core) (def side :web)");
        let runtimes = [("api", Runtime::Jvm(&[])), ("jobs", Runtime::Jvm(&[])), ("web", Runtime::Nbb)];
        let repls = runtimes.map(|(folder, runtime)| project.nrepl_in(folder, runtime));
        (agent_of(&project), repls, project)
    })
}

fn side(ns: &str) -> Value {
    json!({"code": "side", "ns": ns, "timeout_ms": 50_000})
}

#[test]
fn several_repls_are_named_by_their_projects() {
    three_repls().0.ok("get_session_info", json!({})).has("repl: api/clj").has("repl: jobs/clj").has("repl: web/nbb");
}

#[test]
fn several_repls_are_chosen_by_the_file_of_the_namespace() {
    let (agent, ..) = &mut *three_repls();
    for name in ["jobs", "web", "api"] {
        agent.ok("eval", side(&format!("{name}.core"))).has(&format!("=> :{name}"));
    }
}

#[test]
fn several_repls_are_chosen_by_name() {
    let place = json!({"code": "(System/getProperty \"user.dir\")", "repl": "jobs/clj"});
    three_repls().0.ok("eval", place).has("jobs\"");
}

#[test]
fn several_repls_are_listed_when_nothing_decides() {
    three_repls().0.err("eval", code("1")).has("several REPLs").has("`jobs/clj`");
}

#[test]
fn several_repls_are_listed_for_an_unknown_name() {
    three_repls().0.err("eval", json!({"code": "1", "repl": "db"})).has("no REPL `db`").has("`web/nbb`");
}

#[test]
fn several_repls_never_give_a_cljs_file_to_a_jvm() {
    let named = json!({"code": "1", "repl": "api/clj", "ns": "web.core"});
    three_repls().0.err("eval", named).has("needs a REPL that loads .cljs files");
}

#[test]
fn the_repl_of_a_sub_project_is_found_when_its_file_first_needs_it() {
    let project = Project::new();
    project.write("web/src/web/core.cljs", "(ns web.core) (def side :web)");
    let (_api, mut agent) = (project.nrepl_in("api", Runtime::Jvm(&[])), agent_of(&project));
    agent.err("eval", side("web.core")).has("needs a REPL that loads .cljs files");
    let _web = project.nrepl_in("web", Runtime::Nbb);
    agent.ok("eval", side("web.core")).has("=> :web");
}

#[test]
fn a_refused_port_file_is_named_beside_a_live_repl() {
    let ((shop, port), project) = (running_shop(), Project::new());
    let _nbb = project.write("api/.nrepl-port", port).nrepl_in("web", Runtime::Nbb);
    let said = format!("runs in {}, and is not the one of this project", shop.1.root.display());
    project.mcp(&[]).ok("get_session_info", json!({})).has("repl: web/nbb").has("api/.nrepl-port").has(&said);
    project.run(&["doctor"]).stdout.has(&said);
}
