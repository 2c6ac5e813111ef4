//! Every top-level form of thirteen real libraries, replaced with itself.

use super::*;
use pillion_syntax::position::Lines;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::Command;

/// The Clojure files in the packages that tests/needs/edits.sh lists, with LF.
fn sources() -> BTreeMap<String, String> {
    let needs = fs::read_to_string(repository().join("tests/needs/edits.sh")).unwrap();
    let listed =
        finish(Command::new("dpkg").arg("-L").args(needs.split('"').nth(1).unwrap().split_whitespace()), "").ok();
    let mut sources = BTreeMap::new();
    for jar in listed.lines().filter(|path| path.ends_with(".jar") && !std::path::Path::new(path).is_symlink()) {
        let mut jar = zip::ZipArchive::new(File::open(jar).unwrap()).unwrap();
        for index in 0..jar.len() {
            let entry = jar.by_index(index).unwrap();
            let name = entry.enclosed_name().unwrap().display().to_string();
            if [".clj", ".cljc", ".cljs"].iter().any(|ending| name.ends_with(ending)) {
                sources.insert(name, std::io::read_to_string(entry).unwrap().replace("\r\n", "\n"));
            }
        }
    }
    sources
}

#[test]
fn each_file_stays_identical_with_lf() {
    replace_each_form_with_itself("\n");
}

#[test]
fn each_file_stays_identical_with_crlf() {
    replace_each_form_with_itself("\r\n");
}

fn replace_each_form_with_itself(line_ending: &str) {
    let (project, mut forms) = (Project::new(), 0);
    let mut client = editor(&project);
    for (path, text) in sources() {
        let (spans, lines) = (pillion_syntax::reader::read(&text).unwrap(), Lines::new(&text));
        // Going by way of a stand-in as well shows that the code is really written back, and not merely left alone.
        let (mut same, mut away, mut back) = (Vec::new(), Vec::new(), Vec::new());
        for span in spans {
            let (form, stand_in) = (&text[span.clone()], format!("(stand-in {})", span.start));
            let position = lines.position(span.start);
            let to = |code: &str| {
                let (line, column) = (position.line, position.column);
                json!({"path": path, "op": "replace", "target": form, "line": line, "column": column, "code": code})
            };
            same.push(to(form));
            away.push(to(&stand_in));
            back.push(edit(&path, "replace", &stand_in, form));
        }
        forms += same.len();
        if !same.is_empty() {
            let saved = text.replace('\n', line_ending);
            project.write(&path, &saved);
            client.ok("edit_forms", json!({"edits": same})).has("Nothing to write");
            client.ok("edit_forms", json!({"edits": away}));
            client.ok("edit_forms", json!({"edits": back}));
            let written = project.read(&path);
            let difference = written.split('\n').zip(saved.split('\n')).find(|(now, before)| now != before);
            assert!(written == saved, "{path} differs: {difference:?}");
            // Or each later edit would have this file linted too, where it is a user.
            fs::remove_file(project.path(&path)).unwrap();
        }
    }
    assert!(forms > 3000, "only {forms} forms were found");
}
