//! How each dialect is started, and where it differs from the others.

use crate::harness::*;
use std::env::var;
use std::net::TcpListener;
use std::process::Command;

pub struct Column {
    /// What `get_session_info` calls it, or how that starts.
    pub name: &'static str,
    pub extension: &'static str,
    pub core: &'static str,
    /// Code that does not end by itself, and what is said of it when time is up.
    pub waits: (&'static str, &'static str),
    pub is_javascript: bool,
    pub has_frames: bool,
    pub runs_tests: bool,
    start: fn(&mut Rig),
    /// Starts anew what evaluates: the process, or the runtime of a build.
    pub restart: fn(&mut Rig),
}

pub const JVM: Column = Column {
    name: "clj",
    extension: "clj",
    core: "clojure.core",
    waits: ("(Thread/sleep 600000)", "The code has stopped"),
    is_javascript: false,
    has_frames: true,
    runs_tests: true,
    start: |rig| rig.start_nrepl(Runtime::Jvm(&[])),
    restart: |rig| (rig.column.start)(rig),
};

pub const NBB: Column = Column {
    name: "nbb",
    extension: "cljs",
    waits: ("(js/Promise. (fn [_ _]))", "nbb cannot interrupt code"),
    is_javascript: true,
    start: |rig| rig.start_nrepl(Runtime::Nbb),
    ..JVM
};

pub const BASILISP: Column = Column {
    name: "basilisp",
    extension: "cljc",
    core: "basilisp.core",
    waits: ("(.sleep (python/__import__ \"time\") 600)", "basilisp cannot interrupt code"),
    has_frames: false,
    runs_tests: false,
    start: |rig| rig.start_nrepl(Runtime::Basilisp),
    ..JVM
};

/// Its older servers cannot interrupt code, and its newer ones can.
pub const BABASHKA: Column = Column { name: "bb", waits: ("(Thread/sleep 600000)", ""), start: start_babashka, ..JVM };

pub const SHADOW: Column = Column {
    name: "cljs:app",
    core: "cljs.core",
    waits: ("(js/Promise. (fn [_ _]))", "may still be running"),
    start: start_shadow,
    restart: |rig| rig.replace_runtime(),
    ..NBB
};

pub const PIGGIEBACK: Column = Column { name: "cljs:", start: start_piggieback, restart: restart_piggieback, ..SHADOW };

/// A project with a REPL of one dialect. The fields drop in this order.
pub struct Rig {
    pub column: &'static Column,
    /// The person's own ClojureScript session, where that is what makes the build.
    pub person: Option<Person>,
    pub runtimes: Vec<Process>,
    server: Option<Process>,
    pub port: u16,
    /// The `repl` that calls need beside a JVM of the project's own.
    pub repl: Option<String>,
    pub project: Project,
}

impl Rig {
    pub fn start(column: &'static Column) -> Self {
        let project = Project::new();
        std::fs::create_dir_all(project.path("test")).unwrap();
        let mut rig = Self { column, person: None, runtimes: Vec::new(), server: None, port: 0, repl: None, project };
        (column.start)(&mut rig);
        rig
    }

    /// `pillion mcp` in `project`, where this REPL's port is babashka's usual one.
    pub fn agent_in(&self, project: &Project) -> Client {
        let port = if self.column.name == "bb" { self.port } else { 0 };
        Client::connect(
            project.command(PILLION).args(["mcp", "--mode", "dev"]).env("PILLION_BB_PORT", port.to_string()),
        )
    }

    pub fn agent(&self) -> Client {
        self.agent_in(&self.project)
    }

    /// Writes a namespace in this dialect, and gives its path.
    pub fn write(&self, ns: &str, requires: &str, body: &str) -> String {
        let folder = if ns.ends_with("-test") { "test" } else { "src" };
        let path = format!("{folder}/{}.{}", ns.replace('.', "/").replace('-', "_"), self.column.extension);
        let requires = if requires.is_empty() { String::new() } else { format!(" (:require {requires})") };
        self.project.write(&path, format!("(ns {ns}{requires})\n{body}\n"));
        path
    }

    /// The input of `eval`, with time to spare on a busy machine.
    pub fn code(&self, code: &str) -> Value {
        json!({"code": code, "repl": self.repl, "timeout_ms": 100_000})
    }

    #[track_caller]
    pub fn value(&self, agent: &mut Client, code: &str) -> String {
        let text = agent.ok("eval", self.code(code));
        text.lines().rev().find_map(|line| line.strip_prefix("=> ")).expect(&text).to_owned()
    }

