//! The runtimes, each one entry of data.

use crate::{Error, script};

/// Stands for the submission's folder in drivers and typed lines.
pub(crate) const FOLDER: &str = "@DIR@";

/// How to start one kind of REPL and hand it code.
#[derive(Debug)]
pub struct Runtime {
    pub name: &'static str,
    /// Runtimes that name the same session share it, and agree on all but their commands.
    pub session: &'static str,
    /// Shell commands. The first whose program is installed runs.
    pub(crate) commands: &'static [&'static str],
    /// Names and texts of files that are put in the folder `$PILLION_SETUP` before the start.
    pub(crate) setup: &'static [(&'static str, &'static str)],
    /// Environment variables, as arguments to the shell's `export`.
    pub(crate) exports: &'static str,
    /// Matches the top-level prompt, and no continuation or debugger prompt.
    pub(crate) prompt: &'static str,
    /// Typed at the prompt to run the driver.
    pub(crate) load: &'static str,
    pub(crate) paste: Paste,
    /// Saved as `run`, unless the setup has it. Prints the file `begin`, runs `code`, then prints `done` or `failed`.
    pub(crate) driver: &'static str,
    /// Turns what a person would type into what the driver can run.
    pub(crate) script: fn(&str) -> Result<String, Error>,
    /// Added to the end of that script.
    pub(crate) trailer: &'static str,
    /// Typed to print the closing marker when the prompt is back without it, where a driver cannot catch everything.
    pub(crate) close: Option<&'static str>,
    pub(crate) interrupt: Interrupt,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Paste {
    /// The safe way: Python's line editor takes an Enter just after a bracketed paste for a part of it.
    Plain,
    /// For a line editor that searches for completions, or closes brackets, at each key.
    Bracketed,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Interrupt {
    CtrlC,
    /// SIGURG to the pane's processes, which ignore it unless the setup file gave them a handler.
    Urgent,
}

/// What an entry leaves out.
const PLAIN: Runtime = Runtime {
    name: "",
    session: "",
    commands: &[],
    setup: &[],
    exports: "",
    paste: Paste::Plain,
    prompt: "",
    load: "",
    driver: "",
    script: script::verbatim,
    trailer: "",
    close: None,
    interrupt: Interrupt::CtrlC,
};

const PYTHON: Runtime = Runtime {
    name: "python",
    session: "python",
    commands: &["python3", "python"],
    prompt: r">>> |^(\[\w+\] )?In \[\d+\]: ",
    setup: &[("startup.py", include_str!("drivers/startup.py")), ("submit.py", include_str!("drivers/submit.py"))],
    exports: r#"PILLION_PYTHONSTARTUP="${PILLION_PYTHONSTARTUP-$PYTHONSTARTUP}" PYTHONSTARTUP="$PILLION_SETUP/startup.py""#,
    load: r#"_pillion("@DIR@")"#,
    ..PLAIN
};

const OCTAVE: Runtime = Runtime {
    name: "octave",
    session: "octave",
    commands: &["octave --no-gui --quiet", "octave-cli --quiet"],
    prompt: r"octave:\d+> |^>> ",
    // Its line editor pauses half a second at each `)`, so those are escapes. In a `source`, `return` skips the marker.
    load: r#"eval "eval(fileread('@DIR@/run'\x29\x29""#,
    driver: include_str!("drivers/matlab.m"),
    close: Some("fprintf('%s', fileread('@DIR@/failed'))"),
    ..PLAIN
};

static RUNTIMES: [Runtime; 12] = [
    PYTHON,
    Runtime { name: "ipython", commands: &["ipython", "ipython3"], ..PYTHON },
    Runtime {
        name: "julia",
        session: "julia",
        commands: &["julia"],
        prompt: "julia> ",
        load: r#"Base.include(Module(), "@DIR@/run");"#,
        paste: Paste::Bracketed,
        driver: include_str!("drivers/julia.jl"),
        ..PLAIN
    },
    Runtime {
        name: "r",
        session: "r",
        commands: &["R --quiet --no-save"],
        prompt: "^> ",
        load: r#"base::source("@DIR@/run", new.env(parent = baseenv()))"#,
        driver: include_str!("drivers/r.R"),
        ..PLAIN
    },
    Runtime {
        name: "ghci",
        session: "ghci",
        commands: &["ghci"],
        prompt: "^[^|>]*> |^λ:? ",
        load: ":script @DIR@/run",
        driver: include_str!("drivers/haskell.ghci"),
        script: script::haskell,
        trailer: ":! cat @DIR@/done\n",
        close: Some(":! cat @DIR@/failed"),
        ..PLAIN
    },
    Runtime {
        name: "clojure",
        session: "clojure",
        commands: &["clj", "clojure"],
        setup: &[("terminal.clj", include_str!("drivers/terminal.clj"))],
        prompt: r"^[^\s()\[\]{}]+=> ",
        load: r#"((clojure.core/load-file "@DIR@/run"))"#,
        driver: include_str!("drivers/clojure.clj"),
        ..PLAIN
    },
    Runtime {
        name: "ruby",
        session: "ruby",
        commands: &["irb"],
        prompt: r"^irb\(.*?\):\d+(:0)?> |^>> |^[\d.]+ :\d+ > ",
        load: r#"Kernel.load("@DIR@/run")"#,
        driver: include_str!("drivers/ruby.rb"),
        ..PLAIN
    },
    Runtime {
        name: "java",
        session: "java",
        // The normal prompt has two lines, which jshell redraws over earlier output when attaching narrows the pane.
        commands: &[r#"java --add-opens jdk.jshell/jdk.internal.jshell.tool=ALL-UNNAMED "$PILLION_SETUP/Shell.java" \
            --feedback concise"#],
        setup: &[("Shell.java", include_str!("drivers/Shell.java"))],
        prompt: "^jshell> ",
        load: "/pillion @DIR@",
        interrupt: Interrupt::Urgent,
        ..PLAIN
    },
    OCTAVE,
    Runtime {
        name: "matlab",
        session: "matlab",
        commands: &["matlab -nodesktop -nosplash"],
        load: "eval(fileread('@DIR@/run'))",
        ..OCTAVE
    },
    Runtime {
        name: "gnuplot",
        session: "gnuplot",
        commands: &["gnuplot"],
        prompt: "^(gnuplot|multiplot)> ",
        load: "load '@DIR@/run'",
        driver: include_str!("drivers/gnuplot.gp"),
        close: Some("system 'cat @DIR@/failed'"),
        ..PLAIN
    },
    Runtime {
        name: "cpp",
        session: "cpp",
        commands: &["cling --nologo"],
        prompt: r"\[cling\]\$ ",
        load: "#include \"@DIR@/run\"\npillion::run(\"@DIR@\");",
        driver: include_str!("drivers/cling.hpp"),
        script: script::cpp,
        ..PLAIN
    },
];

impl Runtime {
    pub fn all() -> &'static [Runtime] {
        &RUNTIMES
    }

    /// Finds a runtime by its name or by that of one of its programs (`clj`, `irb`), in any case.
    pub fn named(name: &str) -> Result<&'static Runtime, Error> {
        let is_wanted = |candidate: &str| candidate.eq_ignore_ascii_case(name.trim());
        RUNTIMES
            .iter()
            .find(|runtime| is_wanted(runtime.name) || runtime.programs().any(is_wanted))
            .ok_or_else(|| Error::UnknownRuntime(name.to_owned()))
    }

    /// Every name, separated by commas.
    pub fn names() -> String {
        RUNTIMES.iter().map(|runtime| runtime.name).collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn programs(&self) -> impl Iterator<Item = &'static str> {
        self.commands.iter().filter_map(|command| command.split(' ').next())
    }

    /// The environment variable that replaces the commands. With `_PROMPT` added, it replaces the prompt.
    pub(crate) fn variable(&self) -> String {
        format!("PILLION_REPL_{}", self.name.to_uppercase())
    }
}
