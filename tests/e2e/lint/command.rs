//! `pillion lint`.

use super::*;

#[test]
fn findings_go_to_stdout_and_only_an_error_fails() {
    let project = resolved();
    project.write("src/a.clj", "(ns a)\n(defn f [x] (when x))\n").write("src/b.clj", "(ns b)\n(nope)\n");
    let warned = lint(&project, &["src/a.clj"]);
    assert_eq!(warned.code, 0);
    warned.stderr.has("0 errors and 1 warning in 1 file checked.");
    assert!(warned.stdout.starts_with("src/a.clj:2:14: warning: this `when` has no body"), "{}", warned.stdout);
    let failed = lint(&project, &[]);
    assert_eq!((failed.code, failed.stdout.lines().count()), (1, 2));
    let misused = lint(&project, &["gone.clj"]);
    assert_eq!(misused.code, 2);
    misused.stderr.has("no file or folder gone.clj");
}

#[test]
fn a_file_is_judged_in_its_project_from_any_folder() {
    let project = resolved();
    project.write("src/a.clj", "(ns a (:require b))\n(b/f 1)\n").write("src/b.clj", "(ns b)\n(defn f [] 1)\n");
    for (folder, path) in [(project.path("src"), "a.clj".into()), (project.home.clone(), project.path("src/a.clj"))] {
        finish(pillion(&project).current_dir(folder).arg("lint").arg(path), "").stdout.has("a.clj:2:2: error: `b/f`");
    }
}

#[test]
fn a_file_saved_on_windows_gives_the_same_findings_and_its_mark_is_one_more() {
    let (project, text) = (resolved(), "(ns a)\n(defn f [x]\n  (when x\n    (nope))\n    (inc x))\n");
    let clean = lint(project.write("src/a.clj", text), &[]).stdout;
    assert_eq!(lint(project.write("src/a.clj", text.replace('\n', " \r\n")), &[]).stdout, clean);
    let marked = lint(project.write("src/a.clj", format!("\u{feff}{text}")), &[]).stdout;
    marked.has("1:1: error: the file starts with a byte order mark").has(&clean);
}

#[test]
fn what_cannot_be_checked_is_said_once_and_not_reported() {
    let project = Project::new();
    project.write("deps.edn", "{:deps {no.such/library {:mvn/version \"1\"}}}");
    let code = "(:require [no.such.library :as lib :refer [defthing]]) (:import no.such.Type))
                (defthing x [y] (lib/f y (Type/any)))";
    project.write("src/a.clj", format!("(ns a {code}")).write("src/b.clj", format!("(ns b {code}"));
    let run = lint(&project, &[]);
    assert_eq!((run.code, &*run.stdout, run.stderr.matches("Not checked").count()), (0, "", 1), "{}", run.stderr);
    run.stderr.has("1 namespace not on any known classpath (no.such.library)");
}

#[test]
fn no_code_of_the_repository_runs() {
    let project = resolved();
    let code = "(ns a)\n(defmacro m [x] (spit \"ran\" 1) `(inc ~x))\n(m nope)\n#=(spit \"ran\" 1)\n";
    lint(project.write("src/a.clj", code), &[]).stdout.has("`nope` is not defined");
    assert!(!project.path("ran").exists());
}

#[test]
fn templates_under_resources_are_left_out() {
    let project = resolved();
    project.write("resources/new/core.clj", "(ns {{name}}.core)\n").write("resources/config.edn", "{:odd}");
    let run = lint(&project, &[]);
    run.stdout.has("config.edn:1:1: error").lacks("core.clj");
    run.stderr.has("Left out: 1 file of templates.");
}
