//! What is derived from the tools' declarations is fresh, plain and small.

use crate::harness::*;
use std::fs;

#[test]
fn files_are_fresh() {
    for (path, text) in pillion::ways::generated::files() {
        let file = repository().join(path);
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(&file, &text).unwrap();
        }
        let saved = fs::read_to_string(&file).unwrap().replace("\r\n", "\n");
        assert!(saved == text, "{path} is stale: UPDATE_GENERATED=1 cargo test --test e2e generated");
    }
}

#[test]
fn the_default_list_stays_under_10_kb() {
    let project = Project::new();
    let list = project.mcp(&["--mode", "dev"]).request("tools/list", json!({}));
    assert_eq!(list["result"]["tools"].as_array().unwrap().len(), 16);
    assert!(list.to_string().len() < 10_000, "{} bytes", list.to_string().len());
}

#[test]
fn every_field_has_one_plain_type() {
    fn check(schema: &Value, place: &str) {
        assert!(schema["type"].is_string(), "{place}: {schema}");
        if schema["type"] == "array" {
            check(&schema["items"], place);
        }
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            check(field, &format!("{place}.{name}"));
        }
    }
    let project = Project::new();
    for tool in project.mcp(&["--mode", "dev", "--toolsets", "project,terminal"]).tools() {
        check(&tool["inputSchema"], tool["name"].as_str().unwrap());
    }
}
