//! Where libraries are found, and that no path leads outside the workspace or the classpath.

use super::*;
use std::io::Write;
use std::path::Path;

fn write_jar(path: &Path, entries: &[(&str, &str)]) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut jar = zip::ZipWriter::new(std::fs::File::create(path).unwrap());
    for (name, text) in entries {
        jar.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        jar.write_all(text.as_bytes()).unwrap();
    }
    jar.finish().unwrap();
}

#[test]
fn the_project_file_or_its_cache_names_the_version() {
    let project = Project::new();
    let jar = |name: &str, version: &str| {
        let path = project.home.join(format!(".m2/repository/com/example/{name}/{version}/{name}-{version}.jar"));
        write_jar(&path, &[(&format!("{name}/core.clj"), &format!("(ns {name}.core) (defn f \"Of {version}.\" [])"))]);
        path
    };
    let (first, second, _, _) = (jar("lib", "1.9"), jar("lib", "1.10"), jar("lib", "2.0"), jar("needed", "3"));
    let dependency = "<groupId>com.example</groupId><artifactId>needed</artifactId><version>${v}</version>";
    std::fs::write(
        first.with_extension("pom"),
        format!("<project><dependencies><dependency>{dependency}</dependency></dependencies></project>"),
    )
    .unwrap();
    let mut client = project.mcp(&[]);
    missing(&mut client, "lib.core/f").has("~/.m2");

    project.write("project.clj", r#"(defproject shop "1" :dependencies [[com.example/lib "1.9"]])"#);
    info(&mut client, "lib.core/f needed.core/f").has("lib-1.9.jar:lib/core.clj:1").has("Of 3.");
    std::fs::remove_file(project.path("project.clj")).unwrap();
    project.write("deps.edn", r#"{:deps {com.example/lib {:mvn/version "2.0"}}}"#);
    info(&mut client, "lib.core/f").has("Of 2.0.");
    project.write(".cpcache/1.cp", format!("src:{}\n", second.display()));
    info(&mut client, "lib.core/f").has("Of 1.10.");
}

#[test]
fn a_namespace_may_lie_at_the_top_of_its_jar() {
    let project = Project::new();
    let jar = project.home.join("digest.jar");
    write_jar(&jar, &[("digest.clj", "(ns digest) (defn md5 [text])"), ("project.clj", "(defproject digest)")]);
    project.write("deps.edn", "{}").write(".cpcache/1.cp", jar.to_str().unwrap());
    let mut client = project.mcp(&[]);
    info(&mut client, "digest/md5").has("digest.jar:digest.clj:1");
    client.ok("list_namespaces", json!({"filter": "project"})).has("No namespace");
}

#[cfg(unix)]
#[test]
fn no_path_leads_outside() {
    let project = shop();
    let (outside, library, jar) =
        (project.home.join("secret.clj"), project.home.join("lib"), project.home.join("a.jar"));
    project.write(&outside, "(ns secret) (def key \"hidden\" 1) (in-ns 'lib) (def loaded \"hidden\" 1)");
    project.write(library.join("lib.clj"), "(ns lib) (load \"../secret\") (def open 1)");
    write_jar(&jar, &[("../secret.clj", "(ns secret) (def key \"hidden\" 1)")]);
    std::os::unix::fs::symlink(&outside, library.join("secret.clj")).unwrap();
    std::os::unix::fs::symlink(&outside, project.path("src/secret.clj")).unwrap();
    std::os::unix::fs::symlink(&project.home, project.path("src/home")).unwrap();
    project.write("deps.edn", "{}").write(".cpcache/1.cp", format!("src:{}:{}", library.display(), jar.display()));

    let mut client = project.mcp(&[]);
    info(&mut client, "lib/open");
    missing(&mut client, "secret/key key2 lib/loaded ...secret/key").lacks("hidden");
    for path in ["src/secret.clj", "../home/secret.clj", outside.to_str().unwrap()] {
        client.err("ns_publics", json!({"ns": path})).has("outside the workspace");
        client.err("lint", json!({"paths": [path]})).has("outside the workspace");
    }
    client.ok("lint", json!({})).has("No findings in 3 files");
}
