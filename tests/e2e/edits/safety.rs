//! What `edit_forms` keeps as it was, and what it will not write.

use super::*;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;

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

/// Each case is a path, an `op` and the cause of its refusal.
#[track_caller]
fn refuses(cases: &[(&str, &str, &str)]) {
    let project = Project::new();
    let outside = project.home.join("cart.clj");
    fs::write(&outside, CART).unwrap();
    let kept = [".git/a.clj", ".calva/a.edn", "lib/.clj-kondo/a.edn", "kondo/a.edn", ".pillion.edn", "notes.txt"];
    for path in kept {
        project.write(path, CART);
    }
    project.write("policy.edn", "{:allowed-forms [\"count\"]}").write("src/my_app/line_item.clj", CART);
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

    for (path, op, cause) in cases {
        client
            .err("edit_forms", batch([edit(&path.replace('~', project.home.to_str().unwrap()), op, "", "(def a 1)")]))
            .has(cause);
    }
    assert!(kept.iter().all(|path| project.read(path) == CART) && project.read(&outside) == CART);
    assert!(!project.home.join("absent.clj").exists() && !project.home.join("new.clj").exists());
}

#[test]
fn a_path_that_leads_out_of_the_workspace_is_refused() {
    refuses(&[
        ("../home/cart.clj", "append", "outside the workspace"),
        ("~/cart.clj", "append", "outside the workspace"),
        ("src/out.clj", "append", "outside the workspace"),
        ("src/home/new.clj", "create", "outside the workspace"),
        ("absent/../../home/new.clj", "create", "does not exist"),
        ("src/dangling.clj", "create", "leads nowhere"),
    ]);
}

#[test]
fn what_steers_pillion_or_runs_as_code_is_protected() {
    refuses(&[
        (".git/a.clj", "append", "protected"),
        (".GIT/new.clj", "create", "protected"),
        ("src/.clj-\u{212a}ondo/new.clj", "create", "protected"),
        ("src/git/a.clj", "append", "protected"),
        (".calva/a.edn", "append", "protected"),
        ("lib/.clj-kondo/a.edn", "append", "protected"),
        ("kondo/a.edn", "append", "protected"),
        (".pillion.edn", "append", "protected"),
        ("policy.edn", "append", "protected"),
    ]);
}

#[test]
fn only_clojure_and_edn_files_are_written() {
    refuses(&[
        ("notes.txt", "append", "not a Clojure or EDN file"),
        ("src/notes.clj", "append", "not a Clojure or EDN file"),
        ("up.sql", "create", "not a Clojure or EDN file"),
    ]);
}

#[test]
fn create_does_not_overwrite() {
    refuses(&[("src/my_app/line_item.clj", "create", "does not overwrite")]);
}

#[test]
fn dashes_for_underscores_are_pointed_out() {
    refuses(&[
        ("src/my-app/line-item.clj", "append", "Use src/my_app/line_item.clj"),
        ("src/my-app/new-one.clj", "create", "Use src/my_app/new_one.clj"),
    ]);
}

#[test]
fn only_create_makes_a_file() {
    refuses(&[("src/absent.clj", "append", "does not exist")]);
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

/// Edits src/cart.clj once it has been set up, and leaves nothing beside it.
fn edited(set_up: impl FnOnce(&Project)) -> Project {
    let project = Project::new();
    set_up(project.write("src/cart.clj", CART));
    editor(&project).ok("edit_forms", batch([delete_size("src/cart.clj")])).lacks("may have lost");
    project.read("src/cart.clj").lacks("size");
    assert_eq!(names_in(&project, "src"), ["cart.clj"]);
    project
}

#[test]
fn extended_attributes_stay() {
    let project = edited(|project| xattr::set(project.path("src/cart.clj"), "user.tag", b"red\0").unwrap());
    assert_eq!(xattr::get(project.path("src/cart.clj"), "user.tag").unwrap().unwrap(), b"red\0");
}

#[cfg(target_os = "linux")]
#[test]
fn an_acl_stays_and_the_folders_default_is_not_added() {
    let acl = |project: &Project| finish(project.command("getfacl").args(["-n", "src/cart.clj"]), "").ok();
    for change in [["-m", "u:1234:r", "src/cart.clj"], ["-dm", "u:1234:rw", "src"]] {
        let mut before = String::new();
        let project = edited(|project| {
            finish(project.command("setfacl").args(change), "").ok();
            before = acl(project);
        });
        assert_eq!(acl(&project), before);
    }
}

#[test]
fn a_hard_link_stays() {
    let project = edited(|project| fs::hard_link(project.path("src/cart.clj"), project.path("link.clj")).unwrap());
    assert_eq!(project.read("link.clj"), project.read("src/cart.clj"));
    assert_eq!(project.path("link.clj").metadata().unwrap().nlink(), 2);
}

#[test]
fn different_edits_of_two_hard_links_both_stay_and_the_answer_says_so() {
    let project = Project::new();
    fs::hard_link(project.write("a.clj", CART).path("a.clj"), project.path("b.clj")).unwrap();
    fs::hard_link(project.path("a.clj"), project.path("c.clj")).unwrap();
    let edits = batch([delete_size("a.clj"), edit("b.clj", "delete", "total", "")]);
    editor(&project).ok("edit_forms", edits).has("b.clj is saved, but may have lost its hard links");
    project.read("a.clj").has("total").lacks("size");
    project.read("b.clj").has("size").lacks("total");
}

/// Only root can set this up.
#[test]
fn the_owner_stays_whoever_edits() {
    if !rustix::process::geteuid().is_root() {
        return;
    }
    let project = edited(|project| chown(project.path("src/cart.clj"), Some(1234), Some(1234)).unwrap());
    let (scratch, program) = (project.root.parent().unwrap(), project.home.join("pillion"));
    finish(project.command("cp").arg(PILLION).arg(&program), "").ok();
    finish(project.command("chmod").args(["-R", "a+rwX"]).arg(scratch), "").ok();
    fs::remove_dir_all(project.home.join(".local")).unwrap();
    let mut another = Client::connect(project.command(&program).uid(65534).gid(65534).args(["mcp", "--mode", "edit"]));
    another.ok("edit_forms", batch([edit("src/cart.clj", "delete", "total", "")])).lacks("may have lost");
    project.read("src/cart.clj").lacks("total");
    let metadata = project.path("src/cart.clj").metadata().unwrap();
    assert_eq!((metadata.uid(), metadata.gid()), (1234, 1234));
}

/// Watchers that merge events, as VS Code's does, take "arrived, moved away" for nothing at all.
#[cfg(target_os = "linux")]
#[test]
fn a_watcher_sees_the_file_arrive_last_and_then_written() {
    use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind, RenameMode};
    use notify::{RecursiveMode, Watcher};
    let (sender, events) = std::sync::mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender).unwrap();
    let project = edited(|project| watcher.watch(&project.path("src"), RecursiveMode::NonRecursive).unwrap());

    let events = std::iter::repeat_with(|| events.recv_timeout(PATIENCE).unwrap().unwrap());
    let kinds = events.filter(|event| event.paths == [project.path("src/cart.clj")]).map(|event| event.kind);
    let until_written = kinds.take_while(|kind| *kind != EventKind::Access(AccessKind::Close(AccessMode::Write)));
    let moves = until_written.filter_map(|kind| match kind {
        EventKind::Modify(ModifyKind::Name(direction)) => Some(direction),
        _ => None,
    });
    assert_eq!(moves.last(), Some(RenameMode::To));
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
