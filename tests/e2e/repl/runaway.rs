//! Code that takes no notice of an interrupt. What can stop it depends on the JVM and the nREPL that the tests run on.

use super::*;

const FLAG: &str = "-Djdk.attach.allowAttachSelf";

fn briefly(code: &str) -> Value {
    json!({"code": code, "timeout_ms": 1500})
}

/// Java's own `Thread.stop`, or the native agent of a current nREPL.
fn has_force(agent: &mut Client) -> bool {
    agent.value("(or (< pillion.runtime/java-version 20) (some? (clojure.java.io/resource \"nrepl/util/jvmti.clj\")))")
        == "true"
}

fn nothing_runs(agent: &mut Client) -> bool {
    agent.ok("interrupt", json!({})) == "Nothing is running."
}

#[test]
fn a_busy_loop_is_stopped_by_force_or_told_of_while_it_runs() {
    let Shop { agent, project, .. } = &mut Shop::open();
    let has_force = has_force(agent);
    agent.value("(def go-on (atom true)) (defn spin [] (while @go-on)) :before");
    let answer = agent.err("eval", briefly("(spin)"));
    answer.has("still running").lacks("has stopped").lacks(FLAG);
    if has_force {
        answer.has("It is stopped by force");
    } else {
        answer.has("only nREPL 1.2 or later can stop it");
        let warning = "still runs at `clj`, in user/spin. It keeps a core busy";
        agent.ok("interrupt", json!({})).has(warning);
        project.mcp(&[]).ok("get_session_info", json!({})).has(warning);
        project.run(&["doctor"]).stdout.has(warning);
        assert_eq!(agent.value("(let [before *1] (reset! go-on false) before)"), ":before");
    }
    wait_until("it ends", || nothing_runs(agent));
    agent.ok("get_session_info", json!({})).lacks("still runs");
    assert_eq!(agent.value("*1"), ":before");
}

#[test]
fn blocked_code_is_told_as_blocked() {
    let Shop { agent, .. } = &mut Shop::open();
    agent.value("(def gate (java.util.concurrent.Semaphore. 0)) nil");
    let answer = agent.err("eval", briefly("(.acquireUninterruptibly gate)"));
    answer.has("still running. It is blocked in").has("park").lacks(FLAG).lacks("core busy");
    agent.value("(.release gate)");
    wait_until("it ends", || nothing_runs(agent));
}

#[test]
fn a_launched_jvm_has_the_flag_where_force_is_known_to_be_safe() {
    let project = Project::new();
    let java = format!("{} {}", Nrepl::java(), Nrepl::jvm_arguments(&[]).join(" "));
    let mut command = project.command(PILLION);
    command.args(["mcp", "--mode", "dev", "--launch", &java]).env("JDK_JAVA_OPTIONS", "-Dtheirs=kept");
    let mut agent = Client::connect(&mut command);
    assert_eq!(agent.value("(System/getProperty \"theirs\")"), "\"kept\"");
    let is_set = agent.value("(Boolean/getBoolean \"jdk.attach.allowAttachSelf\")");
    assert_eq!(is_set, agent.value("(<= 21 pillion.runtime/java-version 25)"));
    let has_force = has_force(&mut agent);
    agent.err("eval", briefly("(loop [] (recur))")).has("still running").lacks(FLAG);
    if has_force {
        wait_until("it ends", || nothing_runs(&mut agent));
    }
}

#[test]
fn checked_code_notices_an_interrupt() {
    let Shop { agent: dev, project, .. } = &mut Shop::open();
    dev.value("(def app {:ids (iterate inc 0)}) nil");
    let mut agent = project.mcp(&["--mode", "readonly"]);
    for endless in [
        "(loop [] (recur))",
        "((fn [n] (recur n)) 1)",
        "(dorun (range))",
        "(dorun (range 9000000000000000))",
        "(apply = (repeat 1))",
        "(filter neg? (:ids app))",
        "(hash {:a (cycle [1])})",
        "(mapv last (map repeat [1]))",
        "(last (apply cycle [[1]]))",
        "(last (partition 1 0 [1]))",
        "(let [v (vec (range 999))] (doseq [a v b v c v d v e v]))",
    ] {
        agent.err("eval", json!({"code": endless, "timeout_ms": 700})).has("The code has stopped.");
    }
    assert!(nothing_runs(&mut agent));
}
