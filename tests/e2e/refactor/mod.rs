//! Renames, moves and requires, as cases in `cases/*.txt`. A real JVM must get the same value before and after each.
//!
//! A case starts with `;;; title` and a line of edits as JSON. Each `;; @path` starts a file. What follows `;;=>` is the
//! answer without its diff, and each file that changed. `UPDATE_GENERATED=1` writes that anew.

use crate::harness::*;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

fn files(root: &Path) -> BTreeMap<String, String> {
    let all = ignore::Walk::new(root).flatten().filter(|file| file.path().is_file());
    let name = |path: &Path| path.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/");
    all.map(|file| (name(file.path()), fs::read_to_string(file.path()).unwrap())).collect()
}

/// What came of one case, whose files are saved as `saved` makes them. Both versions are copied into `judged`.
fn outcome(case: &str, saved: fn(&str) -> String, judged: Option<(&Project, usize)>) -> String {
    let (project, mut parts) = (Project::new(), case.split("\n;; @"));
    let edits: Value = serde_json::from_str(parts.next().unwrap().split_once('\n').unwrap().1).unwrap();
    for (path, text) in parts.map(|part| part.split_once('\n').unwrap()) {
        project.write(path, saved(&format!("{}\n", text.trim_end())));
    }
    let before = files(&project.root);
    let answer = project.mcp(&["--mode", "edit"]).call("edit_forms", json!({"edits": edits})).text;
    let after = files(&project.root);
    for (folder, files) in [("before", &before), ("after", &after)] {
        for ((judged, number), (path, text)) in judged.iter().flat_map(|it| files.iter().map(move |file| (it, file))) {
            judged.write(format!("{number}/{folder}/{path}"), text);
        }
    }
    let is_diff = |line: &&str| {
        line.starts_with(['+', '-', ' ', '@']) || after.keys().any(|it| line.starts_with(&format!("{it} ")))
    };
    let mut text = String::from_iter(answer.lines().filter(|line| !is_diff(line)).map(|line| format!(";;=> {line}\n")));
    text.extend(before.keys().filter(|path| !after.contains_key(*path)).map(|path| format!(";;=> {path} is gone\n")));
    let changed = after.iter().filter(|(path, text)| before.get(*path) != Some(text));
    text.extend(changed.map(|(path, text)| format!(";; {path}\n{text}")));
    text
}

fn run(topic: &str) {
    let (judged, file) = (Project::new(), repository().join(format!("tests/e2e/refactor/cases/{topic}.txt")));
    let (saved, mut now) = (fs::read_to_string(&file).unwrap(), Vec::new());
    for (number, case) in saved.split(";;; ").skip(1).enumerate() {
        let given = case.split(";;=>").next().unwrap().trim_end();
        let result = outcome(given, str::to_owned, Some((&judged, number)));
        let on_windows = outcome(given, |text| text.replace('\n', "\r\n"), None);
        assert_eq!(on_windows.replace("\r\n", "\n"), result, "{given}");
        assert!(
            on_windows.lines().all(|line| line.starts_with(";;") || on_windows.contains(&format!("{line}\r\n"))),
            "{on_windows:?}"
        );
        now.push(format!(";;; {given}\n{result}"));
    }
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&file, now.join("\n")).unwrap();
    } else {
        now.join("\n").split(";;; ").zip(saved.split(";;; ")).for_each(|(now, saved)| assert_eq!(now, saved));
    }
    let mut java = judged.command(Nrepl::java());
    java.args(["-XX:TieredStopAtLevel=1", "-cp", &Nrepl::clojure(), "clojure.main"]);
    let verdicts =
        finish(java.arg(repository().join("tests/e2e/refactor/judge.clj")).arg(now.len().to_string()), "").ok();
    assert_eq!(verdicts.lines().count(), now.len());
    now.iter().zip(verdicts.lines()).for_each(|(case, verdict)| assert_eq!(verdict, "same", "{case}"));
}

#[test]
fn moves() {
    run("moves");
}

#[test]
fn renames() {
    run("renames");
}

#[test]
fn requires_and_within() {
    run("requires");
}
