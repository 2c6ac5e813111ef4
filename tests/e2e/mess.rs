//! The main tools amid ordinary mess: odd paths, a bare environment, and a workspace that cannot be written.

use crate::harness::*;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

const PRICES: &str = "src/shop/prices.clj";

/// `program` as an MCP client starts it. HOME only keeps the test out of the user's own folders.
fn bare(project: &Project, program: impl AsRef<Path>) -> Command {
    let mut command = project.command(program.as_ref());
    command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", &project.home);
    command.env("PILLION_CLOJUREDOCS", project.home.join("clojuredocs.json"));
    command
}

fn chmod(modes: &str, path: &Path) {
    finish(Command::new("chmod").args(["-R", modes]).arg(path), "").ok();
}

#[test]
fn the_main_tools_work_by_a_link_to_an_odd_long_path_with_no_locale() {
    let project = Project::sample("shop");
    let folder = project.home.join(format!("my 'caf\u{e9}' $\u{9879}\u{76ee} 100%/{0}/{0}", "x".repeat(200)));
    fs::create_dir_all(folder.parent().unwrap()).unwrap();
    project.write(PRICES, format!("\u{feff}{}", project.read(PRICES).replace('\n', "\r\n")));
    fs::rename(&project.root, &folder).unwrap();
    symlink(&folder, &project.root).unwrap();
    let java = Nrepl::jvm_arguments(&[]).into_iter().filter(|word| !word.contains("file.encoding"));
    let java = format!("{} {}", Nrepl::java(), Vec::from_iter(java).join(" "));
    let pillion = || {
        let mut command = bare(&project, PILLION);
        command.env("LANG", "C");
        command
    };

    finish(pillion().args(["setup", "windsurf"]), "").ok();
    let config = fs::read(project.home.join(".codeium/windsurf/mcp_config.json")).unwrap();
    let entry = serde_json::from_slice::<Value>(&config).unwrap()["mcpServers"]["pillion"].take();
    let flags = ["serve", "--mode", "dev", "--launch", &java, "--cwd"];
    let mut server = Process::spawn(pillion().current_dir("/").args(flags).arg(&project.root));
    server.line_with("REPL clj is at");
    let mut relay = bare(&project, entry["command"].as_str().unwrap());
    let agent = &mut Client::connect(relay.current_dir(&project.root));

    assert_eq!(agent.value("(count \"\u{e9}\u{2603}\")"), "2");
    agent.ok("load_namespace", json!({"path": project.path(PRICES)})).has("Loaded shop.prices");
    agent.err("eval", json!({"code": "(shop.prices/find-item \"x\")"})).has("(src/shop/prices.clj:13)");
    let code = "(defn with-tax\n  \"25 % TVA, arrondie \u{e0} l'unit\u{e9}.\"\n  [cents]\n  (quot (* cents 125) 100))";
    let edit = json!({"path": project.path(PRICES), "op": "replace", "target": "with-tax", "code": code});
    agent.ok("edit_forms", json!({"edits": [edit], "verify": true})).has("LOADING FAILED").has("byte order mark");
    assert!(project.read(PRICES).has(&code.replace('\n', "\r\n")).starts_with('\u{feff}'));
    project.write(PRICES, project.read(PRICES).replace('\u{feff}', ""));
    agent.err("run_tests", json!({})).has("cart_test.clj:7").has("actual: 1000");
    let card = agent.ok("symbol_info", json!({"symbol": "shop.prices/with-tax"}));
    card.has("at src/shop/prices.clj:6 (from the REPL)").has("\u{e0} l'unit\u{e9}");
    project.write("src/shop/d\u{e9} j\u{e0}.edn", "{:a 1 :a 2}");
    agent.ok("lint", json!({})).has("src/shop/d\u{e9} j\u{e0}.edn:1:7");
    finish(pillion().arg("doctor"), "").ok();
    finish(pillion().arg("stop"), "").ok();
}