    fn start_nrepl(&mut self, runtime: Runtime) {
        self.server = None;
        let Nrepl { process, port } = self.project.nrepl_in(".", runtime);
        (self.server, self.port) = (Some(process), port);
    }

    /// `java`, with the project and `classpath` on its classpath.
    fn java(&self, classpath: &str) -> Command {
        let mut java = quick_java(&self.project);
        // The compiler keeps there what it has made of its own libraries.
        java.arg(format!("-Duser.home={}", test_tools().join("clojurescript/home").display()));
        java.args(["-cp", &format!("src:test:target:{classpath}"), "clojure.main", "-m"]);
        java
    }

    /// Waits until Pillion lists as many runtimes as there are.
    fn await_runtimes(&mut self) {
        let mut agent = self.agent();
        wait_until("the runtimes are listed", || {
            assert!(self.runtimes.iter_mut().all(|it| it.child.try_wait().unwrap().is_none()), "a runtime exited");
            let info = agent.ok("get_session_info", json!({}));
            let is_none =
                info.contains("has no runtime") || info.contains("did not tell") || !info.contains("repl: cljs");
            self.runtimes.len() == if is_none { 0 } else { info.matches('#').count().max(1) }
        });
    }

    /// Opens one more page, or starts the script once more.
    pub fn add_runtime(&mut self) {
        let mut command = self.project.command(if in_browser() { "chromium" } else { "node" });
        if in_browser() {
            let profile = self.project.home.join(format!("chromium-{}", free_port()));
            command.args(BROWSER.split(' ')).arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
            command.arg(format!("--user-data-dir={}", profile.display())).arg(self.project.read("page-url"));
            command
                .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
                .stderr(std::process::Stdio::null());
        } else {
            command.arg("out/main.js");
        }
        self.runtimes.push(Process::spawn(&mut command));
        self.await_runtimes();
    }

    pub fn close_runtimes(&mut self) {
        self.runtimes.clear();
        self.await_runtimes();
    }

    pub fn replace_runtime(&mut self) {
        self.close_runtimes();
        self.add_runtime();
    }
}

/// `java`, set to spend little on starting.
pub fn quick_java(project: &Project) -> Command {
    let mut java = project.command(Nrepl::java());
    java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms400m", "-Xmn300m"]);
    java.args(["-Dclojure.spec.skip-macros=true", "-Dfile.encoding=UTF-8"]);
    java
}

const BROWSER: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --remote-debugging-port=0";

