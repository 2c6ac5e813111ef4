//! Real nREPL servers, started in a project on loopback.

use super::{Process, Project, repository, test_tools, wait_until};
use std::fs;

#[derive(Clone, Copy)]
pub enum Runtime<'a> {
    /// With these further jars from /usr/share/java, named without `.jar`.
    Jvm(&'a [&'a str]),
    Nbb,
    Basilisp,
}

pub struct Nrepl {
    pub process: Process,
    pub port: u16,
}

impl Nrepl {
    /// The newest Java, or the program in `PILLION_TEST_JAVA`.
    pub fn java() -> String {
        std::env::var("PILLION_TEST_JAVA").unwrap_or(test_tools().join("conda/jdk/bin/java").display().to_string())
    }

    /// The classpath of the newest Clojure, or the one in `PILLION_TEST_CLOJURE`.
    pub fn clojure() -> String {
        let jars = ["clojure", "spec.alpha", "core.specs.alpha"].map(|jar| format!("clojure/{jar}.jar"));
        let jars = jars.map(|jar| test_tools().join(jar).display().to_string());
        std::env::var("PILLION_TEST_CLOJURE").unwrap_or(jars.join(":"))
    }

    /// Debian's nREPL 1.0.0, the only one in a package, compiled ahead. `PILLION_TEST_NREPL` is the classpath of another.
    pub fn classpath() -> String {
        std::env::var("PILLION_TEST_NREPL").unwrap_or(test_tools().join("nrepl/classes.jar").display().to_string())
    }

    /// The arguments of `java` for an nREPL with src, test and resources on its classpath.
    pub fn jvm_arguments(jars: &[&str]) -> Vec<String> {
        let nrepl = Self::classpath();
        let jars = String::from_iter(jars.iter().map(|jar| format!(":/usr/share/java/{jar}.jar")));
        let classpath = format!("src:test:resources:{}:{nrepl}{jars}", Self::clojure());
        let quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xmx768m -Dfile.encoding=UTF-8";
        // Where Debian keeps the native half of SQLite's driver. Only its own JDKs look there.
        let native = format!("-Djava.library.path=/usr/lib/{}-linux-gnu/jni", std::env::consts::ARCH);
        let line = format!("{quick_start} {native} -cp {classpath} clojure.main -m nrepl.cmdline -b 127.0.0.1");
        line.split(' ').map(String::from).collect()
    }
}

impl Project {
    pub fn nrepl(&self) -> Nrepl {
        self.nrepl_in(".", Runtime::Jvm(&[]))
    }

    /// Starts `runtime` in a sub-folder and waits for its port file.
    pub fn nrepl_in(&self, folder: &str, runtime: Runtime) -> Nrepl {
        let words = |line: &str| line.split(' ').map(String::from).collect();
        let (program, arguments) = match runtime {
            Runtime::Jvm(jars) => (Nrepl::java().into(), Nrepl::jvm_arguments(jars)),
            Runtime::Nbb => (
                repository().join("tests/node/node_modules/.bin/nbb"),
                words("-cp src:test nrepl-server :host 127.0.0.1"),
            ),
            Runtime::Basilisp => {
                (test_tools().join("venv/basilisp/bin/basilisp"), words("nrepl-server --host 127.0.0.1 -p src -p test"))
            }
        };
        let folder = self.path(folder);
        for source in ["src", "test"] {
            fs::create_dir_all(folder.join(source)).unwrap();
        }
        let port_file = folder.join(".nrepl-port");
        let read_port = || fs::read_to_string(&port_file).ok().and_then(|text| text.trim().parse::<u16>().ok());
        let _ = fs::remove_file(&port_file);
        let mut process = Process::spawn(self.command(program).args(arguments).current_dir(&folder));
        wait_until("the nREPL writes its port file", || {
            assert!(process.child.try_wait().unwrap().is_none(), "the nREPL exited");
            read_port().is_some()
        });
        Nrepl { process, port: read_port().unwrap() }
    }
}
