//! The command that starts a project's REPL by its own build tool, with its test paths, on loopback.

use crate::workspace::project::{Holds, Project, Tool};
use crate::workspace::terminal::Terminal;
use anyhow::{Context, Result, bail};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

pub const NREPL_VERSION: &str = "1.8.0";
/// Not `nrepl.cmdline`, which would replace the port file of the person's own REPL, and delete it on exit.
const SERVE: &str = r#"(require 'nrepl.server) (println "nREPL server started on port" (:port (nrepl.server/start-server :bind "127.0.0.1"))) @(promise)"#;

pub struct Starter {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// The command in short, for messages.
    pub title: String,
    pub writes_port_file: bool,
    /// What the REPL lacks.
    pub caveat: Option<String>,
}

impl Starter {
    /// By the first of the project's tools that is installed.
    pub fn of(project: &Project, terminal: &Terminal) -> Result<Self> {
        let mut tools = Vec::from_iter(project.tools.iter().copied().filter(|&tool| project.is_built_by(tool)));
        if tools.is_empty() {
            tools = vec![Tool::Cli, Tool::Babashka];
        }
        let by = |tool: &Tool| Self::by(*tool, project, terminal);
        by(&tools[0]).or_else(|first| tools[1..].iter().find_map(|tool| by(tool).ok()).ok_or(first))
    }

    fn by(tool: Tool, project: &Project, terminal: &Terminal) -> Result<Self> {
        let serving = |name: &str, program: PathBuf, arguments: &[&str]| {
            Ok(Self { writes_port_file: true, ..Self::new(program, arguments, &format!("{name} nrepl-server")) })
        };
        match tool {
            Tool::Cli | Tool::Polylith => clojure(project, terminal),
            // Its classpath always has the test paths, and its base profile has nREPL.
            Tool::Leiningen => {
                let arguments = ["with-profile", "+test", "trampoline", "run", "-m", "clojure.main", "-e", SERVE];
                Ok(Self::new(terminal.find("lein")?, &arguments, "lein with-profile +test run"))
            }
            Tool::Babashka => {
                // Older versions would announce the port 0 as it was given.
                let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.to_string();
                let paths = format!("{{:paths {}}}", vector(&paths(project, tool)));
                serving("bb", terminal.find("bb")?, &["-Sdeps", &paths, "nrepl-server", &address])
            }
            Tool::Nbb => {
                let program = terminal.find("./node_modules/.bin/nbb").or_else(|_| terminal.find("nbb"))?;
                serving(
                    "nbb",
                    program,
                    &["-cp", &classpath(paths(project, tool))?, "nrepl-server", ":host", "127.0.0.1"],
                )
            }
            Tool::Basilisp => {
                let arguments = ["nrepl-server", "--host", "127.0.0.1", "-p", "src", "-p", "test"];
                serving("basilisp", terminal.find("basilisp")?, &arguments)
            }
            Tool::Shadow => bail!(
                "a shadow-cljs REPL needs a build, and a page or process to run in, which Pillion cannot choose. Ask \
                 the person to run `npx shadow-cljs watch BUILD`"
            ),
            Tool::Boot => bail!("Pillion does not run Boot. Ask the person to run `boot repl -s wait`"),
        }
    }

    fn new(program: PathBuf, arguments: &[&str], title: &str) -> Self {
        let arguments = arguments.iter().map(|&word| word.to_owned()).collect();
        Self { program, arguments, title: title.to_owned(), writes_port_file: false, caveat: None }
    }
}

/// Whether the project at `folder` is of a kind that a REPL is started for.
pub fn suits(folder: &Path) -> bool {
    !matches!(Tool::in_folder(folder).next(), Some(Tool::Shadow | Tool::Boot))
}

