//! `edit_forms` through MCP. What an edit does to one text is tested beside `pillion_edit`.

#[cfg(target_os = "linux")]
mod killed;
mod libraries;
mod rename;
#[cfg(unix)]
mod safety;
mod verify;

use crate::harness::*;

fn editor(project: &Project) -> Client {
    project.mcp(&["--mode", "edit"])
}

fn edit(path: &str, op: &str, target: &str, code: &str) -> Value {
    json!({"path": path, "op": op, "target": target, "code": code})
}

fn batch<const N: usize>(edits: [Value; N]) -> Value {
    json!({"edits": Vec::from(edits)})
}

const CART: &str = "(ns cart)\n\n(defn total [items]\n  (reduce + items))\n\n(defn size [items]\n  (count items))\n";

#[test]
fn a_batch_across_files_answers_with_a_compact_diff() {
    let project = Project::new();
    project.write("src/cart.clj", CART).write("deps.edn", "{:paths [\"src\"]}\n");
    let mut client = editor(&project);
    let mut input = batch([
        edit("src/cart.clj", "replace", "(reduce + items)", "(apply + items)"),
        edit("deps.edn", "append", "[\"src\"]", "\"test\""),
        edit("test/cart_test.clj", "create", "", "(ns cart-test)"),
    ]);

    input["dry_run"] = true.into();
    client.ok("edit_forms", input.clone()).has("Dry run, nothing written").has("+(ns cart-test)");
    assert!(project.read("src/cart.clj") == CART && !project.path("test").exists());

    input["dry_run"] = false.into();
    let expected = "Wrote 3 files.\n\
        deps.edn +1 -1\n@@ line 1 @@\n-{:paths [\"src\"]}\n+{:paths [\"src\" \"test\"]}\n\
        src/cart.clj +1 -1\n@@ line 3 @@\n (defn total [items]\n-  (reduce + items))\n+  (apply + items))\n \n\
        test/cart_test.clj created, 1 line";
    assert_eq!(client.ok("edit_forms", input), expected);
    assert_eq!(project.read("src/cart.clj"), CART.replace("reduce", "apply"));
    assert_eq!(project.read("test/cart_test.clj"), "(ns cart-test)\n");
}

#[test]
fn one_bad_edit_changes_nothing_and_its_retries_work() {
    let project = Project::new();
    let text = "(ns a)\n(defn f [x] [(inc x) (inc x)])\n(defn g [x] (inc x))\n";
    project.write("src/a.clj", text).write("src/cart.clj", CART);
    let mut client = editor(&project);
    for (target, count) in [("(inc x)", 3), ("(inc y)", 3), ("defn- g", 3)] {
        let bad = edit("src/a.clj", "replace", target, "(dec x)");
        let refusal = client.err("edit_forms", batch([edit("src/cart.clj", "delete", "size", ""), bad.clone()]));
        refusal.has("Nothing was changed.\nedit 2 (src/a.clj): ").has("\n1. (");
        assert_eq!((project.read("src/a.clj"), project.read("src/cart.clj")), (text.into(), CART.into()));

        let mut results = std::collections::BTreeSet::new();
        for retry in refusal.lines().filter_map(|line| line.strip_prefix("   retry with ")) {
            let mut again = bad.clone();
            again.as_object_mut().unwrap().append(&mut serde_json::from_str(retry).unwrap());
            client.ok("edit_forms", batch([again]));
            results.insert(project.read("src/a.clj"));
            project.write("src/a.clj", text);
        }
        assert_eq!(results.len(), count, "{refusal}");
    }
}

#[test]
fn a_sure_repair_is_told_first_and_an_unsure_one_is_refused() {
    let project = Project::new();
    project.write("src/cart.clj", CART);
    let mut client = editor(&project);
    let replace = |code| batch([edit("src/cart.clj", "replace", "size", code)]);
    client.err("edit_forms", replace("(defn size [a b] (foo (bar a b c))")).has("does not balance").has("(2) ");
    assert_eq!(project.read("src/cart.clj"), CART);

    let answer = client.ok("edit_forms", replace("(defn size [items]\n  (let [n (count items)]\n    n)"));
    assert!(answer.starts_with("Repaired the brackets in the code of edit 1"), "{answer}");
    project.read("src/cart.clj").has("    n))\n");
}

#[test]
fn a_broken_file_is_mended_and_not_edited_around() {
    let project = Project::new();
    project.write("src/cart.clj", CART.replace("+ items))", "+ items)"));
    let mut client = editor(&project);
    client.err("edit_forms", batch([edit("src/cart.clj", "delete", "size", "")])).has("line 3").has("Mend it first");
    let mend = edit("src/cart.clj", "replace", "total", "(defn total [items]\n  (reduce + items))");
    client.ok("edit_forms", batch([mend])).lacks("lint:");
    assert_eq!(project.read("src/cart.clj"), CART);
}

#[test]
fn a_second_definition_of_a_name_is_pointed_out() {
    let project = Project::new();
    project.write("src/cart.cljc", "(ns cart)\n\n(defn size [] 1)\n\n#?(:clj (def host :jvm))\n");
    let append = |code| editor(&project).ok("edit_forms", batch([edit("src/cart.cljc", "append", "", code)]));
    append("(defn size [] 2)")
        .has("src/cart.cljc:7:7: warning: `size` is defined twice; this replaces the one on line 3");
    append("#?(:cljs (def host :js))").lacks("lint:");
    append("#?(:cljs (def host :node))").has("`host` is defined twice; this replaces the one on line 9");
    append("(if *assert* (def level 1) (def level 2))").lacks("lint:");
    append("(if *assert* (def level 3) (def level 4))").lacks("lint:");
}

#[test]
fn only_new_findings_are_reported() {
    let project = Project::new();
    project.write("src/cart.clj", format!("{CART}\n(let [a] a)\n"));
    project.write("src/shop.clj", "(ns shop (:require [cart :as c]))\n(defn n [] (c/size []))\n(comment (c/size []))");
    let edits = [edit("src/cart.clj", "insert_after", "ns", "(let [b] b)"), edit("src/cart.clj", "delete", "size", "")];
    let mut input = batch(edits);
    input["verify"] = true.into();
    let answer = editor(&project).ok("edit_forms", input);
    let findings =
        Vec::from_iter(answer.lines().filter(|line| line.contains(": error: ") || line.contains(": warning: ")));
    assert_eq!(findings.len(), 2, "{answer}");
    findings[0].has("src/cart.clj:3:6: error: the bindings of `let`");
    findings[1].has("src/shop.clj:2:13: error: cart has no `size`");
    answer.has("not loaded or tested");
}
