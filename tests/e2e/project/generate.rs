//! `generate` without a REPL: what it writes, and what it refuses.

use super::client;
use crate::harness::*;

pub fn invoice() -> Value {
    json!({"kind": "module", "name": "invoice", "fields": [
        {"name": "number", "type": "string", "unique": true},
        {"name": "total", "type": "decimal"},
        {"name": "order", "type": "int"},
        {"name": "paid", "type": "boolean", "default": false},
        {"name": "status", "type": "enum", "values": ["open", "past-due"], "default": "open"},
        {"name": "customerId", "type": "uuid"},
        {"name": "due_on", "type": "date", "optional": true},
        {"name": "sent-at", "type": "instant", "optional": true},
    ]})
}

pub fn migrations(project: &Project) -> Vec<String> {
    let files = project.path("resources/migrations").read_dir().into_iter().flatten();
    let mut names = Vec::from_iter(files.map(|file| file.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

fn with(mut input: Value, key: &str, value: Value) -> Value {
    input[key] = value;
    input
}

#[test]
fn a_module_is_written_whole_or_not_at_all() {
    let project = Project::sample("ledger");
    let mut agent = client(&project, "edit");
    agent.ok("generate", with(invoice(), "dry_run", json!(true))).has("Dry run").has("+(ns ledger.invoice.core");
    project.write("test/ledger/invoice/shell_test.clj", ";; mine");
    agent.err("generate", invoice()).has("Nothing was changed").has("shell_test.clj exists already");
    assert!(!project.path("src/ledger/invoice").exists() && migrations(&project).is_empty());

    std::fs::remove_file(project.path("test/ledger/invoice/shell_test.clj")).unwrap();
    agent.ok("generate", invoice()).has("Wrote 8 files. Linted, but not loaded or tested");
    agent.ok("lint", json!({"paths": ["src/ledger/invoice", "test"]})).lacks("warning").lacks("error");
    agent.err("generate", invoice()).has("ledger.invoice.schema exists already");

    let up = "CREATE INDEX by_total ON invoice (total);";
    agent
        .ok("generate", json!({"kind": "migration", "name": "Index totals", "up": up, "down": "DROP INDEX by_total;"}));
    let names = migrations(&project);
    let endings = Vec::from_iter(names.iter().map(|name| name.trim_start_matches(char::is_numeric)));
    assert_eq!(
        endings,
        ["-create-invoice.down.sql", "-create-invoice.up.sql", "-index-totals.down.sql", "-index-totals.up.sql"]
    );
    assert!(names.iter().all(|name| name.find('-') == Some(14)) && names[1][..14] < names[2][..14]);
    assert_eq!(project.read(format!("resources/migrations/{}", names[3])), format!("{up}\n"));
}

#[test]
fn a_field_is_added_to_a_schema_written_by_hand() {
    let project = Project::sample("ledger");
    let (path, start) =
        ("src/ledger/billing/schema.clj", "(ns ledger.billing.schema (:require [clojure.spec.alpha :as spec]))");
    let fields = json!([{"name": "memo", "type": "string", "optional": true}]);
    let input = json!({"kind": "field", "name": "billing", "table": "bills", "fields": fields});
    let mut agent = client(&project, "edit");
    project.write(path, format!("{start}\r\n(spec/def ::bill (spec/keys :req [::id]))\r\n"));
    agent.err("generate", input.clone()).has("its keys are qualified");
    project.write(path, project.read(path).replace(":req ", ":req-un "));
    agent.ok("generate", input).has("-add-memo-to-bills.up.sql");
    project
        .read(path)
        .has("\r\n(spec/def :ledger.billing/memo (spec/nilable string?))\r\n")
        .has("(spec/keys :req-un [::id] :opt-un [:ledger.billing/memo])");
}

#[test]
fn a_spec_is_data() {
    let project = Project::sample("ledger");
    let mut agent = client(&project, "edit");
    for (key, value, words) in [
        ("name", json!("../../x"), "is no name"),
        ("table", json!("t\"; DROP TABLE t"), "is no name"),
        ("fields", json!([{"name": "a) (launch", "type": "int"}]), "is no name"),
        ("fields", json!([{"name": "a", "type": "int", "default": "(launch)"}]), "not a value such as 42"),
        ("fields", json!([{"name": "a", "type": "enum", "values": ["x}"]}]), "must be letters"),
        ("fields", json!([{"name": "a", "type": "enum"}]), "needs `values`"),
        ("fields", json!([{"name": "a-b", "type": "int"}, {"name": "aB", "type": "int"}]), "a-b comes twice"),
        ("fields", json!([{"name": "a", "type": "blob"}]), "expected one of"),
        ("fields", json!([]), "give `fields`"),
        ("kind", json!("field"), "There is no namespace ledger.invoice.schema"),
    ] {
        agent.err("generate", with(invoice(), key, value)).has(words);
    }
    for (settings, words) in [
        ("{:source-path \"../out\"}", "outside the workspace"),
        ("{:migrations {:path \".git/hooks\"}}", "protected"),
        ("{:templates \"..\"}", "outside the workspace"),
    ] {
        project.write(".pillion.edn", settings);
        agent.err("generate", invoice()).has(words);
    }
    assert!(!project.path("src/ledger/invoice").exists() && !project.path("test").exists());
}

#[test]
fn a_project_has_its_own_templates_and_schemas() {
    let project = Project::sample("ledger");
    project.write(".pillion.edn", "{:templates \"dev/templates\" :schema :malli}");
    project.write("dev/templates/port.clj.jinja", "");
    let mut agent = client(&project, "edit");
    agent.err("generate", invoice()).has("port.clj.jinja replaces no template. Did you mean ports.clj");
    std::fs::remove_file(project.path("dev/templates/port.clj.jinja")).unwrap();
    project.write("dev/templates/ports.clj.jinja", "(ns {{ nss }})");
    agent.err("generate", invoice()).has("dev/templates/ports.clj.jinja:1");
    project.write("dev/templates/ports.clj.jinja", "\u{feff};; Ours.\r\n(ns {{ ns }}.ports)\r\n");
    agent.ok("generate", invoice());
    assert_eq!(project.read("src/ledger/invoice/ports.clj"), ";; Ours.\n(ns ledger.invoice.ports)\n");

    let field = |field: Value| json!({"kind": "field", "name": "invoice", "fields": [field]});
    agent.err("generate", field(json!({"name": "tax", "type": "int"}))).has("give it a `default`");
    agent.err("generate", field(json!({"name": "total", "type": "int", "optional": true}))).has("has the field total");
    agent.ok("generate", field(json!({"name": "tax", "type": "int", "default": 21})));
    let schema = project.read("src/ledger/invoice/schema.clj");
    schema
        .has("[:sent-at {:optional true} [:maybe inst?]]\n   [:tax :int]])")
        .has("\n   :tax 21})")
        .has("\n   :tax :int})");
}
