//! `get_var`.

use crate::harness::*;

#[test]
fn in_dev() {
    super::at_app(|_, dev| shows_value_metadata_and_source(dev));
}

#[test]
fn in_readonly() {
    super::at_app(|project, _| shows_value_metadata_and_source(&mut super::readonly(project)));
}

fn shows_value_metadata_and_source(client: &mut Client) {
    let mut get = |symbol: &str| client.ok("get_var", json!({"symbol": symbol}));
    get("a/state").has("value, in its atom: {:users [{:id 1").has("src/app.clj:").has("(def state\n  (atom");
    get("#'app/secret").has("value: 42\nmeta: {:private true}\napp/secret").has("(def ^:private secret 42)");
    get("app/trip!").has("value: #function[app/trip!]").has("Counts its calls.").has("(swap! trips inc)");
    get("app/endless").has("value: (0 1 2").has("the value was cut");
    get("app/later").has(":pending");
    get("app/never").has(":pending");
    get("when").has("clojure.core/when").has("(defmacro when");
    assert!(get("for").has("(defmacro for").has("lines more. symbol_info").len() < 2500);
    get("*1").has("root value:").has("Unbound");
    client.ok("get_var", json!({"symbol": "count", "ns": "sly"})).has("sly/count");
    client.err("get_var", json!({"symbol": "app/nothing"})).has("`app/nothing` names no");
    client.err("get_var", json!({"symbol": "x (app/trip!)"})).has("not a valid symbol");
    client.err("get_var", json!({"symbol": "clojure.data__init"})).has("clojure.data__init");
    client.err("get_var", json!({"symbol": "x", "ns": "nowhere"})).has("nowhere");
}

#[test]
fn other_dialects_have_get_var_and_no_guard() {
    for runtime in [Runtime::Nbb, Runtime::Basilisp] {
        let project = Project::new();
        let _nrepl = project.nrepl_in(".", runtime);
        let mut dev = project.mcp(&["--mode", "dev"]);
        dev.value("(def ^:private stock (atom {:tea 3}))");
        dev.ok("get_var", json!({"symbol": "stock"})).has("value, in its atom: {:tea 3}").has(":private true");
        dev.ok("get_var", json!({"symbol": "map"})).has("core/map");

        let mut guarded = project.mcp(&["--mode", "readonly"]);
        guarded.err("eval", json!({"code": "(+ 1 2)"})).has("JVM Clojure only");
        guarded.err("get_var", json!({"symbol": "stock"})).has("JVM Clojure only");
    }
}
