//! `search`, in the workspace and in each kind of library.

use super::*;

#[test]
fn the_best_var_comes_first() {
    let project = shop();
    project.write("deps.edn", "{}").write(".cpcache/1.cp", "src:/usr/share/java/medley.jar");
    let mut client = project.mcp(&[]);
    let mut first = |query: &str| client.ok("search", json!({"query": query})).lines().next().unwrap().to_owned();
    first("map vals").has("medley.core/map-vals ([f coll]");
    first("Adds PRICES").has("shop.price/sum ([items]) src/shop/price.clj:3");
    first("zebra quilt").has("No var has all of these words");
    client.err("search", json!({"query": " "})).has("`query` is empty");
}

#[test]
fn text_is_literal_and_is_found_inside_jars() {
    let project = shop();
    project.write("deps.edn", "{:a \"(defn map-vals\"}").write(".cpcache/1.cp", "src:/usr/share/java/medley.jar");
    let answer = project.mcp(&[]).ok("search", json!({"query": "(defn map-vals", "text": true}));
    answer.has("2 lines in 2 files\ndeps.edn\n  1: ").has(".jar:medley/core.cljc\n  ");
}

#[test]
fn git_and_local_libraries_need_no_repl() {
    let project = Project::new();
    let checkout = project.home.join(".gitlibs/libs/io.github.some/lib/abc1234def");
    project.write(checkout.join("deps.edn"), "{:paths [\"code\"]}");
    project.write(checkout.join("code/from/git.clj"), "(ns from.git)\n(defn frobnicate [x] x)");
    project.write(project.home.join("near/deps.edn"), "{}");
    project.write(project.home.join("near/src/from/disk.clj"), "(ns from.disk)\n(defn frobnicate [] 1)");
    project.write(
        "deps.edn",
        "{:deps {io.github.some/lib {:git/sha \"abc1234\"} my/near {:local/root \"../home/near\"}}}",
    );
    let mut client = project.mcp(&[]);
    client
        .ok("search", json!({"query": "frobnicate"}))
        .has("from.git/frobnicate ([x])")
        .has("from.disk/frobnicate ([])");
    client.ok("symbol_info", json!({"symbol": "from.git/frobnicate"})).has("([x])");
}
