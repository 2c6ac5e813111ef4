//! With a real REPL. The look-ups run in the default mode, and a second client in `dev` sets the scene.

use super::*;

pub const LIBRARIES: [&str; 5] = ["medley", "instaparse", "test.check", "tools.reader", "honeysql"];

#[test]
fn on_the_jvm() {
    let project = shop();
    let _repl = project.nrepl_in(".", Runtime::Jvm(&LIBRARIES));
    let (mut client, mut dev) = (project.mcp(&[]), project.mcp(&["--mode", "dev"]));
    the_repl_speaks_first(&project, &mut client, &mut dev);
    only_what_differs_is_said_to(&project, &mut client, &mut dev);
    nothing_is_run(&mut client, &mut dev);
    the_source_agrees_with_the_repl(&mut dev);
}

fn the_repl_speaks_first(project: &Project, client: &mut Client, dev: &mut Client) {
    info(client, "shop.cart/total").has("(from disk; not loaded in the REPL)");
    client
        .ok("symbol_info", json!({"symbol": "str/join", "ns": "shop.cart"}))
        .has("string.clj:")
        .has("(from the REPL)");
    info(client, "medley.core/map-vals").has("medley/core.clj").has("not loaded");

    dev.value("(require 'shop.price)");
    let list = client.ok("list_namespaces", json!({}));
    list.has("loaded:\nshop.price src/").has("not loaded:\nshop.cart src/").has(" clojure.string ").lacks("pillion.");
    info(client, "shop.price/sum").has("function at src/shop/price.clj:3 (from the REPL)\nAdds prices.");

    dev.ok("eval", json!({"ns": "shop.price", "code": "(defn sum \"Newer.\" [a b]) (def extra 1)"}));
    let redefined = client.ok("symbol_info", json!({"symbol": "shop.price/sum", "source": true}));
    redefined.has("sum ([a b])").has("src/shop/price.clj:3 (from the REPL, where it was redefined").has("Newer.");
    redefined.has("source on disk:\n(defn sum \"Adds prices.\"");
    info(client, "shop.price/extra String").has("no definition found on disk").has("java.lang.String\nclass");
    missing(client, "extra").has("Did you mean shop.price/extra");
    missing(client, "shop.price/map").has("shop.price has no `map`");

    project.write("src/shop/price.clj", PRICE.replace("tax [n]", "tax [n rate]") + "(def added 1)");
    info(client, "shop.price/tax").has("([n])").has("the file has a different definition");
    let vars = client.ok("ns_publics", json!({"ns": "shop.price"}));
    vars.has("sum [items] (differs at the REPL)")
        .has("def added (not loaded)")
        .has("on disk\nextra")
        .has("cost [thing]\n");
    client.err("symbol_info", json!({"symbol": "map", "repl": "other"})).has("no REPL `other`");
}

fn only_what_differs_is_said_to(project: &Project, client: &mut Client, dev: &mut Client) {
    project
        .write("src/twin.clj", "(ns twin) (defn now []) (defn then \"Doc.\" [])")
        .write("src/twin.cljs", "(ns twin) (defn now [js]) (def dom)");
    project.write("src/typing.clj", "(ns typing) (defmacro defn [name doc & more] `(def ~name ~(str 'Typed. doc) 1))");
    project.write("src/typed.clj", "(ns typed (:require [typing :as t])) (t/defn f \"F.\" [x] x)");
    dev.value("(require 'twin 'typed)");
    client.ok("ns_publics", json!({"ns": "twin"})).has("and the REPL").lacks("differs").lacks("not loaded");
    client.ok("ns_publics", json!({"ns": "src/twin.cljs"})).has("twin (from disk)\n").lacks("REPL");
    info(client, "typed/f").has("(from the REPL)\nTyped.F.");
    project.write("src/twin.clj", "(ns twin) (defn now \"New.\" [])");
    info(client, "twin/now").has("the file has a different definition");
}

fn nothing_is_run(client: &mut Client, dev: &mut Client) {
    for text in
        ["clojure.data__init", "clojure.data__init/x", "#=(def ran 1)", "\") (def ran 1) (\"", "clojure.data/diff"]
    {
        client.call("symbol_info", json!({"symbol": text}));
        client.call("symbol_info", json!({"symbol": "x", "ns": text}));
        client.call("ns_publics", json!({"ns": text}));
    }
    assert_eq!(dev.value("[(find-ns 'clojure.data) (some #(get (ns-interns %) 'ran) (all-ns))]"), "[nil nil]");
}

