//! The server's peak memory over one call on a file of 14 MB.

use crate::harness::{Has, Project, Value, json};
use std::fs;

const SIZE: usize = 14_000_000;
const MOST_MEGABYTES: usize = 200;

fn repeated(open: &str, item: &str, close: &str) -> String {
    [open, &item.repeat(SIZE / item.len()), close].concat()
}

/// Each `N` in `item` becomes its number.
fn numbered(open: &str, item: &str, close: &str) -> String {
    let mut text = open.to_owned();
    for number in 0.. {
        text += &item.replace('N', &number.to_string());
        if text.len() >= SIZE {
            break;
        }
    }
    text + close
}

fn ones() -> String {
    repeated("[:first ", "1 ", "]")
}

fn nested() -> String {
    "[".repeat(SIZE / 2) + &"]".repeat(SIZE / 2)
}

#[track_caller]
fn stays_small(file: &str, text: String, tool: &str, input: Value, expected: &str) {
    let project = Project::new();
    let mut client = project.write(file, text).mcp(&["--mode", "edit"]);
    client.call(tool, input).text.has(expected);
    let status = fs::read_to_string(format!("/proc/{}/status", client.process.child.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_circumfix("VmHWM:", "kB")).unwrap();
    let megabytes = peak.trim().parse::<usize>().unwrap() / 1024;
    assert!(megabytes < MOST_MEGABYTES, "{tool} took {megabytes} MB");
}

/// A test for each row: its name, the file with its text, the call, and some of the answer.
macro_rules! tests {
    ($($name:ident: $file:literal, $text:expr, $tool:literal, $input:tt, $expected:literal;)*) => {$(
        #[test]
        fn $name() {
            stays_small($file, $text, $tool, json!($input), $expected);
        }
    )*};
}

tests! {
    lint_of_a_huge_map: "a.edn", numbered("{", "N 0 ", "}"), "lint", {}, "No findings";
    lint_of_a_huge_vector: "a.edn", ones(), "lint", {}, "No findings";
    lint_of_many_small_values: "a.edn", repeated("", "{:a [1]}\n", ""), "lint", {}, "No findings";
    lint_of_deep_data: "a.edn", nested(), "lint", {}, "nested more than";
    lint_of_a_set_of_repeats: "a.edn", repeated("#{", "1 ", "}"), "lint", {}, "duplicate element";
    lint_of_nothing_but_faults: "a.edn", repeated("", ")", ""), "lint", {}, "nothing to close";
    lint_of_data_in_code: "a.clj", ones(), "lint", {}, "only its syntax";
    lint_of_a_huge_call: "a.clj", repeated("(f ", "a ", ")"), "lint", {}, "only its syntax";
    lint_of_many_functions: "a.clj", numbered("(ns a)", &format!("(defn fN [x] {})\n", "(prn x)".repeat(30)), ""),
        "lint", {}, "0 errors";
    lint_of_countless_definitions: "a.clj", numbered("", "(def aN)\n", ""), "lint", {}, "only its syntax";
    balance_of_many_lines: "a.edn", repeated("", "[]\n", "["), "balance_brackets", {"path": "a.edn"}, "line 4666667";
    balance_of_a_huge_form: "a.edn", repeated("(f ", "a ", ""), "balance_brackets", {"path": "a.edn"}, "never closed";
    balance_of_deep_data: "a.edn", nested(), "balance_brackets", {"path": "a.edn"}, "balance";
    edit_of_a_huge_vector: "a.edn", ones(), "edit_forms",
        {"edits": [{"op": "replace", "path": "a.edn", "target": ":first", "code": ":new"}]}, ":new";
    edit_that_matches_everywhere: "a.edn", ones(), "edit_forms",
        {"edits": [{"op": "delete", "path": "a.edn", "target": "1"}]}, "matches over";
    edit_among_countless_definitions: "a.clj", numbered("", "(def aN)\n", ""), "edit_forms",
        {"edits": [{"op": "replace", "path": "a.clj", "target": "a7", "code": "(def b)"}]}, "(def b)";
}
