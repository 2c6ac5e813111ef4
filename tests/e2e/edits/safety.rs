//! What `edit_forms` keeps as it was, and what it will not write.

use super::*;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

fn delete_size(path: &str) -> Value {
    edit(path, "delete", "size", "")
}

fn names_in(project: &Project, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(project.path(folder)).unwrap();
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn permissions_symlinks_and_line_ends_stay() {
    let project = Project::new();
    let saved = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    project.write("lib/cart.clj", saved(CART));
    fs::set_permissions(project.path("lib/cart.clj"), Permissions::from_mode(0o750)).unwrap();
    symlink("../lib/cart.clj", project.path("src/cart.clj")).unwrap();

    let by_link = edit("src/cart.clj", "replace", "(count items)", "(-> items\n    count)");
    editor(&project).ok("edit_forms", batch([by_link, edit("lib/cart.clj", "replace", "reduce", "apply")]));

    let expected = CART.replace("(count items)", "(-> items\n      count)").replace("reduce", "apply");
    assert_eq!(project.read("lib/cart.clj"), saved(&expected));
    assert!(project.path("src/cart.clj").is_symlink());
    assert_eq!(project.path("lib/cart.clj").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(names_in(&project, "lib"), ["cart.clj"]);
}

#[test]
fn only_the_workspaces_own_source_is_written() {
    let project = Project::new();
    let outside = project.home.join("cart.clj");
    fs::write(&outside, CART).unwrap();
    let kept = [".git/a.clj", ".calva/a.edn", "lib/.clj-kondo/a.edn", "kondo/a.edn", ".pillion.edn", "notes.txt"];
    for path in kept {
        project.write(path, CART);
    }
    project.write("policy.edn", "{:allowed-forms [\"count\"]}").write("src/my_app/line_item.clj", CART);
    project.write("src/latin.clj", b"(def size \"\xe9\")");
    for (target, link) in [
        (outside.clone(), "src/out.clj"),
        (project.home.clone(), "src/home"),
        (project.home.join("absent.clj"), "src/dangling.clj"),
        (project.path(".git"), "src/git"),
        (project.path("kondo"), ".clj-kondo"),
        (project.path("notes.txt"), "src/notes.clj"),
    ] {
        symlink(target, project.path(link)).unwrap();
    }
    let mut client = project.mcp(&["--mode", "edit", "--config", "policy.edn"]);

    for (path, op, cause) in [
        ("../home/cart.clj", "append", "outside the workspace"),
        (outside.to_str().unwrap(), "append", "outside the workspace"),
        ("src/out.clj", "append", "outside the workspace"),
        ("src/home/new.clj", "create", "outside the workspace"),
        ("absent/../../home/new.clj", "create", "does not exist"),
        ("src/dangling.clj", "create", "leads nowhere"),
        (".git/a.clj", "append", "protected"),
        (".GIT/new.clj", "create", "protected"),
        ("src/git/a.clj", "append", "protected"),
        (".calva/a.edn", "append", "protected"),
        ("lib/.clj-kondo/a.edn", "append", "protected"),
        ("kondo/a.edn", "append", "protected"),
        (".pillion.edn", "append", "protected"),
        ("policy.edn", "append", "protected"),
        ("notes.txt", "append", "not a Clojure or EDN file"),
        ("src/notes.clj", "append", "not a Clojure or EDN file"),
        ("up.sql", "create", "not a Clojure or EDN file"),
        ("src/latin.clj", "append", "src/latin.clj is not UTF-8"),
        ("src/my_app/line_item.clj", "create", "does not overwrite"),
        ("src/my-app/line-item.clj", "append", "Use src/my_app/line_item.clj"),
        ("src/my-app/new-one.clj", "create", "Use src/my_app/new_one.clj"),
        ("src/absent.clj", "append", "does not exist"),
    ] {
        client.err("edit_forms", batch([edit(path, op, "", "(def a 1)")])).has(cause);
    }
    assert!(kept.iter().all(|path| project.read(path) == CART) && project.read(&outside) == CART);
    assert!(!project.home.join("absent.clj").exists() && !project.home.join("new.clj").exists());
}

#[test]
fn a_file_that_cannot_be_written_stops_the_whole_batch() {
    let project = Project::new();
    project.write("src/a.clj", CART).write("src/locked.clj", CART);
    project.write("src/z.clj", format!("{CART}{}", ";; filler\n".repeat(100_000)));
    fs::set_permissions(project.path("src/locked.clj"), Permissions::from_mode(0o444)).unwrap();
    // A limit on the size of files fails a write partway, as a full disk does.
    let limited = "trap '' XFSZ; ulimit -f 500; exec \"$0\" mcp --mode edit";
    let mut client = Client::connect(project.command("sh").args(["-c", limited, PILLION]));

    for (path, cause) in [("src/locked.clj", "read-only"), ("src/z.clj", "cannot write src/z.clj")] {
        let edits = [delete_size("src/a.clj"), edit("src/b/c.clj", "create", "", "(ns b.c)"), delete_size(path)];
        client.err("edit_forms", batch(edits)).has("Nothing was changed.").has(cause);
        assert!(project.read("src/a.clj") == CART && project.read(path).starts_with(CART));
        assert_eq!(names_in(&project, "src"), ["a.clj", "locked.clj", "z.clj"]);
    }
}

#[test]
fn a_signal_to_end_neither_splits_a_batch_nor_leaves_spare_files() {
    let paths = Vec::from_iter((0..200).map(|n| format!("src/a{n:03}.clj")));
    let is_staging = |project: &Project| names_in(project, "src").len() > paths.len();
    let is_replacing = |project: &Project| project.read(&paths[0]) == "2";
    for moment in [&is_staging as &dyn Fn(&Project) -> bool, &is_replacing] {
        let project = Project::new();
        for path in &paths {
            project.write(path, "1");
        }
        let mut server = project.serve(&["--mode", "edit"]);
        let mut client = project.relay();
        let edits = Vec::from_iter(paths.iter().map(|path| edit(path, "replace", "1", "2")));
        client.start("edit_forms", json!({"edits": edits}));
        let started = std::time::Instant::now();
        while !moment(&project) && !is_replacing(&project) {
            assert!(started.elapsed() < PATIENCE);
        }
        rustix::process::kill_process(rustix::process::Pid::from_child(&server.child), rustix::process::Signal::TERM)
            .unwrap();
        server.wait();

        assert!(paths.iter().all(|path| project.read(path) == project.read(&paths[0])));
        assert_eq!(names_in(&project, "src").len(), paths.len());
    }
}

#[test]
fn agents_that_edit_one_file_at_once_lose_nothing() {
    let project = Project::new();
    project.write("src/cart.clj", CART);
    let mut clients = [editor(&project), editor(&project), editor(&project)];
    let append = |n: usize| batch([edit("src/cart.clj", "append", "", &format!("(def n{n} 1)"))]);
    let calls = Vec::from_iter((0..45).map(|n| clients[n % 3].start("edit_forms", append(n))));
    for (n, call) in calls.into_iter().enumerate() {
        clients[n % 3].answer(call).text.has("Wrote 1 file.");
    }
    let text = project.read("src/cart.clj");
    assert!((0..45).all(|n| text.contains(&format!("(def n{n} 1)"))), "{text}");
}

#[test]
fn a_file_with_unsaved_changes_in_an_editor_is_refused() {
    let project = Project::new();
    project.write("src/cart.clj", CART);
    let _server = project.serve(&["--mode", "edit"]);
    let mut plugin = Process::spawn(project.command(PILLION).arg("editor"));
    let mut client = project.relay();
    let mut report = |id: u64, paths: Value| {
        plugin.send(&json!({"id": id, "method": "unsaved", "params": {"paths": paths}}).to_string());
        plugin.line_with(&format!("\"id\":{id}"));
    };

    report(1, json!([project.path("src/cart.clj")]));
    client.err("edit_forms", batch([delete_size("src/cart.clj")])).has("unsaved changes");
    assert_eq!(project.read("src/cart.clj"), CART);
    report(2, json!([]));
    client.ok("edit_forms", batch([delete_size("src/cart.clj")]));
}
