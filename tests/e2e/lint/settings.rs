//! What libraries and clj-kondo's settings say of macros.

use super::*;
use std::io::Write;

fn jar(project: &Project, files: &[(&str, &str)]) -> String {
    let path = project.home.join("library.jar");
    let mut jar = zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
    for (name, text) in files {
        jar.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        jar.write_all(text.as_bytes()).unwrap();
    }
    jar.finish().unwrap();
    path.display().to_string()
}

const USER: &str = "(ns a (:require [lib.core :as lib]))\n(defn f [] (lib/with [x 1] (+ x nope)))\n";
const OPAQUE: &str = "(ns lib.core) (defmacro with [& forms] (read-string (pr-str (cons 'let forms))))";

#[test]
fn a_macro_in_a_jar_is_known_by_its_source() {
    let project = Project::new();
    let source = "(ns lib.core) (defmacro with [bindings & forms] `(let ~bindings ~@forms))";
    resolve(&project, "", &[&jar(&project, &[("lib/core.clj", source)])]);
    lint(project.write("src/a.clj", USER), &[]).stdout.has("error: `nope` is not defined").lacks("`x`");
}

#[test]
fn lint_as_tells_a_shape_that_the_source_does_not() {
    let (project, config) = (Project::new(), "{:lint-as {lib.core/with clojure.core/let}}");
    resolve(&project, "", &[&jar(&project, &[("lib/core.clj", OPAQUE)])]);
    assert_eq!(lint(project.write("src/a.clj", USER), &[]).stdout, "");
    lint(project.write(".clj-kondo/config.edn", config), &[]).stdout.has("`nope` is not defined").lacks("`x`");

    jar(&project, &[("lib/core.clj", OPAQUE), ("clj-kondo.exports/lib/core/config.edn", config)]);
    lint(project.write(".clj-kondo/config.edn", "{}"), &[]).stdout.has("`nope` is not defined");
}

#[test]
fn excluded_files_are_left_out() {
    let project = resolved();
    project.write("src/old/a.clj", "(nope)").write(".clj-kondo/config.edn", "{:exclude-files \"^src/old\"}");
    let run = lint(&project, &[]);
    assert_eq!((run.code, &*run.stdout), (0, ""));
    run.stderr.has("Left out: 1 file that .clj-kondo/config.edn excludes.");
}
