//! What every runtime must do. Each gives the same few programs in its own language.

use super::{Desk, hurried, input};
use crate::harness::*;

#[derive(Clone, Copy)]
struct Language {
    target: &'static str,
    /// Several lines that define `twice`, and `a` as 20, and end in an expression worth 40.
    define: &'static str,
    /// Prints TEXT, if it can with no newline, and has no value to show.
    print: &'static str,
    /// What the person types: defines `b` from `a` as 41.
    typed: &'static str,
    /// An expression worth 82.
    read: &'static str,
    syntax_error: &'static str,
    /// Fails with "boom", and then would print "unreached".
    raise: &'static str,
    endless: &'static str,
    exit: &'static str,
}

/// A runtime that has started, and has run `define`.
struct Session {
    agent: Client,
    desk: Desk,
    language: Language,
}

impl Session {
    fn start(desk: Desk, language: Language) -> Self {
        let (mut agent, target) = (desk.agent("ada"), language.target);
        agent.err("repl_send", input(target, language.read)).has("Nothing was run").has("repl_start");
        agent.ok("repl_start", json!({"target": target})).has(&format!("Started {target}: ready"));
        let defined = agent.ok("repl_send", input(target, language.define));
        assert!(defined.ends_with("40"), "{defined}");
        Self { agent, desk, language }
    }

    /// A half-typed line is neither run nor lost, and each side sees what the other defined.
    fn let_the_person_type(&mut self) {
        let Language { target, typed, read, .. } = self.language;
        self.desk.start_typing(typed);
        self.agent.err("repl_send", hurried(target, read)).has("Nothing was run").has(typed);
        self.desk.press("Enter");
        self.assert_usable();
    }

    #[track_caller]
    fn assert_usable(&mut self) {
        let answer = self.agent.ok("repl_send", input(self.language.target, self.language.read));
        assert!(answer.ends_with("82") && answer.lines().count() == 1, "{answer}");
    }

    fn narrow(&self) {
        self.desk.wait_for_prompt();
        self.desk.tmux(&["resize-window", "-x", "40", "-y", "12"]).ok();
    }

    fn the_person_shares_it_until_it_exits(mut self) {
        let Language { target, define, exit, .. } = self.language;
        self.agent.ok("repl_start", json!({"target": target})).has("Reusing");
        self.desk
            .screen()
            .has("--- ada ---")
            .has("--- ada: done")
            .has(&format!("| {}", define.lines().next().unwrap()));
        self.let_the_person_type();
        self.agent.err("repl_send", input(target, exit)).has("has exited");
        self.agent.ok("repl_status", json!({})).has("No terminal REPL is running");
        assert_eq!(self.desk.leftovers(), [] as [std::path::PathBuf; 0]);
    }

    /// Neither the last closing marker nor a prompt ends the output.
    fn carries_any_text(mut self) {
        let Language { target, print, read, .. } = self.language;
        let screen = self.desk.screen();
        self.let_the_person_type();
        let marker = screen.lines().rfind(|line| line.contains("ada: done")).unwrap().trim();
        for text in ["blåbær 日本", marker, ">>> user=> gnuplot> ghci> "] {
            let answer = self.agent.ok("repl_send", input(target, &print.replace("TEXT", text)));
            assert_eq!(answer.trim_suffix("nil"), text);
        }
        let as_windows_saves_it = format!("\u{feff}{read}\r\n");
        assert!(self.agent.ok("repl_send", input(target, &as_windows_saves_it)).ends_with("82"));
    }

    fn outlasts_errors(mut self) {
        let Language { target, syntax_error, raise, .. } = self.language;
        self.let_the_person_type();
        self.narrow();
        let refusal = self.agent.err("repl_send", input(target, syntax_error));
        refusal.lacks("Timed out").lacks("Nothing was run").lacks("pillion-");
        self.assert_usable();
        self.agent.err("repl_send", input(target, raise)).has("boom").lacks("unreached").lacks("pillion-");
        self.assert_usable();
    }

    fn outlasts_an_endless_loop(mut self) {
        self.let_the_person_type();
        self.narrow();
        // Long enough to be past compiling the loop, on a busy machine too.
        let endless = json!({"target": self.language.target, "code": self.language.endless, "timeout_ms": 1500});
        self.agent.err("repl_send", endless).has("Timed out after 1500 ms, and was interrupted");
        self.assert_usable();
    }
}

