//! The rules, as cases in `cases/*.txt`, with a real JVM as the judge of what is an error.
//!
//! A case starts with `;;; title`. Its text is src/a.clj, or the file that a line `;; path` names. The lines that start
//! with `;;=>` are what lint must say, and `UPDATE_GENERATED=1` writes them anew.

use super::*;
use std::fs;

struct Case {
    /// As written, without what is expected.
    text: String,
    found: Vec<String>,
}

/// Lints each case of `topic` as a project of its own, in the folder that has its number.
fn run(topic: &str, flags: &[&str]) -> (Project, Vec<Case>) {
    let (project, file) = (Project::new(), repository().join(format!("tests/e2e/lint/cases/{topic}.txt")));
    let saved = fs::read_to_string(&file).unwrap();
    let mut cases = Vec::new();
    for (number, case) in saved.split(";;; ").skip(1).enumerate() {
        let text = String::from_iter(case.split_inclusive('\n').filter(|line| !line.starts_with(";;=>")));
        let mut parts = text[text.find('\n').unwrap()..].split("\n;; src/");
        let first = parts.next().map(str::trim).filter(|code| !code.is_empty()).map(|code| ("a.clj", code));
        for (name, code) in first.into_iter().chain(parts.map(|part| part.split_once('\n').unwrap())) {
            project.write(format!("{number}/src/{name}"), code);
        }
        resolve(&project, number.to_string(), &[]);
        cases.push(Case { text: text.trim_end().to_owned(), found: Vec::new() });
    }
    for line in lint(&project, flags).stdout.lines() {
        let (number, finding) = line.split_once("/src/").unwrap();
        cases[number.parse::<usize>().unwrap()].found.push(finding.trim_prefix("a.clj:").to_owned());
    }
    let written = |case: &Case| {
        let expected = String::from_iter(case.found.iter().map(|finding| format!(";;=> {finding}\n")));
        format!(";;; {}\n{expected}", case.text)
    };
    let now = Vec::from_iter(cases.iter().map(written)).join("\n");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&file, &now).unwrap();
    } else {
        now.split(";;; ").zip(saved.split(";;; ")).for_each(|(now, saved)| assert_eq!(now, saved));
    }
    (project, cases)
}

/// A case must have an error just if loading `a`, or calling its `run`, throws.
fn judged(topic: &str) {
    let (project, cases) = run(topic, &[]);
    let judge = repository().join("tests/e2e/lint/judge.clj");
    let mut java = project.command(Nrepl::java());
    java.args(["-XX:TieredStopAtLevel=1", "-cp", &Nrepl::clojure(), "clojure.main"]).arg(judge);
    let verdicts = finish(java.arg(cases.len().to_string()), "").ok();
    assert_eq!(verdicts.lines().count(), cases.len());
    let disagreements = cases.iter().zip(verdicts.lines()).filter(|(case, verdict)| {
        case.found.iter().any(|finding| finding.contains(": error: ")) != verdict.starts_with("throws")
    });
    let told = String::from_iter(disagreements.map(|(case, it)| format!("{}\n{:?}\n{it}\n\n", case.text, case.found)));
    assert!(told.is_empty(), "lint and the JVM disagree:\n{told}");
}

#[test]
fn names() {
    judged("names");
}

#[test]
fn calls_and_forms() {
    judged("forms");
}

#[test]
fn java() {
    judged("java");
}

#[test]
fn macros() {
    judged("macros");
}

#[test]
fn slips() {
    judged("slips");
}

#[test]
fn other_platforms() {
    run("platforms", &[]);
}

#[test]
fn what_is_only_worth_knowing() {
    run("info", &["--all"]);
}

#[test]
fn the_table_of_standard_vars_is_what_a_jvm_has() {
    let project = resolved();
    let script = "(doseq [n '[clojure.core clojure.string clojure.set clojure.test clojure.java.io clojure.walk]]
                    (require n)
                    (doseq [name (keys (ns-publics n))] (println (str \"#'\" n \"/\" name))))";
    let mut java = project.command(Nrepl::java());
    let vars = finish(java.args(["-cp", &Nrepl::clojure(), "clojure.main", "-e", script]), "").ok();
    assert!(vars.lines().count() > 700);
    // With no classpath, only the table can know them.
    let bare = Project::new();
    bare.write("src/a.clj", format!("(ns a (:require clojure.set clojure.test))\n{vars}#'clojure.core/nope"));
    let found = lint(&bare, &[]).stdout;
    assert_eq!(found.has("clojure.core has no `nope`").lines().count(), 1, "{found}");
}
