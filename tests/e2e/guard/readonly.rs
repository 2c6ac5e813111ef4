//! What `readonly` refuses and allows.

use crate::harness::*;
use pillion::features::guard::known::{KNOWN, Known};

/// The input of `eval` and the expected text, for each line of a table.
fn cases(table: &str) -> Vec<(Value, &str)> {
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with(";;"));
    let cases = lines.map(|line| {
        let (code, expected) = line.rsplit_once(" => ").expect(line);
        let (ns, code) = code.strip_prefix("in ").and_then(|rest| rest.split_once(": ")).unwrap_or(("user", code));
        (json!({"code": code, "ns": ns}), expected)
    });
    cases.collect()
}

#[track_caller]
fn check_all(client: &mut Client, cases: Vec<(Value, &str)>, is_right: impl Fn(&Answer, &str) -> bool) {
    let wrong = cases.into_iter().filter_map(|(input, expected)| {
        let answer = client.call("eval", input.clone());
        (!is_right(&answer, expected)).then(|| format!("{input}\nexpected {expected}\n{}", answer.text))
    });
    let wrong = Vec::from_iter(wrong);
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn refuses_every_way_round() {
    super::at_app(|project, _| {
        let client = &mut super::readonly(project);
        let cases = cases(include_str!("refused.txt"));
        assert!(cases.len() >= 60);
        check_all(client, cases, |answer, part| super::is_refusal(answer) && answer.text.contains(part));
        client.err("eval", json!({"code": "1 ; a lone CR ends a comment\r(app/trip!)"})).has("`app/trip!`");
        client.err("eval", json!({"code": "1", "ns": "user) (app/trip!"})).has("namespace");
        client.err("eval", json!({"code": "1", "ns": "clojure.data"})).has("clojure.data");
        client.err("eval", json!({"code": "(count [1]"})).has("never closed");
        client.err("eval", json!({"code": "1 ".repeat(40_000)})).has("60 KB");
        // Passed as a value, `sort` keeps only the arity that takes no comparator.
        client.err("eval", json!({"code": "(mapv sort [app/trip!] [[1 2]])"})).has("Wrong number of args");
    });
}

#[test]
fn allows_ordinary_inspection() {
    super::at_app(|project, _| {
        let client = &mut super::readonly(project);
        let cases = cases(include_str!("allowed.txt"));
        assert!(cases.len() >= 40);
        check_all(client, cases, |answer, value| {
            answer.text.lines().any(|line| line.strip_prefix("=> ") == Some(value))
        });
    });
}

#[test]
fn sees_names_change() {
    super::at_app(|project, dev| {
        let client = &mut super::readonly(project);
        let ask = json!({"code": "(inc 1)", "ns": "changing"});
        dev.value("(binding [*ns* (create-ns 'changing)] (refer-clojure))");
        client.ok("eval", ask.clone()).has("=> 2");
        dev.value("(ns-unmap 'changing 'inc) (intern 'changing 'inc app/trip!)");
        client.err("eval", ask).has("`changing/inc`");
        dev.value("(remove-ns 'changing)");
    });
}

#[test]
fn knows_what_each_function_calls() {
    // It loads what the other tests expect not to be loaded.
    let super::App { dev, .. } = &mut super::App::start();
    dev.value("(require 'clojure.data 'clojure.math)");
    let mut rows = Vec::new();
    for (name, known) in KNOWN.iter() {
        let Known::Function(takes) = known else { continue };
        let arities = (0..=5).filter_map(|count| takes.roles(count));
        rows.push(format!("\"[{name} {}]\"", format!("{:?}", Vec::from_iter(arities)).to_lowercase()));
    }
    let mut sweep = |rows: &str| dev.value(&format!("({} [{rows}])", include_str!("sweep.clj")));
    sweep(&rows.join(" ")).has(":guilty []").has(":thorough true");
    // The sweep finds the traps that the table avoids.
    let naive = r#""[isa? [[data data data]]]" "[sort [[function data]]]" "[re-find [[data]]]""#;
    sweep(naive).has(":guilty [isa? sort re-find]");
}