fn clojure(project: &Project, terminal: &Terminal) -> Result<Starter> {
    let (program, jar) = (terminal.find("clojure")?, installed_nrepl());
    if is_debians(&program) {
        let jar = jar.context(
            "this `clojure` is Debian's, which downloads nothing. Install libnrepl-clojure, or the Clojure CLI",
        )?;
        let classpath = classpath([paths(project, Tool::Cli), vec![jar]].concat())?;
        let has_libraries = project.libraries.iter().any(|it| it.is_main && it.item.written != "org.clojure/clojure");
        let caveat = "has none of the project's libraries, as this `clojure` is Debian's and not the Clojure CLI";
        let starter = Starter::new(program, &["-cp", &classpath, "-e", SERVE], "clojure");
        return Ok(Starter { caveat: has_libraries.then(|| caveat.to_owned()), ..starter });
    }
    let nrepl = match jar {
        _ if project.libraries.iter().any(|it| it.is_main && it.item.written == "nrepl/nrepl") => String::new(),
        Some(jar) => format!("nrepl/nrepl {{:local/root {}}}", super::literal(&jar.into())),
        None => format!("nrepl/nrepl {{:mvn/version \"{NREPL_VERSION}\"}}"),
    };
    // The last alias's :main-opts win, so a test runner's do not run.
    let tests = vector(&usual_tests(project));
    let ours = format!(
        "{{:aliases {{:pillion {{:extra-deps {{{nrepl}}} :extra-paths {tests} :main-opts [\"-e\" \"nil\"]}}}}}}"
    );
    let aliases = project.test_aliases.concat();
    let arguments = ["-Sdeps", &ours, &format!("-M{aliases}:pillion"), "-e", SERVE];
    Ok(Starter::new(program, &arguments, &format!("clojure -M{aliases}")))
}

/// Debian's package of that name is a script around one jar, which reads no deps.edn.
fn is_debians(program: &Path) -> bool {
    let is_small = program.metadata().is_ok_and(|file| file.len() < 8192);
    is_small && std::fs::read_to_string(program).is_ok_and(|script| script.contains("/usr/share/java/clojure"))
}

/// The newest that Maven has downloaded, else the system's. With either, a start needs no network.
fn installed_nrepl() -> Option<String> {
    let downloads = std::env::home_dir().and_then(|home| home.join(".m2/repository/nrepl/nrepl").read_dir().ok());
    let release = |folder: std::fs::DirEntry| {
        let version = folder.file_name().into_string().ok()?;
        let numbers: Vec<u32> = version.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let jar = folder.path().join(format!("nrepl-{version}.jar"));
        (numbers[0] >= 1 && jar.is_file()).then_some((numbers, jar))
    };
    let newest = downloads.into_iter().flatten().flatten().filter_map(release).max().map(|(_, jar)| jar);
    let jar = newest.or(Some("/usr/share/java/nrepl.jar".into())).filter(|jar| jar.is_file())?;
    jar.into_os_string().into_string().ok()
}

/// The main and test paths, from the project's folder.
fn paths(project: &Project, tool: Tool) -> Vec<String> {
    let declared = project.paths.iter().filter(|it| it.tool == tool && (it.is_main || it.item.holds == Holds::Tests));
    let mut paths = Vec::from_iter(declared.map(|it| it.item.written.clone()));
    if paths.is_empty() {
        paths.push("src".to_owned());
    }
    [paths, usual_tests(project)].concat()
}

/// The folder `test`, if there is one that no build file mentions.
fn usual_tests(project: &Project) -> Vec<String> {
    let folder = project.folder.join("test");
    let is_left_out = folder.is_dir() && project.paths.iter().all(|it| !it.item.folder.starts_with(&folder));
    Vec::from_iter(is_left_out.then(|| "test".to_owned()))
}

fn vector(paths: &[String]) -> String {
    super::literal(&paths.into())
}

fn classpath(paths: Vec<String>) -> Result<String> {
    Ok(std::env::join_paths(paths)?.to_string_lossy().into_owned())
}
