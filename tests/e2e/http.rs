//! `pillion serve --http`: the official clients and conformance suite, who gets in, and the limits.

use crate::harness::*;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const TOKEN: &str = "a-token-of-the-persons-own";
const BEARER: &str = "Authorization: Bearer a-token-of-the-persons-own";
const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}"#;
const PING: &str = r#"{"jsonrpc":"2.0","id":2,"method":"ping"}"#;

struct Site {
    server: Process,
    url: String,
    token_place: String,
}

impl Site {
    fn start(project: &Project, token: Option<&str>, flags: &[&str]) -> Self {
        let mut command = project.command(PILLION);
        command.args(["serve", "--http"]).args(flags).env_remove("PILLION_HTTP_TOKEN");
        let mut server = Process::spawn(command.envs(token.map(|token| ("PILLION_HTTP_TOKEN", token))));
        let line = server.line_with("MCP over HTTP is at ");
        let (url, place) = line["MCP over HTTP is at ".len()..].split_once(" and its bearer token is in ").unwrap();
        Self { server, url: url.to_owned(), token_place: place.to_owned() }
    }

    fn address(&self) -> &str {
        self.url.strip_circumfix("http://", "/mcp").unwrap()
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(self.address()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// A header that is given replaces the usual one of its name.
    fn request(&self, start: &str, headers: &[&str], body: &str) -> String {
        let usual = format!(
            "Host: {}\nAccept: application/json, text/event-stream\nContent-Type: application/json\nContent-Length: {}\nConnection: close",
            self.address(),
            body.len()
        );
        let is_given = |line: &str| headers.iter().any(|header| header.split(':').next() == line.split(':').next());
        let lines = Vec::from_iter(usual.lines().filter(|line| !is_given(line)).chain(headers.iter().copied()));
        format!("{start} HTTP/1.1\r\n{}\r\n\r\n{body}", lines.join("\r\n"))
    }

    fn send(&self, start: &str, headers: &[&str], body: &str) -> String {
        let (mut stream, mut response) = (self.connect(), String::new());
        stream.write_all(self.request(start, headers, body).as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    fn greet(&self, headers: &[&str]) -> String {
        self.send("POST /mcp", headers, INITIALIZE)
    }

    #[track_caller]
    fn node(&self, project: &Project, script: &str, args: &[&str]) -> String {
        let mut command = project.command("node");
        command.arg(repository().join("tests/node").join(script)).arg(&self.url).args(args);
        finish(command.env("PILLION_HTTP_TOKEN", TOKEN), "").ok()
    }
}

/// A site in `dev` mode, at a JVM that the tests below share.
fn with_a_repl() -> (Lent<(Nrepl, Project)>, Project, Site) {
    static JVM: Shared<(Nrepl, Project)> = Shared::new();
    let jvm = JVM.lend(|| {
        let project = Project::new();
        (project.nrepl(), project)
    });
    let (project, port) = (Project::new(), jvm.0.port.to_string());
    let site = Site::start(&project, Some(TOKEN), &["--mode", "dev", "--toolsets", "custom", "--port", &port]);
    (jvm, project, site)
}

#[test]
fn with_a_repl_the_official_clients_evaluate_in_both_eras() {
    let (_jvm, project, site) = with_a_repl();
    site.node(&project, "http-clients.mjs", &[]).has("sdk passed").has("legacy passed").has("modern passed");
    project.run(&["log"]).ok().has("modern").lacks(TOKEN);
}

#[test]
fn with_a_repl_our_own_client_and_the_conformance_suite_use_its_tools() {
    let (_jvm, project, site) = with_a_repl();
    // Its session lasts from one command to the next.
    let call = |tool: &str, input: Value| {
        let header = "Authorization: Bearer ${KEY}";
        let args = ["call", tool, &input.to_string(), "--url", &site.url, "--header", header];
        finish(project.command(PILLION).args(args).env("KEY", TOKEN), "").ok()
    };
    let fixtures = r#"
        (defn test_simple_text {:pillion/tool true} [_] "This is a simple text response for testing.")
        (defn test_error_handling {:pillion/tool true} [_] (throw (ex-info "This tool intentionally returns an error" {})))
        (defn a_region {:pillion/tool {:input-schema {:properties {:region {:type "string" :x-mcp-header "Region"}}}}} [m] (:region m))"#;
    call("eval", json!({"code": fixtures}));
    call("eval", json!({"code": "*1"})).has("#'user/a_region");
    call("a_region", json!({"region": "Åland"})).has("Åland");
    let scenarios = ["tools-call-simple-text", "tools-call-error", "http-custom-header-server-validation"];
    site.node(&project, "conformance.mjs", &scenarios);
}

#[test]
fn with_a_repl_a_call_that_a_stop_cuts_off_has_an_unknown_outcome() {
    let (jvm, project, site) = with_a_repl();
    // A model that reads only "failed" would send the call again.
    let input = json!({"code": "(spit \"begun\" 1) (Thread/sleep 60000)", "timeout_ms": 60000}).to_string();
    let args = ["call", "eval", &input, "--url", &site.url, "-H", BEARER];
    std::thread::scope(|scope| {
        let cut_off = scope.spawn(|| project.run(&args));
        wait_until("the call has begun", || jvm.1.path("begun").exists());
        project.run(&["stop"]).ok();
        cut_off.join().unwrap().err().has("the outcome is unknown");
    });
    project.run(&["log"]).ok().has("Thread/sleep");
}

#[test]
fn the_official_conformance_suite_passes() {
    let project = Project::new();
    let scenarios = "server-stateless caching server-initialize ping server-session-lifecycle tools-list resources-list \
        dns-rebinding-protection server-sse-multiple-streams sep-2164-resource-not-found http-header-validation";
    Site::start(&project, Some(TOKEN), &[]).node(&project, "conformance.mjs", &Vec::from_iter(scenarios.split(' ')));
}

/// A site that allows one further origin and one further host.
fn allowing() -> (Project, Site) {
    let project = Project::new();
    let flags = ["--allow-origin", "https://App.example.com:443/", "--allow-host", "host.docker.internal"];
    let site = Site::start(&project, Some(&format!("{TOKEN}\r\n")), &flags);
    (project, site)
}

#[test]
fn it_listens_on_loopback_and_asks_for_the_token() {
    let (_project, site) = allowing();
    assert!(site.url.starts_with("http://127.0.0.1:") && site.token_place == "PILLION_HTTP_TOKEN");

    site.greet(&[]).has("HTTP/1.1 401").has("www-authenticate: Bearer").has("Authorization: Bearer TOKEN");
}

#[test]
fn a_wrong_token_is_refused() {
    let (_project, site) = allowing();
    for wrong in [
        &BEARER[..BEARER.len() - 1],
        &format!("{BEARER}x"),
        "Authorization: Bearer ",
        &BEARER.replace("Bearer", "Basic"),
    ] {
        site.greet(&[wrong]).has("HTTP/1.1 401").lacks("serverInfo");
    }
}

#[test]
fn a_token_in_the_url_is_refused() {
    let (_project, site) = allowing();
    site.send(&format!("POST /mcp?access_token={TOKEN}"), &[], INITIALIZE).has("HTTP/1.1 401");
}

#[test]
fn every_method_needs_the_token() {
    let (_project, site) = allowing();
    for method in ["GET", "DELETE", "OPTIONS"] {
        site.send(&format!("{method} /mcp"), &[], "").has("HTTP/1.1 401");
    }
}

#[test]
fn another_origin_is_refused() {
    let (_project, site) = allowing();
    for origin in [
        "https://example.com",
        "null",
        "http://localhost:3000",
        "https://app.example.com:8443",
        "http://app.example.com",
        "",
    ] {
        site.greet(&[BEARER, &format!("Origin: {origin}")])
            .has("HTTP/1.1 403")
            .has("--allow-origin")
            .lacks("access-control");
    }
}

#[test]
fn another_host_is_refused_and_makes_no_agent() {
    let (project, site) = allowing();
    for host in ["example.com", "localhost.example.com", "example.com@localhost", "192.0.2.1", ""] {
        let (host, origin) = (format!("Host: {host}"), format!("Origin: http://{host}"));
        site.greet(&[BEARER, &host, &origin]).has("HTTP/1.1 403").has("--allow-host");
    }
    project.run(&["status"]).ok().lacks("raw");
}

#[test]
fn loopback_and_allowed_hosts_get_in() {
    let (project, site) = allowing();
    for header in [
        "Host: LOCALHOST:9",
        "Host: [::1]:9",
        "Host: host.docker.internal:9",
        &format!("Origin: http://{}", site.address()),
    ] {
        site.greet(&[BEARER, header]).has("HTTP/1.1 200").has("serverInfo");
    }
    project.run(&["status"]).ok().has("raw");
}

#[test]
fn an_allowed_origin_gets_cors_headers_and_still_needs_the_token() {
    let (_project, site) = allowing();
    let page = "Origin: https://app.example.com";
    site.send("OPTIONS /mcp", &[page, "Access-Control-Request-Headers: authorization"], "")
        .has("HTTP/1.1 204")
        .has("access-control-allow-headers: authorization");
    site.greet(&[page]).has("HTTP/1.1 401");
    site.greet(&[page, BEARER]).has("access-control-allow-origin: https://app.example.com").has("serverInfo");
}

#[test]
fn the_mode_holds_as_on_any_other_route() {
    let (project, site) = allowing();
    project.run(&["call", "eval", r#"{"code": "1"}"#, "--url", &site.url, "-H", BEARER]).err().has("`inspect` mode");
}

#[test]
fn our_own_client_names_a_missing_token() {
    let (project, site) = allowing();
    project.run(&["tools", "--url", &site.url]).err().has("HTTP 401: the token is missing or wrong");
}

#[test]
fn a_generated_token_is_private_and_lasts_one_run() {
    let project = Project::new();
    let mut old = String::new();
    for _ in 0..2 {
        let mut site = Site::start(&project, None, &[]);
        let file = Path::new(&site.token_place);
        assert!(file.starts_with(&project.home));
        #[cfg(unix)]
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        site.greet(&[&format!("Authorization: Bearer {old}")]).has("HTTP/1.1 401");
        old = std::fs::read_to_string(file).unwrap();
        site.greet(&[&format!("authorization: bearer {old}")]).has("serverInfo");
        project.run(&["status"]).ok().has(&site.url).lacks(&old);
        project.run(&["stop"]).ok();
        site.server.wait();
        assert!(!file.exists());
    }
}

#[test]
fn beyond_loopback_any_address_may_be_the_host_but_names_origins_and_the_token_are_still_checked() {
    let project = Project::new();
    // With a generated token, since for this moment other machines can connect.
    let mut site = Site::start(&project, None, &["0.0.0.0:0", "--allow-remote"]);
    site.url = site.url.has("//0.0.0.0:").replace("0.0.0.0", "127.0.0.1");
    let bearer = format!("Authorization: Bearer {}", std::fs::read_to_string(&site.token_place).unwrap());
    let host = "Host: 192.0.2.1:7800";
    site.greet(&[&bearer, host]).has("serverInfo");
    site.greet(&[host]).has("HTTP/1.1 401");
    site.greet(&[&bearer, host, "Origin: http://192.0.2.2"]).has("HTTP/1.1 403");
    site.greet(&[&bearer, "Host: example.com"]).has("HTTP/1.1 403");
}

#[test]
fn unsafe_settings_are_refused_at_the_start() {
    let project = Project::new();
    project.run(&["serve", "--http", "0.0.0.0:0"]).err().has("--allow-remote");
    project.run(&["serve", "--http", "example"]).err().has("PORT or IP:PORT");
    project.run(&["serve", "--http", "--allow-origin", "*"]).err().has("one whole origin");
    project.run(&["serve", "--http", "--allow-host", "box:80"]).err().has("no scheme or port");
    project.run(&["serve", "--allow-remote"]).err().has("--http");
}

#[test]
fn a_weak_token_is_refused_at_the_start() {
    let project = Project::new();
    for weak in ["", "hunter2"] {
        let run = finish(project.command(PILLION).args(["serve", "--http"]).env("PILLION_HTTP_TOKEN", weak), "");
        run.err().has("at least 16").lacks("hunter2");
    }
}

#[test]
fn a_port_that_is_taken_is_named() {
    let project = Project::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    project.run(&["serve", "--http", &port]).err().has(&format!("cannot listen on 127.0.0.1:{port}"));
}

#[test]
fn a_body_that_is_too_large_malformed_or_misdirected_is_refused() {
    let project = Project::new();
    let site = Site::start(&project, Some(TOKEN), &[]);
    site.send("POST /mcp", &[BEARER, "Content-Length: 17000000"], "").has("HTTP/1.1 413").has("16 MiB");
    site.send("POST /mcp", &[BEARER], "{").has("HTTP/1.1 400").has("-32700");
    site.send("POST /", &[BEARER], "").has("HTTP/1.1 404").has("/mcp");
}

#[test]
fn silent_strangers_are_dropped_oldest_first_and_keep_nobody_out() {
    let (_project, site) = allowing();
    let mut strangers = Vec::from_iter((0..140).map(|_| site.connect()));
    site.greet(&[BEARER]).has("serverInfo");
    assert_eq!(strangers[0].read(&mut [0]).unwrap(), 0);
}

#[test]
fn the_least_recently_used_session_is_forgotten() {
    let (_project, site) = allowing();
    let session = || site.greet(&[BEARER]).lines().find(|line| line.starts_with("mcp-session-id")).unwrap().to_owned();
    let (used, forgotten) = (session(), session());
    for _ in 0..256 {
        session();
        site.send("POST /mcp", &[BEARER, &used], PING).has(r#""result":{}"#);
    }
    site.send("POST /mcp", &[BEARER, &forgotten], PING).has("HTTP/1.1 404");
}

#[test]
fn connections_are_bounded() {
    let (_project, site) = allowing();
    let hold = |_| {
        let mut stream = site.connect();
        stream.write_all(site.request("PUT /mcp", &[BEARER, "Connection: keep-alive"], "").as_bytes()).unwrap();
        BufReader::new(&stream).lines().next().unwrap().unwrap().has("405");
        stream
    };
    let mut held = Vec::from_iter((0..256).map(hold));
    site.greet(&[BEARER]).has("HTTP/1.1 503").has("256 connections");
    held.pop();
    wait_until("a place is free", || site.greet(&[BEARER]).contains("serverInfo"));
}