#[test]
fn a_jvm_that_cannot_spell_its_own_folder_still_loads_and_tests() {
    let project = Project::named("caf\u{e9}");
    project.write("src/sum.clj", "(ns sum) (def n 3)");
    project
        .write("test/sum_test.clj", "(ns sum-test (:require [sum] [clojure.test :as t])) (t/deftest n (t/is sum/n))");
    let java = format!("LC_ALL=C {} {}", Nrepl::java(), Nrepl::jvm_arguments(&[]).join(" "));
    let mut agent = project.mcp(&["--mode", "dev", "--launch", &java]);
    assert_eq!(agent.value("(+ 1 2)"), "3");
    agent.ok("run_tests", json!({})).has("1 assertion: 0 failures");
}

#[test]
fn a_byte_order_mark_that_the_repl_cannot_read_is_named() {
    let project = Project::new();
    project.write("src/sum.cljs", "\u{feff}(ns sum)");
    let _nbb = project.nrepl_in(".", Runtime::Nbb);
    project.mcp(&["--mode", "dev"]).err("load_namespace", json!({"ns": "sum"})).has("starts with a byte-order mark");
}

#[test]
fn a_launch_finds_the_programs_of_our_path_and_of_the_profile() {
    let project = Project::new();
    for (folder, program) in [("direnv's bin", "one"), ("login", "one"), ("login", "two")] {
        let path = project.path(folder).join(program);
        project.write(&path, format!("#!/bin/sh\necho \"{program} of {folder}\""));
        fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
    fs::write(project.home.join(".profile"), format!("PATH={}:/usr/bin:/bin", project.path("login").display()))
        .unwrap();
    for shell in ["/bin/sh", "/bin/bash"] {
        let mut command = bare(&project, PILLION);
        command.env("SHELL", shell).env("PATH", format!("{}:/bin", project.path("direnv's bin").display()));
        let mut agent = Client::connect(command.args(["mcp", "--mode", "dev", "--launch", "one; two"]));
        agent.err("eval", json!({"code": "1"})).has("one of direnv's bin\ntwo of login");
    }
}

#[test]
fn a_repository_of_dotfiles_above_the_workspace_hides_nothing() {
    let project = Project::sample("shop");
    project.write("../.git/HEAD", "ref: refs/heads/main\n").write("../.gitignore", "*\n");
    project.write(".gitignore", "old.clj").write("src/old.clj", "(");
    project.write("api/deps.edn", "{}").write("api/.nrepl-port", "soon");
    let mut agent = project.mcp(&[]);
    agent.ok("get_session_info", json!({})).has("api/.nrepl-port");
    agent.ok("symbol_info", json!({"symbol": "shop.cart/total"})).has("src/shop/cart.clj:8");
    agent.ok("lint", json!({})).has("No findings in 5 files");
}

#[test]
fn a_read_only_workspace_and_home_leave_pillion_mcp_working() {
    let project = Project::sample("shop");
    let _nrepl = project.nrepl();
    // Permissions do not bind root, so it runs a copy that another user can reach.
    let (scratch, program) = (project.root.parent().unwrap(), project.home.join("pillion"));
    finish(Command::new("cp").arg(PILLION).arg(&program), "").ok();
    chmod("a=rX", scratch);
    let pillion = || {
        let mut command = bare(&project, &program);
        if rustix::process::geteuid().is_root() {
            command.uid(65534).gid(65534);
        }
        command
    };

    finish(pillion().arg("serve"), "").err().has("Permission denied").has("`pillion mcp`");
    finish(pillion().args(["setup", "cursor"]), "").err().has("cannot write .cursor/mcp.json: Permission denied");
    let agent = &mut Client::connect(pillion().args(["mcp", "--mode", "dev"]));
    assert_eq!(agent.value("(+ 1 2)"), "3");
    agent.ok("load_namespace", json!({"ns": "shop.cart"})).has("Loaded shop.prices, shop.cart");
    agent.ok("run_tests", json!({})).has("2 assertions: 0 failures");
    agent.ok("symbol_info", json!({"symbol": "shop.cart/total"})).has("src/shop/cart.clj:8");
    agent.ok("lint", json!({})).has("No findings");
    let edit = json!({"path": PRICES, "op": "delete", "target": "quotes"});
    agent.err("edit_forms", json!({"edits": [edit]})).has("Nothing was changed").has("read-only");
    chmod("u+w", scratch);
}
