//! The `lint` tool, and a stand-in for clj-kondo, which no package registry has.

use super::*;
use std::io::Read;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

/// A client that finds no programs but those in `folder`.
fn with_path(project: &Project, folder: &std::path::Path, flags: &[&str]) -> Client {
    Client::connect(project.command(PILLION).arg("mcp").args(flags).env("PATH", folder))
}

#[test]
fn findings_have_file_line_column_and_level() {
    let project = Project::new();
    project.write("src/shop/cart.clj", "(ns shop.cart)").write("src/shop/price.clj", "(ns shop.price)");
    project.write("src/bad.clj", "(ns wrong)\n(let [a] a) (str/join [])").write("config.edn", "{:a 1 :a 2}");
    project.write("src/wide.clj", b"\xff\xfe(\0").write("notes.txt", "(");
    let mut client = with_path(&project, &project.home, &[]);
    let answer = client.ok("lint", json!({}));
    answer.has("config.edn:1:7: error: duplicate key `:a`").has("src/bad.clj:2:6: error: the bindings of `let`");
    answer.has("src/bad.clj:1:5: warning: namespace `wrong`").has("src/bad.clj:2:14: error: unknown alias `str`");
    answer.has("src/wide.clj: it is not UTF-8").has("4 errors and 1 warning in 5 files checked.");
    client.ok("lint", json!({"paths": ["src/shop"]})).has("No findings in 2 files");
    client.err("lint", json!({"paths": ["src/gone.clj"]})).has("no file or folder src/gone.clj");
    client.err("lint", json!({"paths": ["notes.txt"]})).has("is not a .clj");
}

#[test]
fn real_libraries_raise_no_alarm() {
    let project = Project::new();
    for library in ["nrepl"].iter().chain(&crate::lookups::LIBRARIES) {
        let mut jar =
            zip::ZipArchive::new(std::fs::File::open(format!("/usr/share/java/{library}.jar")).unwrap()).unwrap();
        let names = Vec::from_iter(jar.file_names().map(|name| name.unwrap().into_owned()));
        for name in names.iter().filter(|name| name.contains(".clj")) {
            let mut text = Vec::new();
            jar.by_name(name).unwrap().read_to_end(&mut text).unwrap();
            project.write(format!("src/{name}"), text);
        }
    }
    let answer = with_path(&project, &project.home, &[]).ok("lint", json!({}));
    // That one is real: ClojureScript has dropped the function.
    assert_eq!(answer.has("error: cljs.reader has no `read-string*`").matches(": error: ").count(), 1, "{answer}");
    let files = answer.split(" files checked").next().unwrap().rsplit(' ').next().unwrap();
    let files: usize = files.parse().unwrap();
    assert!(files > 60 && answer.matches(": warning: ").count() < files / 4, "{answer}");
}

/// Reports its arguments and the configuration that it was pointed to, in clj-kondo's JSON.
#[cfg(unix)]
const KONDO: &str = r#"#!/bin/sh
for last; do :; done
[ "$1" = --config-dir ] && read -r config <"$2/config.edn"
printf '{"findings":[{"filename":"%s","row":2,"col":3,"level":"warning","message":"in %s: %s %s"}]}\n' \
  "$last" "$PWD" "$*" "$config"
exit 2
"#;

#[cfg(unix)]
#[test]
fn clj_kondo_gets_the_repositorys_hooks_only_in_dev_mode() {
    let project = Project::new();
    project.write("src/shop/price.clj", "(ns shop.price)");
    let install = |folder: std::path::PathBuf, script: &str| {
        project.write(folder.join("clj-kondo"), script);
        std::fs::set_permissions(folder.join("clj-kondo"), PermissionsExt::from_mode(0o755)).unwrap();
        folder
    };
    let installed = install(project.home.join("bin"), KONDO);
    let config = "{:lint-as {a/b c/d} :hooks {:analyze-call {a/b evil/f}} :config-in-ns {n {:hooks {a/b evil/f}}}}";
    project.write(".clj-kondo/config.edn", config);
    project.write("src/inline.clj", "(ns inline {:clj-kondo/config '{:hooks {}}}) {:odd}");

    let answer = with_path(&project, &installed, &[]).ok("lint", json!({}));
    answer.has("src/shop/price.clj:2:3: warning: in ").has("--cache false").has(":lint-as {a/b c/d}").lacks("evil");
    answer.has("src/inline.clj:1:46: error").lacks("/src/inline.clj").has("without the project's hooks");
    let in_workspace = format!("in {}:", project.root.display());
    answer.lacks(&in_workspace);
    let answer = with_path(&project, &installed, &["--mode", "dev"]).ok("lint", json!({}));
    answer.has(&in_workspace).has("/src/inline.clj").lacks("--config-dir").has("rules and clj-kondo.");

    let own = install(project.path("bin"), KONDO);
    with_path(&project, &own, &[]).ok("lint", json!({})).has("checked.");
    let broken = install(project.home.join("broken"), "#!/bin/sh\necho no memory >&2; exit 1");
    with_path(&project, &broken, &[])
        .ok("lint", json!({}))
        .has("built-in rules alone, as clj-kondo failed")
        .has("no memory");
}
