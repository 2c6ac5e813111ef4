//! The person's own tools, defined at real REPLs.

use crate::harness::*;

const ORDER: &str = r#"
(defn find-order!
  "Finds an order.

  Gives its lines:
    one a row"
  {:pillion/tool {:input-schema {:properties {:id {:type :integer} :note {:type "string"}} :required [:id]}
                  :read-only true}}
  [{:keys [id note]}]
  (when (neg? id) (println "looking") (throw (ex-info "no such order" {:id id})))
  {:id id :note note :order/state :paid :lines (map inc [1 2]) :at #inst "2020-01-02T03:04:05Z" 7 #{nil}})"#;

fn listed(client: &mut Client, name: &str) -> Option<Value> {
    client.tools().into_iter().find(|tool| tool["name"] == name)
}

fn result(client: &mut Client, name: &str, input: Value) -> Value {
    client.request("tools/call", json!({"name": name, "arguments": input}))["result"].take()
}

#[track_caller]
fn await_news(client: &mut Client) {
    client.receive(|message| message["method"] == "notifications/tools/list_changed");
}

fn define_and_call(client: &mut Client) {
    client.value(ORDER);
    await_news(client);
    let properties = json!({"id": {"type": "integer"}, "note": {"type": "string"}});
    let expected = json!({
        "name": "find-order",
        "description": "Finds an order.\n\nGives its lines:\n  one a row",
        "inputSchema": {"type": "object", "properties": properties, "required": ["id"]},
        "annotations": {"readOnlyHint": true},
    });
    assert_eq!(listed(client, "find-order"), Some(expected));

    let note = "\") (System/exit 1) #=(+ 1 2) \\ \r\n é 🙂";
    let mut order = result(client, "find-order", json!({"id": "7", "note": note}));
    order["content"][0]["text"].as_str().unwrap().has(":order/state :paid");
    order["structuredContent"]["at"].take().as_str().unwrap().has("2020-01-02T03:04:05");
    let expected = json!({"id": 7, "note": note, "order/state": "paid", "lines": [2, 3], "at": null, "7": [null]});
    assert_eq!(order["structuredContent"], expected);
    client.err("find-order", json!({"id": -1})).has("stdout:\nlooking\nerror: ").has("no such order").has("{:id -1}");
    client.err("find-order", json!({})).has("missing field `id`");
}

#[test]
fn a_tool_is_defined_called_changed_and_removed_at_a_live_repl() {
    let project = Project::new();
    let _nrepl = project.nrepl();
    let _server = project.serve(&["--mode", "dev", "--toolsets", "custom"]);
    let mut agent = project.relay();
    define_and_call(&mut agent);
    project.run(&["call", "find-order", r#"{"id": 3}"#, "--json"]).ok().has(r#""structured":{"#).has(r#""id":3"#);
    project.run(&["log"]).ok().has("find-order");

    // Another program stands for the person's editor: the server sees none of these evaluations.
    let mut person = project.mcp(&["--mode", "dev"]);
    person.err("find-order", json!({"id": 1})).has("there is no tool");
    person.value(r#"(defn find-order! "Anew" {:pillion/tool true} [args] (str "got " (count (:text args))))"#);
    await_news(&mut agent);
    assert_eq!(listed(&mut agent, "find-order").unwrap()["description"], "Anew");
    assert_eq!(agent.ok("find-order", json!({"text": "x".repeat(200_000)})), "got 200000");

    only_dev_runs_it(&project, &mut agent);
    person.value("(ns-unmap *ns* 'find-order!)");
    await_news(&mut agent);
    agent.err("find-order", json!({})).has("there is no tool `find-order`");

    bad_definitions_are_left_out_and_explained(&mut agent);
    a_definition_that_throws_hides_no_other(&mut agent);
    calls_are_bounded(&project, &mut agent);
}

fn only_dev_runs_it(project: &Project, agent: &mut Client) {
    for mode in ["readonly", "edit", "inspect"] {
        project.run(&["mode", mode]).ok();
        agent.err("find-order", json!({})).has(&format!("the `{mode}` mode does not allow")).has("pillion mode dev");
    }
    let mut guarded = project.mcp(&["--mode", "readonly", "--toolsets", "custom"]);
    assert_eq!(listed(&mut guarded, "find-order"), None);
    guarded.err("find-order", json!({})).has("need the `dev` mode");
    project.run(&["mode", "dev"]).ok();
}

fn bad_definitions_are_left_out_and_explained(agent: &mut Client) {
    let before = agent.tools();
    let cases = [
        ("malli", "{:input-schema [:map [:id :int]]}", "expected JSON Schema as a map"),
        ("typo", "{:inputSchema {}}", "unknown field `inputSchema`"),
        ("array", r#"{:input-schema {:type "array"}}"#, r#"must be "object""#),
        ("int", "{:input-schema {:properties {:id {:type :int}}}}", r#"`id`: "int" is not a type"#),
        ("endless", "{:input-schema {:enum (range)}}", "over the limit"),
        ("boundless", "{:input-schema {:properties {:n {:maximum ##Inf}}}}", "`:maximum` must be a finite"),
        ("choice", "{:input-schema {:properties {:n {:anyOf [:int]}}}}", "`:anyOf`: expected JSON Schema"),
        ("twin", "true", "also wanted by #'user/twin?"),
        ("twin?", "true", ""),
        ("evil", r#"{:name "eval"}"#, ""),
        ("repl_start", "true", "--toolsets terminal"),
    ];
    for (name, options, _) in cases {
        agent.value(&format!("(defn {name}- {{:pillion/tool {options}}} [_] :ran)").replace("twin?-", "twin?"));
    }
    agent.value("(def ^:pillion/tool number 1)");
    assert_eq!(agent.tools(), before);
    for (name, _, why) in cases.into_iter().filter(|(.., why)| !why.is_empty()) {
        agent.err(name, json!({})).has(why);
    }
    agent.err("number", json!({})).has("#'user/number is not offered as a tool: it is not a function");
    assert_eq!(agent.value("(+ 1 2)"), "3");
    agent.ok("output_log", json!({})).has("#'user/evil- is not offered as a tool: `eval` is the name of a built-in");
}

fn a_definition_that_throws_hides_no_other(agent: &mut Client) {
    agent.value(
        r#"(defn throws {:pillion/tool {:input-schema {:enum (reify java.util.Collection (iterator [_] (/ 1 0)))}}} [_])
           (defn sound {:pillion/tool true} [_] "ran")"#,
    );
    assert_eq!(agent.ok("sound", json!({})), "ran");
    agent.err("throws", json!({})).has("reading its `:pillion/tool` threw").has("Divide by zero");
}

/// A call first asks only about the namespace where its tool was last seen.
#[test]
fn a_tool_that_moves_to_another_namespace_is_called_there() {
    let project = Project::new();
    let _nrepl = project.nrepl();
    let _server = project.serve(&["--mode", "dev", "--toolsets", "custom"]);
    let mut person = project.mcp(&["--mode", "dev"]);
    let call = |name| project.run(&["call", name, "{}"]);
    let define = |ns, name| {
        format!("(intern (create-ns '{ns}) (with-meta '{name} {{:pillion/tool true}}) (fn [_] \"in {ns}\"))")
    };
    person.value(&[define("first", "where"), define("other", "stays")].concat());
    call("where").ok().has("in first");

    person.value(&format!("(ns-unmap 'first 'where) {}", define("second", "where")));
    call("where").ok().has("in second");
    person.value(&format!("(remove-ns 'second) {}", define("third", "where")));
    call("where").ok().has("in third");
    call("stays").ok().has("in other");
    person.value("(remove-ns 'third)");
    call("where").err().has("there is no tool `where`");
}

fn calls_are_bounded(project: &Project, agent: &mut Client) {
    agent.value(
        r#"(defn huge {:pillion/tool true} [_] {:all (range)})
           (defn exact {:pillion/tool true} [_] {:big 12345678901234567890N :price 1.10M :java (java.util.HashMap. {"a" (int-array [1])})})
           (defn clash {:pillion/tool true} [_] {:a 1 "a" 2})
           (defn brief {:pillion/tool {:timeout-ms 50}} [_] (Thread/sleep 600000))
           (defn slow {:pillion/tool {:timeout-ms 600000}} [_] (spit "started" "") (Thread/sleep 600000))"#,
    );
    let huge = result(agent, "huge", json!({}));
    huge["content"][0]["text"].as_str().unwrap().has("{:all (0 1 2").has("too large");
    assert!(huge["structuredContent"].is_null());
    let exact = json!({"big": "12345678901234567890", "price": "1.10", "java": {"a": [1]}});
    assert_eq!(result(agent, "exact", json!({}))["structuredContent"], exact);
    assert!(result(agent, "clash", json!({}))["structuredContent"].is_null());
    agent.err("brief", json!({})).has("timed out").has(":timeout-ms");

    let start_slow = |agent: &mut Client| {
        let call = agent.start("slow", json!({}));
        wait_until("the tool runs", || std::fs::remove_file(project.path("started")).is_ok());
        call
    };
    let call = start_slow(agent);
    agent.ok("interrupt", json!({})).has("Interrupted");
    assert!(agent.answer(call).is_error);
    let call = start_slow(agent);
    project.run(&["mode", "inspect"]).ok();
    agent.answer(call).text.has("changed the mode to `inspect`");
}

#[test]
fn nbb_and_basilisp_have_tools_too_which_go_with_their_repl() {
    for runtime in [Runtime::Nbb, Runtime::Basilisp] {
        let project = Project::new();
        let nrepl = project.nrepl_in(".", runtime);
        let mut agent = project.mcp(&["--mode", "dev", "--toolsets", "custom"]);
        define_and_call(&mut agent);
        drop(nrepl);
        await_news(&mut agent);
        assert_eq!(listed(&mut agent, "find-order"), None);
    }
}