/// A module with a test for each promise of the contract.
macro_rules! contract {
    ($(#[$mark:meta])? $runtime:ident, $desk:expr, $language:expr) => {
        mod $runtime {
            use super::*;

            contract!(@test $(#[$mark])? the_person_shares_it_until_it_exits, $desk, $language);
            contract!(@test $(#[$mark])? carries_any_text, $desk, $language);
            contract!(@test $(#[$mark])? outlasts_errors, $desk, $language);
            contract!(@test $(#[$mark])? outlasts_an_endless_loop, $desk, $language);
        }
    };
    (@test $(#[$mark:meta])? $promise:ident, $desk:expr, $language:expr) => {
        #[test]
        $(#[$mark])?
        fn $promise() {
            Session::start($desk, $language).$promise();
        }
    };
}

const PYTHON: Language = Language {
    target: "python",
    define: "def twice(n):\n\n    return 2 * n\na = 20\ntwice(a)",
    print: "print('TEXT', end='')",
    typed: "b = a + 21",
    read: "twice(b)",
    syntax_error: "twice(1",
    raise: "raise ValueError('boom')\nprint('un' + 'reached')",
    endless: "while True: pass",
    exit: "exit()",
};

const CLOJURE: Language = Language {
    target: "clojure",
    define: "(ns shop)\n(defn twice [n]\n  (* 2 n))\n(def a 20)\n(twice a)",
    print: "(print \"TEXT\")",
    typed: "(def b (+ a 21))",
    read: "(shop/twice shop/b)",
    syntax_error: "(twice 1",
    raise: "(throw (ex-info \"boom\" {}))\n(println \"unreached\")",
    endless: "(loop [] (recur))",
    exit: "(System/exit 0)",
};

const JAVA: Language = Language {
    target: "java",
    define: "int twice(int n) {\n  return 2 * n;\n}\nint a = 20;\ntwice(a)",
    print: "System.out.print(\"TEXT\")",
    typed: "int b = a + 21",
    read: "twice(b)",
    syntax_error: "twice(1",
    raise: "throw new Error(\"boom\");\nSystem.out.print(\"unreached\");",
    endless: "while (true) {}",
    exit: "/exit",
};

contract!(python, Desk::new(), PYTHON);

#[test]
fn output_that_breaks_off_inside_an_escape_or_a_character_hides_neither_marker_nor_prompt() {
    let desk = Desk::new();
    let mut agent = desk.agent("ada");
    agent.ok("repl_start", json!({"target": "python"}));
    for rest in [r"\x1b]0;title", r"\x1bP1q", r"\x1b_", r"\x1bk", r"\x1b[", r"\x1b", r"\xe6"] {
        let code = format!("import os; _ = os.write(1, b'a{rest}')");
        assert_eq!(agent.ok("repl_send", input("python", &code)).trim_end_matches('\u{fffd}'), "a", "{rest}");
    }
    desk.wait_for_prompt();
}

contract!(clojure, Desk::new(), CLOJURE);

#[test]
fn clojure_keeps_the_prompts_state_and_its_input() {
    let desk = Desk::new();
    let mut agent = desk.agent("ada");
    agent.ok("repl_start", json!({"target": "clojure"}));
    agent.ok("repl_send", input("clojure", "(set! *print-length* 2) 41"));
    assert_eq!(agent.ok("repl_send", input("clojure", "(inc *1) (range)")), "42\n(0 1 ...)");
    agent.err("repl_send", hurried("clojure", "(read-line)")).has("was interrupted").lacks("background");
    let asking = agent.start("repl_send", input("clojure", "(println (str \"name\" \"?\")) (read-line)"));
    desk.see("name?");
    desk.tmux(&["send-keys", "Grace", "Enter"]).ok();
    agent.answer(asking).text.has("\"Grace\"");
}

const RUBY: Language = Language {
    target: "ruby",
    define: "def twice(n)\n  2 * n\nend\na = 20\ntwice(a)",
    print: "print 'TEXT';",
    raise: "raise 'boom'\nputs 'unreached'",
    endless: "loop {}",
    exit: "exit",
    ..PYTHON
};

contract!(ruby, Desk::new(), RUBY);

contract!(
    #[ignore = "needs tests/run --all"]
    python_with_its_new_line_editor,
    Desk::new().with_tools("conda/python-new"),
    PYTHON
);

const IPYTHON: Language = Language { target: "ipython", ..PYTHON };

contract!(
    #[ignore = "needs tests/run --all"]
    ipython,
    Desk::new().with_tools("venv/ipython"),
    IPYTHON
);

#[test]
#[ignore = "needs tests/run --all"]
fn clojure_on_a_java_that_cannot_stop_threads() {
    let desk = Desk::new().with_tools("conda/jdk");
    let mut agent = desk.agent("ada");
    agent.ok("repl_start", json!({"target": "clojure"}));
    agent.err("repl_send", hurried("clojure", "(range)")).has("was interrupted").lacks("background");
    agent.err("repl_send", hurried("clojure", CLOJURE.endless)).has("runs on in a background thread");
    desk.repl(&["stop"]).ok();
}

contract!(
    #[ignore = "needs tests/run --all"]
    clojure_on_the_newest_java,
    Desk::new().with_tools("conda/jdk"),
    CLOJURE
);

contract!(
    #[ignore = "needs tests/run --all"]
    java,
    Desk::new(),
    JAVA
);

contract!(
    #[ignore = "needs tests/run --all"]
    the_newest_java,
    Desk::new().with_tools("conda/jdk"),
    JAVA
);

const JULIA: Language = Language {
    target: "julia",
    define: "function twice(n)\n  2n\nend\na = 0\nfor i in 1:20\n  a += 1\nend\ntwice(a)",
    print: "print(\"TEXT\")",
    raise: "error(\"boom\")\nprint(\"unreached\")",
    // Julia heeds an interrupt only in code that allocates or waits.
    endless: "while true; sleep(0.01); end",
    ..PYTHON
};

contract!(
    #[ignore = "needs tests/run --all"]
    julia,
    Desk::new().with_tools("conda/julia"),
    JULIA
);

const R: Language = Language {
    target: "r",
    define: "twice <- function(n) {\n  2 * n\n}\na <- 20\ntwice(a)",
    print: "cat('TEXT')",
    raise: "stop('boom')\ncat('unreached')",
    endless: "while (TRUE) {}",
    exit: "q()",
    ..PYTHON
};

contract!(
    #[ignore = "needs tests/run --all"]
    r,
    Desk::new(),
    R
);

const HASKELL: Language = Language {
    target: "ghci",
    define: "twice :: Int -> Int\ntwice 0 = 0\ntwice n =\n  2 * n\na = 20\ntwice a",
    print: "putStr \"TEXT\"",
    raise: "error \"boom\"\nputStr \"unreached\"",
    endless: "length [1..]",
    exit: "System.Posix.exitImmediately System.Exit.ExitSuccess",
    ..PYTHON
};

contract!(
    #[ignore = "needs tests/run --all"]
    ghci,
    Desk::new(),
    HASKELL
);

const OCTAVE: Language = Language {
    target: "octave",
    define: "function r = twice(n)\n  r = 2 * n;\nend\na = 20;\ntwice(a)\nreturn",
    print: "fprintf('TEXT')",
    raise: "error('boom')\ndisp('unreached')",
    endless: "while true, end",
    exit: "exit",
    ..PYTHON
};

contract!(
    #[ignore = "needs tests/run --all"]
    octave,
    Desk::new(),
    OCTAVE
);

const GNUPLOT: Language = Language {
    target: "gnuplot",
    define: "twice(n) = \\\n  2 * n\na = 20\nprint twice(a)",
    print: "print 'TEXT'",
    read: "print twice(b)",
    syntax_error: "print twice(1",
    raise: "print boom\nprint 'unreached'",
    endless: "while (1) { c = 1 }",
    exit: "exit gnuplot",
    ..PYTHON
};

contract!(
    #[ignore = "needs tests/run --all"]
    gnuplot,
    Desk::new(),
    GNUPLOT
);

const CPP: Language = Language {
    target: "cpp",
    define: "#include <stdexcept>\nint a = 20;\nint twice(int n) {\n  return 2 * n;\n}\ntwice(a)",
    print: "printf(\"TEXT\");",
    typed: "int b = a + 21;",
    syntax_error: "twice(1 +)",
    raise: "throw std::runtime_error(\"boom\");\nputs(\"unreached\");",
    endless: "for (volatile int on = 1; on;) {}",
    exit: "exit(0);",
    ..PYTHON
};

contract!(
    #[ignore = "needs tests/run --all"]
    cpp,
    Desk::new().with_tools("conda/cling"),
    CPP
);
