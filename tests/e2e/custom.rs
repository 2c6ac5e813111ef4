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

/// A server with no custom tool yet, at a JVM that the tests share.
struct Shop {
    agent: Client,
    /// Stands for the person's editor: the server sees none of its evaluations.
    person: Client,
    _server: Process,
    jvm: Lent<(Nrepl, Project)>,
}

impl Shop {
    fn open() -> Self {
        static JVM: Shared<(Nrepl, Project)> = Shared::new();
        let jvm = JVM.lend(|| {
            let project = Project::new();
            (project.nrepl(), project)
        });
        let mut person = jvm.1.mcp(&["--mode", "dev"]);
        person.value(
            "(doseq [ns (all-ns) [name var] (ns-interns ns) :when (:pillion/tool (meta var))] (ns-unmap ns name))",
        );
        let _server = jvm.1.serve(&["--mode", "dev", "--toolsets", "custom"]);
        Self { agent: jvm.1.relay(), person, _server, jvm }
    }

    fn with_order() -> Self {
        let mut shop = Self::open();
        shop.agent.value(ORDER);
        await_news(&mut shop.agent);
        shop
    }

    /// Starts a call that goes on until it is interrupted.
    fn start_slow(&mut self) -> u64 {
        self.agent
            .value(r#"(defn slow {:pillion/tool {:timeout-ms 600000}} [_] (spit "started" "") (Thread/sleep 600000))"#);
        let call = self.agent.start("slow", json!({}));
        wait_until("the tool runs", || std::fs::remove_file(self.jvm.1.path("started")).is_ok());
        call
    }
}

#[test]
fn a_tool_is_defined_and_called() {
    define_and_call(&mut Shop::open().agent);
}

#[test]
fn a_tool_is_called_from_the_shell_and_reaches_the_journal() {
    let shop = Shop::with_order();
    let project = &shop.jvm.1;
    project.run(&["call", "find-order", r#"{"id": 3}"#, "--json"]).ok().has(r#""structured":{"#).has(r#""id":3"#);
    project.run(&["log", "-n", "1"]).ok().has("find-order");
}

#[test]
fn a_tool_is_not_offered_without_the_toolset() {
    Shop::with_order().person.unknown("find-order").has("there is no tool");
}

#[test]
fn a_tool_that_the_person_changes_is_announced() {
    let Shop { agent, person, .. } = &mut Shop::with_order();
    person.value(r#"(defn find-order! "Anew" {:pillion/tool true} [args] (str "got " (count (:text args))))"#);
    await_news(agent);
    assert_eq!(listed(agent, "find-order").unwrap()["description"], "Anew");
    assert_eq!(agent.ok("find-order", json!({"text": "x".repeat(200_000)})), "got 200000");
}

#[test]
fn a_tool_that_the_person_removes_is_announced() {
    let Shop { agent, person, .. } = &mut Shop::with_order();
    person.value("(ns-unmap *ns* 'find-order!)");
    await_news(agent);
    agent.unknown("find-order").has("there is no tool `find-order`");
}

#[test]
fn a_tool_runs_only_in_dev() {
    let Shop { agent, jvm, .. } = &mut Shop::with_order();
    let project = &jvm.1;
    for mode in ["readonly", "edit", "inspect"] {
        project.run(&["mode", mode]).ok();
        agent.err("find-order", json!({})).has(&format!("the `{mode}` mode does not allow")).has("pillion mode dev");
    }
    let mut guarded = project.mcp(&["--mode", "readonly", "--toolsets", "custom"]);
    assert_eq!(listed(&mut guarded, "find-order"), None);
    guarded.unknown("find-order").has("need the `dev` mode");
}

#[test]
fn bad_definitions_are_left_out_and_explained() {
    let Shop { agent, .. } = &mut Shop::open();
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
        ("repl_start", "true", ""),
    ];
    for (name, options, _) in cases {
        agent.value(&format!("(defn {name}- {{:pillion/tool {options}}} [_] :ran)").replace("twin?-", "twin?"));
    }
    agent.value("(def ^:pillion/tool number 1)");
    assert_eq!(agent.tools(), before);
    for (name, _, why) in cases.into_iter().filter(|(.., why)| !why.is_empty()) {
        agent.unknown(name).has(why);
    }
    agent.err("repl_start", json!({})).has("--toolsets custom,terminal");
    agent.unknown("number").has("#'user/number is not offered as a tool: it is not a function");
    assert_eq!(agent.value("(+ 1 2)"), "3");
    agent.ok("output_log", json!({})).has("#'user/evil- is not offered as a tool: `eval` is the name of a built-in");
}

#[test]
fn a_definition_that_throws_hides_no_other() {
    let Shop { agent, .. } = &mut Shop::open();
    agent.value(
        r#"(defn throws {:pillion/tool {:input-schema {:enum (reify java.util.Collection (iterator [_] (/ 1 0)))}}} [_])
           (defn sound {:pillion/tool true} [_] "ran")"#,
    );
    assert_eq!(agent.ok("sound", json!({})), "ran");
    agent.unknown("throws").has("reading its `:pillion/tool` threw").has("Divide by zero");
}

/// A call first asks only about the namespace where its tool was last seen.
#[test]
fn a_tool_that_moves_to_another_namespace_is_called_there() {
    let Shop { person, jvm, .. } = &mut Shop::open();
    let project = &jvm.1;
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

#[test]
fn an_endless_result_is_cut() {
    let Shop { agent, .. } = &mut Shop::open();
    agent.value(r#"(defn huge {:pillion/tool true} [_] {:all (range)})"#);
    let huge = result(agent, "huge", json!({}));
    huge["content"][0]["text"].as_str().unwrap().has("{:all (0 1 2").has("too large");
    assert!(huge["structuredContent"].is_null());
}

#[test]
fn exact_numbers_and_java_collections_become_json() {
    let Shop { agent, .. } = &mut Shop::open();
    agent.value(r#"(defn exact {:pillion/tool true} [_] {:big 12345678901234567890N :price 1.10M :java (java.util.HashMap. {"a" (int-array [1])})})"#);
    let exact = json!({"big": "12345678901234567890", "price": "1.10", "java": {"a": [1]}});
    assert_eq!(result(agent, "exact", json!({}))["structuredContent"], exact);
}

#[test]
fn keys_that_clash_give_no_json() {
    let Shop { agent, .. } = &mut Shop::open();
    agent.value(r#"(defn clash {:pillion/tool true} [_] {:a 1 "a" 2})"#);
    assert!(result(agent, "clash", json!({}))["structuredContent"].is_null());
}

#[test]
fn a_tool_has_its_own_timeout() {
    let Shop { agent, .. } = &mut Shop::open();
    agent.value(r#"(defn brief {:pillion/tool {:timeout-ms 50}} [_] (Thread/sleep 600000))"#);
    agent.err("brief", json!({})).has("timed out").has(":timeout-ms");
}

#[test]
fn a_tool_is_interrupted() {
    let mut shop = Shop::open();
    let call = shop.start_slow();
    shop.agent.ok("interrupt", json!({})).has("Interrupted");
    assert!(shop.agent.answer(call).is_error);
}

#[test]
fn a_tool_is_ended_by_a_change_of_mode() {
    let mut shop = Shop::open();
    let call = shop.start_slow();
    shop.jvm.1.run(&["mode", "inspect"]).ok();
    shop.agent.answer(call).text.has("changed the mode to `inspect`");
}

fn has_tools_which_go_with_its_repl(runtime: Runtime) {
    let project = Project::new();
    let nrepl = project.nrepl_in(".", runtime);
    let mut agent = project.mcp(&["--mode", "dev", "--toolsets", "custom"]);
    define_and_call(&mut agent);
    drop(nrepl);
    await_news(&mut agent);
    assert_eq!(listed(&mut agent, "find-order"), None);
}

#[test]
fn on_nbb_tools_work_and_go_with_the_repl() {
    has_tools_which_go_with_its_repl(Runtime::Nbb);
}

#[test]
fn on_basilisp_tools_work_and_go_with_the_repl() {
    has_tools_which_go_with_its_repl(Runtime::Basilisp);
}
