//! Finding REPLs, and choosing among several.

use super::*;
use std::io::Write;
use std::net::TcpListener;

/// A listener of this test's own, which answers any connection with `reply` and keeps it open.
fn impostor(reply: &'static [u8]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let _open = Vec::from_iter(listener.incoming().flatten().inspect(|mut socket| _ = socket.write_all(reply)));
    });
    port.to_string()
}

#[test]
fn with_no_repl_the_error_says_where_it_looked_and_what_to_run() {
    let project = Project::new();
    project.write("project.clj", "(defproject shop \"1\")");
    let mut agent = project.mcp(&["--mode", "dev"]);
    agent.err("eval", code("1")).has(".nrepl-port, .shadow-cljs/nrepl.port").has("lein repl :headless");
    for (port, cause) in [
        ("soon".to_owned(), "does not hold a port number"),
        (impostor(b"HTTP/1.1 400 Bad Request\r\n\r\n"), "not nREPL"),
        (impostor(b"d3:out99999999999999:"), "not nREPL"),
        (impostor(b""), "does not answer"),
    ] {
        project.write(".nrepl-port", port);
        agent.err("eval", code("1")).has("No REPL is running").has(cause);
    }
}

#[test]
fn flags_and_untidy_port_files_reach_the_repl() {
    let (project, elsewhere) = (Project::new(), Project::new());
    let nrepl = elsewhere.nrepl();
    let port = nrepl.port.to_string();
    project.write("run/port", format!("\u{feff} {port} \r\n"));
    for flags in [&["--port-file", "run/port"][..], &["--port", &port], &["--host", "127.0.0.1", "--port", &port]] {
        assert_eq!(project.mcp(&[&["--mode", "dev"], flags].concat()).value("(+ 1 2)"), "3");
    }
    project.write(".nrepl-port", &port).write("target/repl-port", &port);
    assert_eq!(project.mcp(&[]).ok("get_session_info", json!({})).matches("repl: ").count(), 1);
}

#[test]
fn several_repls_are_chosen_by_name_project_and_extension() {
    let project = Project::new();
    project.write("api/src/api/core.clj", "(ns api.core) (def side :api)");
    project.write("jobs/src/jobs/core.clj", "(ns jobs.core) (def side :jobs)");
    project.write("web/src/web/core.cljs", "(ns web.core) (def side :web)");
    let (_api, mut agent) = (project.nrepl_in("api", Runtime::Jvm(&[])), project.mcp(&["--mode", "dev"]));
    let side = |ns: &str| json!({"code": "side", "ns": ns, "timeout_ms": 50_000});
    assert_eq!(agent.value("(+ 1 2)"), "3");
    agent.err("eval", side("web.core")).has("needs a REPL that loads .cljs files");

    let _others = [project.nrepl_in("jobs", Runtime::Jvm(&[])), project.nrepl_in("web", Runtime::Nbb)];
    for name in ["jobs", "web", "api"] {
        agent.ok("eval", side(&format!("{name}.core"))).has(&format!("=> :{name}"));
    }
    agent.ok("get_session_info", json!({})).has("repl: api/clj").has("repl: jobs/clj").has("repl: web/nbb");
    agent.err("eval", code("1")).has("several REPLs").has("`jobs/clj`");
    agent.ok("eval", json!({"code": "(find-ns 'api.core)", "repl": "jobs/clj"})).has("=> nil");
    agent.err("eval", json!({"code": "1", "repl": "db"})).has("no REPL `db`");
    agent.err("eval", json!({"code": "1", "repl": "api/clj", "ns": "web.core"})).has(".cljs files");
}
