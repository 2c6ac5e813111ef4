//! A whole conversation in Claude Code's events: the start, each tool before and after, and the stop.

use super::{context, hook, reason};
use crate::harness::*;
use std::cell::Cell;
use std::fs;

const PRICES: &str = "src/shop/prices.clj";
const CART: &str = "src/shop/cart.clj";

struct Agent<'p> {
    project: &'p Project,
    name: &'static str,
    calls: Cell<u32>,
}

impl<'p> Agent<'p> {
    fn new(project: &'p Project, name: &'static str) -> Self {
        Self { project, name, calls: Cell::new(0) }
    }

    fn send(&self, name: &str, fields: &Value) -> Value {
        let mut event = fields.clone();
        event["hook_event_name"] = json!(name);
        event["session_id"] = json!(self.name);
        event["cwd"] = json!(self.project.path("src"));
        hook(self.project, &[], &event)
    }

    fn begin(&self, tool: &str, input: Value) -> Value {
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": self.calls.get().to_string()});
        self.calls.update(|count| count + 1);
        assert_eq!(self.send("PreToolUse", &call), Value::Null);
        call
    }

    fn edit(&self, file: &str, old: &str, new: &str) -> Value {
        let call = self.begin("Write", json!({"file_path": self.project.path(file)}));
        replace(self.project, file, old, new);
        self.send("PostToolUse", &call)
    }

    fn shell(&self, effect: impl FnOnce()) -> Value {
        let call = self.begin("Bash", json!({"command": "./script"}));
        effect();
        self.send("PostToolUse", &call)
    }

    fn stop(&self, is_sent_back: bool) -> Value {
        self.send("Stop", &json!({"stop_hook_active": is_sent_back}))
    }
}

fn replace(project: &Project, file: &str, old: &str, new: &str) {
    project.write(file, project.read(file).has(old).replace(old, new));
}

#[test]
fn only_what_the_agent_newly_broke_is_told_with_a_server_and_without() {
    for is_served in [false, true] {
        let project = Project::sample("shop");
        replace(&project, CART, "(atom {})", "(atom old-slip)");
        let _server = is_served.then(|| project.serve(&[]));
        let agent = Agent::new(&project, "a");
        assert_eq!(agent.edit(CART, "500", "400"), Value::Null);
        reason(&agent.edit(PRICES, "[cents]", "[cents rate]")).has("cart.clj:6:").has("cart.clj:9:").lacks("old-slip");
        assert_eq!(agent.edit(PRICES, "20% tax", "tax"), Value::Null);
        assert_eq!(agent.shell(|| replace(&project, PRICES, "[cents rate]", "[cents]")), Value::Null);

        replace(&project, PRICES, "(atom 0)", "(atom persons-slip)");
        reason(&agent.shell(|| replace(&project, CART, "defn total", "defn sum")))
            .has("cart_test.clj:7:")
            .lacks("slip");
        assert_eq!(agent.shell(|| ()), Value::Null);
        reason(&agent.shell(|| _ = project.write("src/shop/new/a.clj", "(ns shop.new.a)\n(inc)\n"))).has("a.clj:2:");

        let moved = project.path("src/shop/prices.cljc");
        assert_eq!(agent.shell(|| fs::rename(project.path(PRICES), &moved).unwrap()), Value::Null);
        reason(&agent.shell(|| fs::remove_file(&moved).unwrap())).has("cart.clj:2:").has("shop.prices");
    }
}

#[test]
fn what_a_bracket_fault_hid_is_told_once_it_is_mended() {
    let project = Project::sample("shop");
    let agent = Agent::new(&project, "a");
    replace(&project, PRICES, "(atom 0)", "(atom old-slip)");
    reason(&agent.edit(PRICES, "[cents]", "[cents rate")).has("does not read");
    reason(&agent.edit(PRICES, "20% tax", "tax")).has("does not read");
    reason(&agent.edit(PRICES, "[cents rate", "[cents rate]")).has("cart.clj:6:").lacks("old-slip");
}

#[test]
fn a_file_that_did_not_read_before_is_not_held_against_the_agent() {
    let project = Project::sample("shop");
    let agent = Agent::new(&project, "a");
    replace(&project, PRICES, "(atom 0))", "(atom 0)");
    assert_eq!(agent.edit(PRICES, "20% tax", "tax"), Value::Null);
    assert_eq!(agent.shell(|| _ = project.write("resources/core.clj", "(ns {{name}}.core\n")), Value::Null);
}

#[test]
fn calls_that_overlap_or_fail_are_checked_and_a_second_hook_is_silent() {
    let project = Project::sample("shop");
    let (agent, other) = (Agent::new(&project, "a"), Agent::new(&project, "b"));
    let call = agent.begin("Bash", json!({"command": "./script"}));
    replace(&project, PRICES, "[cents]", "[cents rate]");
    assert_eq!([other.shell(|| ()), agent.shell(|| ())], [Value::Null, Value::Null]);
    let answer = agent.send("PostToolUseFailure", &call);
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap().has("cart.clj:6:");
    assert_eq!(agent.send("PostToolUseFailure", &call), Value::Null);
    context(&agent.edit(CART, "(atom {})", "(when carts)")).has("no body");
}

