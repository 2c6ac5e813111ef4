//! A look-up right after a change sees the change, with the watcher and without.

use super::*;
use std::fs;

fn follows_the_disk(watch: &str) {
    let project = shop();
    let mut client = Client::connect(project.command(PILLION).arg("mcp").env("PILLION_WATCH", watch));
    for turn in 100..200 {
        let text = format!("(ns a) (defn f [x{turn}])");
        if turn % 2 == 0 {
            project.write("src/a.clj", text);
        } else {
            fs::rename(project.write("src/.a.tmp", text).path("src/.a.tmp"), project.path("src/a.clj")).unwrap();
        }
        info(&mut client, "a/f").has(&format!("[x{turn}]"));
    }

    project.write("src/new/deep/b.clj", "(ns b) (defn g [])");
    info(&mut client, "b/g").has("src/new/deep/b.clj");
    fs::rename(project.path("src/new"), project.path("src/moved")).unwrap();
    project.write("src/new/deep/c.clj", "(ns c) (defn h [])");
    info(&mut client, "b/g c/h").has("src/moved/deep/b.clj").has("src/new/deep/c.clj");
    project
        .write("src/moved/deep/b.clj", "(ns b) (defn g [moved])")
        .write("src/new/deep/c.clj", "(ns c) (defn h [anew])");
    info(&mut client, "b/g c/h").has("[moved]").has("[anew]");

    project.write(".gitignore", "moved/\n");
    missing(&mut client, "b/g");
    fs::remove_file(project.path(".gitignore")).unwrap();
    info(&mut client, "b/g");

    project.write("src/shop/price.clj", PRICE.replace("(* n 1.2))", "(let [rate \"half"));
    info(&mut client, "shop.price/in-cents").has("price.clj:17").has("note: src/shop/price.clj does not read");
    fs::remove_file(project.path("src/shop/price.clj")).unwrap();
    missing(&mut client, "shop.price/sum");

    let git = |line: &str| {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        finish(project.command("git").args(identity).args(line.split(' ')), "").ok()
    };
    for line in ["init -qb old", "add .", "commit -qm old", "checkout -qb new", "rm -rq src/shop"] {
        git(line);
    }
    project.write("src/a.clj", "(ns a) (defn f [new])");
    git("commit -qam new");
    info(&mut client, "a/f shop.cart/total").has("[new]").has("no namespace `shop.cart`");
    git("checkout -q old");
    info(&mut client, "a/f shop.cart/total").has("[x199]").has("The sum of the items.");
    git("status --porcelain --ignored").lacks("marker");
}

#[test]
fn with_the_watcher() {
    follows_the_disk("on");
}

/// As on macOS and Windows.
#[test]
fn with_a_marker_file() {
    follows_the_disk("marker");
}

#[test]
fn without_the_watcher() {
    follows_the_disk("off");
}

#[test]
fn odd_files_are_named_and_spoil_nothing() {
    let project = shop();
    project.write("src/latin.clj", b"(ns latin) (defn f \"caf\xe9\" [])").write("src/empty.clj", "");
    project.write("src/deep.clj", "(".repeat(100_000)).write("src/huge.clj", " ".repeat(5 << 20));
    project.write("deps.edn", "{}").write("target/classes/shop/cart.clj", CART).write("node_modules/m/x.clj", "(ns x)");
    let mut client = project.mcp(&[]);
    info(&mut client, "latin/f").has("caf\u{fffd}");
    let list = client.ok("list_namespaces", json!({}));
    list.has("src/deep.clj is not indexed: forms are nested").has("src/huge.clj is not indexed: it is over the limit");
    list.has("shop.cart src/shop/cart.clj\n").lacks("node_modules");
}
