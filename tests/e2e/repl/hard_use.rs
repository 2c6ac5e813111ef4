//! Each of these gets a prompt, bounded and truthful answer, and the next call works.

use super::*;

/// Each case is a test: its input, whether it fails, and a part of its answer.
macro_rules! cases {
    ($($name:ident: $input:expr, $fails:expr, $part:expr;)*) => {$(
        #[test]
        fn $name() {
            let (_shop, mut agent) = shared_shop();
            let answer = agent.call("eval", $input);
            assert_eq!(answer.is_error, $fails, "{}", answer.text);
            assert!(answer.text.has(&$part).len() < 16 * 1024);
            assert_eq!(agent.ok("eval", code("(+ 1 2)")), "=> 3\nns: user");
            assert!(agent.ok("output_log", json!({})).len() < 16 * 1024);
        }
    )*};
}

fn with_huge(form: &str) -> Value {
    code(&format!(r"(let [huge (String. (char-array 50000000 \x))] {form})"))
}

fn reading(code: &str, stdin: &str) -> Value {
    json!({"code": code, "stdin": stdin, "timeout_ms": 50_000})
}

cases! {
    a_flood_of_lines: code("(dotimes [i 100000] (println i))"), false, "99999\n=> nil";
    a_huge_value: with_huge("huge"), false, "... 50000000 chars";
    a_huge_print: with_huge("(print huge)"), false, "bytes]";
    a_huge_error: with_huge("(throw (ex-info huge {:huge huge}))"), true, "50000000 chars";
    a_huge_to_string: with_huge("(reify Object (toString [_] huge))"), false, "the value was cut";
    a_to_string_that_throws: code(r#"(reify Object (toString [_] (throw (Error. "no"))))"#), true, "while printing";
    a_lazy_seq_that_throws: code("(map #(/ 1 %) [1 0])"), true, "Divide by zero";
    a_value_with_the_interrupt_flag: code("(do (.interrupt (Thread/currentThread)) 1)"), false, "=> 1";
    an_error_with_the_interrupt_flag: code("(do (.interrupt (Thread/currentThread)) (/ 1 0))"), true, "Divide by zero";
    a_stack_overflow: code("((fn f [] (f)))"), true, "StackOverflowError";
    emoji_printed: code(r#"(print (apply str "a" (repeat 1500 "😀")))"#), false, format!("a{}\n", "😀".repeat(1500));
    emoji_printed_readably: code(r#"(pr (apply str (repeat 1500 "😀")))"#), false, format!("\"{}\"", "😀".repeat(1500));
    emoji_returned: code(r#"(apply str (repeat 1500 "😀"))"#), false, format!("\"{}\"", "😀".repeat(1500));
    input_that_was_not_given: code("(read-line)"), true, "takes `stdin`. The code has stopped.";
    input_for_two_forms: reading("(read-line) (read-line)", "a\nb\nleft over\n"), false, "=> \"a\"\n=> \"b\"";
    input_read_lazily: reading("(repeatedly 2 read-line)", "a\nb\n"), false, "(\"a\" \"b\")";
    input_past_its_end: reading("[(slurp *in*) (read-line)]", "all"), false, "[\"all\" nil]";
    a_long_sleep: json!({"code": "(Thread/sleep 60000)", "timeout_ms": 1500}), true,
        "timed out after 1500 ms (`timeout_ms` allows more). The code has stopped.";
}

#[test]
fn endless_output_does_not_hide_the_timeout() {
    let Shop { agent, .. } = &mut Shop::open();
    agent.err("eval", json!({"code": r#"(loop [] (println "again") (recur))"#, "timeout_ms": 1500})).has("timed out");
    assert_eq!(agent.ok("eval", code("(+ 1 2)")), "=> 3\nns: user");
}

/// One of nREPL 1.0.0 does, after about 2,300 evaluations.
#[test]
fn a_session_does_not_wear_out() {
    let Shop { agent, .. } = &mut Shop::open();
    agent.value("(ns lasting) 1");
    for turn in 0..3000 {
        assert_eq!(agent.value(&turn.to_string()), turn.to_string());
    }
    assert_eq!(agent.ok("eval", code("(defn f [] *2) (f)")), "=> #'lasting/f\n=> 2999\nns: lasting");
}

#[test]
fn the_repl_ends_mid_call_and_comes_back_on_another_port() {
    let Shop { agent, project, nrepl } = &mut Shop::open();
    agent.value("(require 'shop.cart) (in-ns 'shop.cart) 1");
    agent.ok("eval", json!({"code": "(ns only.here)", "who": "helper"}));
    let call = start_sleeping(agent, project);
    nrepl.process.kill();
    agent.answer(call).text.has("lost the REPL `clj`").has("not sent again");
    agent.err("eval", code("1")).has("No REPL is running").has(".nrepl-port gives 127.0.0.1:");

    let _second = project.nrepl();
    agent.ok("eval", code("(total [])")).has("session was rebuilt").has("=> 600\nns: shop.cart");
    agent.ok("eval", json!({"code": "(inc 1)", "who": "helper"})).has("made again, empty").has("=> 2\nns: only.here");
    agent.ok("eval", code("(do (remove-ns 'pillion.runtime) nil)"));
    agent.err("eval", code("1")).has("pillion.runtime, which is now back");
    assert_eq!(agent.value("(inc 2)"), "3");
    agent.err("eval", code("(System/exit 0)")).has("lost the REPL");
}

#[test]
fn twenty_agents_work_while_one_hangs_and_then_vanishes() {
    let project = Project::new();
    let (_nrepl, _server) = (project.nrepl(), project.serve(&["--mode", "dev"]));
    let (mut watcher, mut hanging) = (project.relay(), project.relay());
    let sessions = "(count @@(resolve 'nrepl.middleware.session/sessions))";
    start_sleeping(&mut hanging, &project);
    let before: usize = watcher.value(sessions).parse().unwrap();
    std::thread::scope(|scope| {
        for number in 0..20 {
            let mut agent = project.relay();
            scope.spawn(move || {
                for turn in 0..10 {
                    let answer = agent.ok("eval", code(&format!("(do (print {number}) [{number} {turn}])")));
                    assert_eq!(answer, format!("stdout:\n{number}\n=> [{number} {turn}]\nns: user"));
                }
            });
        }
    });
    hanging.process.kill();
    wait_until("its code stops", || watcher.value(SLEEPERS) == "0");
    // The server keeps up to four sessions for its own questions.
    wait_until("the sessions close", || watcher.value(sessions).parse::<usize>().unwrap() < before + 4);
}

#[test]
fn what_a_killed_server_left_running_is_stopped_by_the_next() {
    let Shop { agent, project, .. } = &mut Shop::open();
    start_sleeping(agent, project);
    let mut bystander = project.mcp(&["--mode", "dev"]);
    assert_eq!(bystander.value(SLEEPERS), "1");
    agent.process.kill();
    wait_until("it stops", || project.mcp(&["--mode", "dev"]).value(SLEEPERS) == "0");
    assert_eq!(bystander.value("*1"), "1");
}