#[test]
fn outside_a_clojure_project_it_says_and_keeps_nothing() {
    let project = Project::new();
    let agent = Agent::new(project.write(".git/HEAD", "").write("package.json", "{}"), "a");
    let answers = [agent.send("SessionStart", &json!({})), agent.shell(|| ()), agent.edit("package.json", "{}", "{")];
    assert!(answers.iter().chain([&agent.stop(false)]).all(Value::is_null));
    assert_eq!(project.home.read_dir().unwrap().count(), 0);
}

#[test]
fn a_cache_that_cannot_be_written_fails_no_tool_and_an_edit_is_still_checked() {
    let project = Project::sample("shop");
    project.write(project.home.join(".cache"), "");
    reason(&Agent::new(&project, "a").edit(PRICES, "(atom 0)", "(atom slip)")).has("slip");
}

#[test]
fn what_is_unused_for_a_week_is_deleted_and_the_present_texts_stay() {
    let project = Project::sample("shop");
    let (agent, cache) = (Agent::new(&project, "a"), project.home.join(".cache/pillion/hooks"));
    let all = |shelf: &str| Vec::from_iter(cache.join(shelf).read_dir().unwrap().map(|entry| entry.unwrap().path()));
    agent.shell(|| replace(&project, PRICES, "120", "130"));
    assert_eq!(all("texts").len(), 5);
    for file in [all("texts"), all("calls"), all("conversations"), vec![cache.join("swept")]].concat() {
        fs::File::options().write(true).open(file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    agent.shell(|| ());
    assert_eq!(["texts", "calls", "conversations"].map(|shelf| all(shelf).len()), [4, 1, 0]);
    reason(&agent.shell(|| replace(&project, PRICES, "[cents]", "[cents rate]"))).has("cart.clj:6:");
}

#[test]
fn at_a_stop_in_dev_a_new_failure_is_handed_back_once() {
    let project = Project::sample("shop");
    project.write("src/shop/spare.clj", "(ns shop.spare)\n");
    project.write("test/shop/old_test.clj", "(ns shop.old-test (:use clojure.test))\n(deftest broken (is false))\n");
    let (nrepl, agent) = (project.nrepl(), Agent::new(&project, "a"));
    let greeting = || agent.send("SessionStart", &json!({}))["hookSpecificOutput"]["additionalContext"].to_string();
    greeting().has(&nrepl.port.to_string()).has("mode is inspect").has("symbol_info").lacks("run_tests");

    let _server = project.serve(&[]);
    assert_eq!(agent.edit(PRICES, "120", "130"), Value::Null);
    assert_eq!(agent.stop(false), Value::Null);
    project.run(&["log"]).ok().lacks("run_tests");
    project.run(&["mode", "dev"]).ok();
    greeting().has(&nrepl.port.to_string()).has("mode is dev").has("run_tests");
    assert_eq!(Agent::new(&project, "b").stop(false), Value::Null);
    reason(&agent.stop(false)).has("FAIL shop.cart-test/totals").lacks("old-test");
    assert_eq!(agent.stop(false), Value::Null);

    // The failure is no longer new.
    agent.edit(PRICES, "(* cents 130)", "(* 130 cents)");
    assert_eq!(agent.stop(false), Value::Null);
    agent.shell(|| replace(&project, PRICES, "130", "140"));
    assert_eq!(agent.stop(true), Value::Null);
    agent.shell(|| fs::remove_file(project.path("src/shop/spare.clj")).unwrap());
    agent.edit(PRICES, "140", "120");
    assert_eq!(agent.stop(false), Value::Null);
    project.run(&["log"]).ok().has("hook run_tests (dev, ok, ");

    let call = agent.begin("mcp__pillion__edit_forms", json!({}));
    replace(&project, CART, "500", "unknown");
    assert_eq!(agent.send("PostToolUse", &call), Value::Null);
    reason(&agent.stop(false)).has("does not load");
    agent.edit(CART, "unknown", "500");
    assert_eq!(agent.stop(false), Value::Null);

    // Tests that the REPL lacks a library for keep no others from running, and are told of once.
    let stuck = "(ns shop.stuck-test (:use clojure.test) (:require absent.library shop.cart))";
    project.write("test/shop/stuck_test.clj", format!("{stuck}\n(deftest stuck (is (shop.cart/total [])))\n"));
    agent.edit(PRICES, "120", "150");
    reason(&agent.stop(false)).has("shop.stuck-test").has("FAIL shop.cart-test/totals");
    agent.edit(PRICES, "150", "120");
    assert_eq!(agent.stop(false), Value::Null);

    agent.shell(|| fs::remove_file(project.path(PRICES)).unwrap());
    reason(&agent.stop(false)).has("shop/prices");
}
