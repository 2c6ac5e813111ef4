//! `pillion balance` and the `balance_brackets` tool.

use crate::harness::*;

const SOUND: &str =
    "(ns shop.cart)\n\n(defn total [items]\n  (let [prices (map :price items)]\n    (reduce + prices)))\n";
const BROKEN: &str =
    "(ns shop.cart)\n\n(defn total [items]\n  (let [prices (map :price items]\n    (reduce + prices)))\n";
const DIFF: &str = "line 4, column 33: insert `)`\n@@ line 4 @@\n\
    -  (let [prices (map :price items]\n+  (let [prices (map :price items)]";
/// Nothing says how many arguments `f` takes.
const AMBIGUOUS: &str = "(+ (f a b c)\n";

fn filter(flags: &[&str], input: impl AsRef<[u8]>) -> Finished {
    finish(Project::new().command(PILLION).arg("balance").args(flags), input)
}

#[test]
fn the_filter_repairs_stdin_and_lists_its_changes() {
    let run = filter(&[], BROKEN);
    assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, SOUND, "line 4, column 33: insert `)`\n"));
    let run = filter(&[], SOUND);
    assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, SOUND, ""));
}

#[test]
fn the_filter_gives_back_what_it_declines() {
    let run = filter(&[], AMBIGUOUS);
    assert_eq!((run.code, &*run.stdout), (1, AMBIGUOUS));
    run.stderr.has("No one repair is clearly right").has("(1) line ").has("(2) line ").has("+(+ (f a b) c)");
}

#[test]
fn a_bom_crlf_and_tabs_stay() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n").replace("    ", "\t"));
    let run = filter(&[], saved(BROKEN));
    assert_eq!(run.stdout, saved(SOUND));
    run.stderr.has("line 4, column 33");
}

#[test]
fn a_missing_quote_is_reported_where_it_went_missing() {
    let run = filter(&[], "(defn a []\n  (println \"one))\n\n(defn b []\n  (println \"two\"))\n");
    assert_eq!(run.code, 1);
    run.stderr.has("line 2, column 12: a string is never closed").has("(println \"one))");
}

#[test]
fn misuse_exits_with_2_and_names_the_cause() {
    for (run, cause) in [
        (filter(&[], b"\xff\xfe(\0"), "not UTF-8"),
        (filter(&[], vec![b' '; (16 << 20) + 1]), "over the limit of 16 MB"),
        (filter(&["nowhere.clj"], ""), "cannot read nowhere.clj"),
        (filter(&["--write"], ""), "required"),
    ] {
        assert_eq!((run.code, &*run.stdout), (2, ""));
        run.stderr.has(cause);
    }
}

#[test]
fn check_walks_folders_and_writes_nothing() {
    let project = Project::new();
    project.write("src/a.clj", SOUND).write("src/notes.txt", "(").write("out/c.clj", "(").write(".gitignore", "out/");
    assert_eq!(project.run(&["balance", "--check", "."]).ok(), "");
    project.write("src/deep/b.cljs", BROKEN);
    let run = project.run(&["balance", "--check", "."]);
    assert_eq!((run.code, run.stdout), (1, format!("src/deep/b.cljs: Suggested repair:\n{DIFF}\n")));
    project.run(&["balance", "src/deep/b.cljs"]).ok().has(DIFF);
    assert_eq!(project.read("src/deep/b.cljs"), BROKEN);
}

#[test]
fn a_folder_has_the_files_that_the_index_sees() {
    let project = Project::new();
    // As in a home folder whose dotfiles are kept in git.
    project.write("../.gitignore", "*").write("deps.edn", "{}").write("src/a.clj", BROKEN);
    project.write("node_modules/m/b.cljs", BROKEN).write("target/classes/a.clj", BROKEN);
    let run = project.run(&["balance", "--check", "."]);
    assert_eq!((run.code, run.stdout), (1, format!("src/a.clj: Suggested repair:\n{DIFF}\n")));
}

#[test]
fn write_saves_sure_repairs_and_leaves_the_rest() {
    let project = Project::new();
    project.write("src/a.clj", AMBIGUOUS).write("src/b.clj", BROKEN);
    let run = project.run(&["balance", "--write", "src"]);
    assert_eq!(run.code, 1);
    run.stdout.has("src/a.clj: line 1").has("src/b.clj: Repaired:");
    assert_eq!((&*project.read("src/a.clj"), &*project.read("src/b.clj")), (AMBIGUOUS, SOUND));
}

#[test]
fn write_with_check_saves_and_then_fails() {
    let project = Project::new();
    project.write("src/b.clj", BROKEN);
    let codes = [(); 2].map(|()| project.run(&["balance", "--write", "--check", "src/b.clj"]).code);
    assert_eq!(codes, [1, 0]);
}

#[cfg(unix)]
#[test]
fn write_keeps_permissions_and_symlinks() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Project::new();
    project.write("task.bb", BROKEN);
    std::fs::set_permissions(project.path("task.bb"), PermissionsExt::from_mode(0o750)).unwrap();
    symlink("task.bb", project.path("link.bb")).unwrap();
    project.run(&["balance", "--write", "link.bb"]).ok();
    assert_eq!(project.read("task.bb"), SOUND);
    assert!(project.path("link.bb").is_symlink());
    assert_eq!(project.path("task.bb").metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn the_tool_gives_text_back_whole_and_a_file_as_a_diff() {
    let project = Project::new();
    project.write("src/cart.clj", BROKEN);
    let mut client = project.mcp(&[]);
    assert_eq!(client.ok("balance_brackets", json!({"text": SOUND})), "The brackets balance.");
    client.ok("balance_brackets", json!({"text": BROKEN, "path": ""})).has("column 33: insert `)`").has(SOUND);
    client.ok("balance_brackets", json!({"path": "src/cart.clj"})).has(DIFF).has("unchanged").lacks("shop.cart");
    assert_eq!(project.read("src/cart.clj"), BROKEN);
}

#[test]
fn the_tool_gives_a_long_text_back_as_a_diff() {
    let project = Project::new();
    let mut client = project.mcp(&[]);
    let long = format!("{}{BROKEN}", "(def a 1)\n".repeat(2000));
    client.ok("balance_brackets", json!({"text": long})).has("too long").has("@@ line 2004 @@");
}

#[test]
fn the_tool_notes_a_misplaced_closer() {
    let project = Project::new();
    let mut client = project.mcp(&[]);
    let misplaced = "(defn f [x]\n  (when x)\n    (println x))";
    client.ok("balance_brackets", json!({"text": misplaced})).has("note: line 3 is outside the form at line 2");
}

#[test]
fn the_tool_fails_when_it_is_unsure_or_misused() {
    let project = Project::new();
    let mut client = project.mcp(&[]);
    client.err("balance_brackets", json!({"text": AMBIGUOUS})).has("(2) line ");
    client.err("balance_brackets", json!({"text": "(".repeat(100_000)})).has("No repair was found");
    client.err("balance_brackets", json!({})).has("either `text` or `path`");
    client.err("balance_brackets", json!({"path": "../home"})).has("outside the workspace");
}

#[test]
fn a_long_line_is_shown_only_around_the_change() {
    let run = filter(&["--check"], format!("(def s [\"{}\" (inc 1])", "é".repeat(5000)));
    assert!(run.stderr.len() < 500, "{}", run.stderr);
    run.stderr.has("column 5018: insert `)`").has("\n+...éé").has("\" (inc 1)])\n");
}
