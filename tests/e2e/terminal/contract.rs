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

fn keeps_the_contract(desk: Desk, language: Language) {
    let target = language.target;
    let mut agent = desk.agent("ada");
    agent.err("repl_send", input(target, language.read)).has("Nothing was run").has("repl_start");
    agent.ok("repl_start", json!({"target": target})).has(&format!("Started {target}: ready"));
    agent.ok("repl_start", json!({"target": target})).has("Reusing");

    let defined = agent.ok("repl_send", input(target, language.define));
    assert!(defined.ends_with("40"), "{defined}");
    let screen = desk.screen();
    screen.has("--- ada ---").has("--- ada: done").has(&format!("| {}", language.define.lines().next().unwrap()));

    // A half-typed line is neither run nor lost, and each side sees what the other defined.
    desk.start_typing(language.typed);
    agent.err("repl_send", hurried(target, language.read)).has("Nothing was run").has(language.typed);
    desk.press("Enter");
    let is_usable = |agent: &mut Client| {
        let answer = agent.ok("repl_send", input(target, language.read));
        assert!(answer.ends_with("82") && answer.lines().count() == 1, "{answer}");
    };
    is_usable(&mut agent);

    // Neither the last closing marker nor a prompt ends the output.
    let marker = screen.lines().rfind(|line| line.contains("ada: done")).unwrap().trim();
    for text in ["blåbær 日本", marker, ">>> user=> gnuplot> ghci> "] {
        let answer = agent.ok("repl_send", input(target, &language.print.replace("TEXT", text)));
        assert_eq!(answer.trim_end_matches("nil"), text);
    }
    let as_windows_saves_it = format!("\u{feff}{}\r\n", language.read);
    assert!(agent.ok("repl_send", input(target, &as_windows_saves_it)).ends_with("82"));

    desk.wait_for_prompt();
    desk.tmux(&["resize-window", "-x", "40", "-y", "12"]).ok();
    agent
        .err("repl_send", input(target, language.syntax_error))
        .lacks("Timed out")
        .lacks("Nothing was run")
        .lacks("pillion-");
    is_usable(&mut agent);
    agent.err("repl_send", input(target, language.raise)).has("boom").lacks("unreached").lacks("pillion-");
    is_usable(&mut agent);

    // Long enough to be past compiling the loop, on a busy machine too.
    let endless = json!({"target": target, "code": language.endless, "timeout_ms": 1500});
    agent.err("repl_send", endless).has("Timed out after 1500 ms, and was interrupted");
    is_usable(&mut agent);

    agent.err("repl_send", input(target, language.exit)).has("has exited");
    agent.ok("repl_status", json!({})).has("No terminal REPL is running");
    assert_eq!(desk.leftovers(), [] as [std::path::PathBuf; 0]);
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

#[test]
fn python() {
    keeps_the_contract(Desk::new(), PYTHON);
}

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

#[test]
fn clojure() {
    keeps_the_contract(Desk::new(), CLOJURE);
}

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

#[test]
fn ruby() {
    let ruby = Language {
        target: "ruby",
        define: "def twice(n)\n  2 * n\nend\na = 20\ntwice(a)",
        print: "print 'TEXT';",
        raise: "raise 'boom'\nputs 'unreached'",
        endless: "loop {}",
        exit: "exit",
        ..PYTHON
    };
    keeps_the_contract(Desk::new(), ruby);
}

#[test]
#[ignore = "needs tests/run --all"]
fn python_with_its_new_line_editor() {
    keeps_the_contract(Desk::new().with_tools("conda/python-new"), PYTHON);
}

#[test]
#[ignore = "needs tests/run --all"]
fn ipython() {
    keeps_the_contract(Desk::new().with_tools("venv/ipython"), Language { target: "ipython", ..PYTHON });
}

#[test]
#[ignore = "needs tests/run --all"]
fn clojure_on_a_java_that_cannot_stop_threads() {
    let desk = Desk::new().with_tools("conda/jdk");
    let mut agent = desk.agent("ada");
    agent.ok("repl_start", json!({"target": "clojure"}));
    agent.err("repl_send", hurried("clojure", "(range)")).has("was interrupted").lacks("background");
    agent.err("repl_send", hurried("clojure", CLOJURE.endless)).has("runs on in a background thread");
    desk.repl(&["stop"]).ok();
    keeps_the_contract(desk, CLOJURE);
}

#[test]
#[ignore = "needs tests/run --all"]
fn java() {
    keeps_the_contract(Desk::new(), JAVA);
    keeps_the_contract(Desk::new().with_tools("conda/jdk"), JAVA);
}

#[test]
#[ignore = "needs tests/run --all"]
fn julia() {
    let julia = Language {
        target: "julia",
        define: "function twice(n)\n  2n\nend\na = 0\nfor i in 1:20\n  a += 1\nend\ntwice(a)",
        print: "print(\"TEXT\")",
        raise: "error(\"boom\")\nprint(\"unreached\")",
        // Julia heeds an interrupt only in code that allocates or waits.
        endless: "while true; sleep(0.01); end",
        ..PYTHON
    };
    keeps_the_contract(Desk::new().with_tools("conda/julia"), julia);
}

#[test]
#[ignore = "needs tests/run --all"]
fn r() {
    let r = Language {
        target: "r",
        define: "twice <- function(n) {\n  2 * n\n}\na <- 20\ntwice(a)",
        print: "cat('TEXT')",
        raise: "stop('boom')\ncat('unreached')",
        endless: "while (TRUE) {}",
        exit: "q()",
        ..PYTHON
    };
    keeps_the_contract(Desk::new(), r);
}

#[test]
#[ignore = "needs tests/run --all"]
fn ghci() {
    let haskell = Language {
        target: "ghci",
        define: "twice :: Int -> Int\ntwice 0 = 0\ntwice n =\n  2 * n\na = 20\ntwice a",
        print: "putStr \"TEXT\"",
        raise: "error \"boom\"\nputStr \"unreached\"",
        endless: "length [1..]",
        exit: "System.Posix.exitImmediately System.Exit.ExitSuccess",
        ..PYTHON
    };
    keeps_the_contract(Desk::new(), haskell);
}

#[test]
#[ignore = "needs tests/run --all"]
fn octave() {
    let octave = Language {
        target: "octave",
        define: "function r = twice(n)\n  r = 2 * n;\nend\na = 20;\ntwice(a)\nreturn",
        print: "fprintf('TEXT')",
        raise: "error('boom')\ndisp('unreached')",
        endless: "while true, end",
        exit: "exit",
        ..PYTHON
    };
    keeps_the_contract(Desk::new(), octave);
}

#[test]
#[ignore = "needs tests/run --all"]
fn gnuplot() {
    let gnuplot = Language {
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
    keeps_the_contract(Desk::new(), gnuplot);
}

#[test]
#[ignore = "needs tests/run --all"]
fn cpp() {
    let cpp = Language {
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
    keeps_the_contract(Desk::new().with_tools("conda/cling"), cpp);
}