/// Only with the real shadow-cljs or figwheel-main.
fn in_browser() -> bool {
    var("PILLION_TEST_BROWSER").is_ok()
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// The classpath in `variable`, or else that of the stand-in.
fn classpath(variable: &str, stand_in: &str) -> String {
    var(variable).unwrap_or_else(|_| {
        let (stand_in, tools) = (repository().join("tests/samples/stand-ins").join(stand_in), test_tools());
        format!(
            "{}:{}:{}:{}/clojurescript/*",
            stand_in.display(),
            Nrepl::clojure(),
            Nrepl::classpath(),
            tools.display()
        )
    })
}

fn start_babashka(rig: &mut Rig) {
    rig.server = None;
    rig.project.write("bb.edn", "{:paths [\"src\"]\n :tasks {greet {:doc \"Says hello\" :task (println \"hello\")}}}");
    if rig.port == 0 {
        rig.port = free_port();
    }
    let mut bb = var("PILLION_TEST_BB").map(|program| rig.project.command(program)).unwrap_or_else(|_| {
        let mut java = rig.java(&classpath("PILLION_TEST_BB", "babashka"));
        java.arg("babashka.main");
        java
    });
    let server = rig.server.insert(Process::spawn(bb.args(["nrepl-server", &format!("127.0.0.1:{}", rig.port)])));
    server.line_with("Started nREPL server");
}

fn write_app(rig: &Rig) {
    let main = "(defn main [] (js/setInterval (fn []) 1000))";
    rig.write("app.main", "[app.words :as words]", &format!("(def greeting (words/greet))\n{main}"));
    rig.write("app.words", "", "(defn greet [] \"hello\")");
}

fn start_shadow(rig: &mut Rig) {
    write_app(rig);
    let (http, pages) = (free_port(), free_port());
    let build = match in_browser() {
        true => ":target :browser :output-dir \"out\" :asset-path \"out\" :modules {:main {:entries [app.main]}}",
        false => ":target :node-script :output-to \"out/main.js\" :main app.main/main",
    };
    let config = format!(
        "{{:source-paths [\"src\" \"test\"] :socket-repl false :http {{:host \"127.0.0.1\" :port {http}}}
          :dev-http {{{pages} {{:root \".\" :host \"127.0.0.1\"}}}} :builds {{:app {{{build}}}}}}}"
    );
    rig.project.write("shadow-cljs.edn", config).write("package.json", "{}").write(".gitignore", "out\n.shadow-cljs\n");
    rig.project.write("index.html", "<body><script src=\"out/main.js\"></script></body>");
    rig.project.write("page-url", format!("http://127.0.0.1:{pages}/index.html"));
    let mut java = rig.java(&classpath("PILLION_TEST_SHADOW", "shadow"));
    let server = rig.server.insert(Process::spawn(java.args(["shadow.cljs.devtools.cli", "watch", "app"])));
    wait_until("the build is written", || {
        assert!(server.child.try_wait().unwrap().is_none(), "shadow-cljs exited");
        ["out/main.js", ".shadow-cljs/nrepl.port"]
            .iter()
            .all(|file| rig.project.path(file).metadata().is_ok_and(|it| it.len() > 0))
    });
    rig.port = rig.project.read(".shadow-cljs/nrepl.port").parse().unwrap();
    // The script is written before the files that it loads.
    let mut agent = rig.agent();
    wait_until("the watch has compiled", || {
        let info = agent.ok("get_session_info", json!({}));
        info.contains("has no runtime") && !info.contains("is compiling")
    });
    rig.add_runtime();
}

/// With the real figwheel-main on its classpath, the person starts that, in a browser.
fn is_figwheel() -> bool {
    var("PILLION_TEST_PIGGIEBACK").is_ok_and(|classpath| classpath.contains("figwheel-main"))
}

fn start_piggieback(rig: &mut Rig) {
    write_app(rig);
    rig.project.write("deps.edn", "{:paths [\"src\" \"test\"]}").write(".gitignore", "out\ntarget\n");
    std::fs::create_dir_all(rig.project.path("target")).unwrap();
    let mut java = rig.java(&classpath("PILLION_TEST_PIGGIEBACK", "piggieback"));
    java.env("NODE_OPTIONS", format!("--require={:?}", repository().join("tests/node/repl-on-loopback.cjs")));
    java.args(["nrepl.cmdline", "-b", "127.0.0.1", "--middleware", "[cider.piggieback/wrap-cljs-repl]"]);
    let started = rig.server.insert(Process::spawn(&mut java)).line_with("nREPL server started");
    rig.port = started.rsplit(':').next().unwrap().parse().unwrap();
    wait_until("the nREPL writes its port file", || rig.project.path(".nrepl-port").exists());
    rig.repl = Some(if is_figwheel() { "cljs:dev" } else { "cljs:node" }.to_owned());
    let mut person = Person::at(rig.port);
    if is_figwheel() {
        let port = free_port();
        rig.project.write("page-url", format!("http://127.0.0.1:{port}/"));
        person.value(&format!(
            "(require 'figwheel.main.api)
             (figwheel.main.api/start {{:id \"dev\" :options {{:main 'app.main}}
                                        :config {{:mode :serve :watch-dirs [\"src\"] :open-url false :rebel-readline false
                                                  :connect-url \"http://127.0.0.1:{port}/figwheel-connect\"
                                                  :ring-server-options {{:host \"127.0.0.1\" :port {port}}}}}}})"
        ));
        rig.add_runtime();
        person.value("(figwheel.main.api/cljs-repl \"dev\")");
    } else {
        enter_node(&mut person);
    }
    rig.person = Some(person);
}

/// Each time with a new output folder, since ClojureScript's Node.js REPL hangs on the one that it left.
fn enter_node(person: &mut Person) {
    let port = free_port();
    person.value(&format!(
        "(require 'cljs.repl.node)
         (cider.piggieback/cljs-repl (cljs.repl.node/repl-env :host \"127.0.0.1\" :port {port}) :output-dir \"out/{port}\" :aot-cache true)"
    ));
}

fn restart_piggieback(rig: &mut Rig) {
    if is_figwheel() {
        return rig.replace_runtime();
    }
    let person = rig.person.as_mut().unwrap();
    person.value(":cljs/quit");
    enter_node(person);
}