/// Compares the answers of a workspace without a REPL to the metadata that the REPL has.
fn the_source_agrees_with_the_repl(dev: &mut Client) {
    let offline = Project::new();
    let jars = [Nrepl::clojure()].into_iter().chain(LIBRARIES.map(|name| format!("/usr/share/java/{name}.jar")));
    offline.write("deps.edn", "{}").write(".cpcache/1.cp", Vec::from_iter(jars).join(":"));
    let mut client = offline.mcp(&[]);
    let mut namespaces = vec!["clojure.core".to_owned()];
    for filter in ["medley.", "instaparse.", "clojure.test.check", "clojure.tools.reader", "honey"] {
        let listed = client.ok("list_namespaces", json!({"filter": filter}));
        namespaces.extend(listed.lines().nth(1).unwrap().split(' ').map(String::from));
    }
    let file = offline.home.join("vars.edn");
    dev.value(&format!("({} '[{}] {file:?})", include_str!("public_vars.clj"), namespaces.join(" ")));
    let vars = pillion_syntax::edn::read(&offline.read(&file)).unwrap();

    let squeezed = |text: &str| text.replace([' ', '\n', '\t', ','], "");
    let (mut written, mut different, mut unwritten) = (0, Vec::new(), Vec::new());
    for var in vars.as_items().unwrap() {
        let field = |key| var.get(key).and_then(|value| value.as_str()).unwrap_or_default();
        let answer = client.call("symbol_info", json!({"symbol": field("name")}));
        // `->T` is described, but no one wrote its doc.
        if answer.is_error
            || answer.text.contains("written in Java")
            || field("doc").contains("actory function for class")
        {
            unwritten.extend(answer.is_error.then(|| field("name")));
            continue;
        }
        written += 1;
        let mut lines = answer.text.splitn(3, '\n');
        let (heading, doc) = (lines.next().unwrap(), lines.nth(1).unwrap_or_default());
        if squeezed(heading) != squeezed(&[field("name"), field("arglists")].concat())
            || squeezed(doc) != squeezed(field("doc"))
        {
            different.push(field("name"));
        }
    }
    let figures = format!("{written} written out; these differ: {different:?}; these were not found: {unwritten:?}");
    println!("{figures}");
    assert!(written > 1200 && different.len() * 50 <= written && unwritten.len() * 20 <= written, "{figures}");
}

#[test]
fn on_nbb_and_basilisp() {
    for runtime in [Runtime::Nbb, Runtime::Basilisp] {
        let project = Project::new();
        let _repl = project.nrepl_in(".", runtime);
        let (mut client, mut dev) = (project.mcp(&[]), project.mcp(&["--mode", "dev"]));
        dev.value("(ns shop.tax)");
        dev.ok("eval", json!({"ns": "shop.tax", "code": "(defn rate \"The rate.\" [country] 1)"}));
        let answer = client.ok("symbol_info", json!({"symbol": "rate inc", "ns": "shop.tax"}));
        answer.has("shop.tax/rate ([country])").has("The rate.").has("core/inc").lacks("no part");
        client.ok("ns_publics", json!({"ns": "shop.tax"})).has("rate [country]");
        client.ok("list_namespaces", json!({"filter": "shop"})).has("shop.tax");

        if matches!(runtime, Runtime::Nbb) {
            project.write("src/both.cljc", "(ns both)\n#?(:clj (defn now [jvm])\n:cljs (defn now [js]))");
            dev.value("(require 'both)");
            info(&mut client, "both/now").has("([js])").has("both.cljc:3, for :cljs (from the REPL)");
            client.ok("ns_publics", json!({"ns": "both"})).has("3 defn now [js] (cljs)");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_frozen_jvm_is_waited_for_once() {
    use rustix::process::{Pid, Signal, kill_process};
    let project = shop();
    let repl = project.nrepl();
    let mut client = project.mcp(&[]);
    info(&mut client, "map").has("(from the REPL)");

    kill_process(Pid::from_child(&repl.process.child), Signal::STOP).unwrap();
    info(&mut client, "map").has("(from disk)").has("The REPL had no part in this: no answer within 5 s");
    info(&mut client, "map").has("(from disk)").has("it has stopped answering");
    client.ok("ns_publics", json!({"ns": "shop.price"})).has("defn sum").has("it has stopped answering");
    client.ok("list_namespaces", json!({})).has("shop.cart").has("it has stopped answering").lacks("no REPL");

    kill_process(Pid::from_child(&repl.process.child), Signal::CONT).unwrap();
    wait_until("the REPL is heard again", || info(&mut client, "map").contains("(from the REPL)"));
}
