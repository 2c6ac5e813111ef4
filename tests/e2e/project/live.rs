//! The tools that need a REPL, in one JVM: real HoneySQL, clojure.spec, and JDBC through a pool of one connection.

use super::generate::{invoice, migrations};
use super::postgres::Postgres;
use super::{client, writes};
use crate::harness::*;

const JARS: &[&str] = &["honeysql", "sqlite-jdbc", "postgresql", "h2", "HikariCP", "slf4j-api", "slf4j-nop"];
const SQLITE: &str = "jdbc:sqlite:ledger.db";

fn eval(agent: &mut Client, code: &str) -> String {
    agent.ok("eval", json!({"code": code, "timeout_ms": 100_000}))
}

fn connect(agent: &mut Client, url: &str) {
    eval(agent, &format!("(require 'ledger.db) (ledger.db/connect! {})", json!(url)));
}

fn execute(agent: &mut Client, statements: &[&str]) -> String {
    eval(agent, &format!("(apply ledger.db/execute! {})", json!(statements)))
}

fn query(agent: &mut Client, sql: &str, params: Value) -> String {
    agent.ok("query_db", json!({"sql": sql, "params": params, "timeout_ms": 60_000}))
}

#[test]
fn a_module_goes_from_a_spec_to_rows_that_cannot_be_changed() {
    let project = Project::sample("ledger");
    let starting = std::thread::spawn(Postgres::start);
    let _nrepl = project.nrepl_in(".", Runtime::Jvm(JARS));
    let postgres = starting.join().unwrap();
    let mut client = client(&project, "dev");
    let agent = &mut client;
    agent.err("query_db", json!({"sql": "select 1"})).has("ledger.db/datasource has no value");

    a_module_grows(&project, agent, &[SQLITE, &postgres.url]);
    values_are_validated(&project, agent);
    sql_is_previewed(agent);
    on_sqlite(&project, agent);
    on_postgresql(&postgres, agent);
    connect(agent, "jdbc:h2:mem:ledger");
    execute(agent, &["CREATE SEQUENCE counter"]);
    nothing_is_written(agent, writes::H2, &project.root, "SELECT base_value FROM information_schema.sequences");
    other_datasources(&project, agent);
    tests_are_generated(&project, agent);
}

fn a_module_grows(project: &Project, agent: &mut Client, urls: &[&str]) {
    let store = "(ledger.invoice.shell/jdbc-store @ledger.db/datasource)";
    let create = |fields: &str| {
        format!("(keys (ledger.invoice.shell/create! {store} (assoc ledger.invoice.core-test/input {fields})))")
    };
    agent.ok("generate", invoice()).has("Wrote 8 files. It loads and the tests that it affects pass").has("3 tests");
    for url in urls {
        connect(agent, url);
        agent.ok("migrate", json!({"action": "status"})).has("-create-invoice.up.sql");
        agent.ok("migrate", json!({"action": "up"})).has("Applying");
        agent.ok("migrate", json!({"action": "status"})).has("(ledger.db/pending) => []");
        let check =
            format!("(binding [clojure.test/*test-out* *out*] (ledger.invoice.shell-test/check-store {store}))");
        eval(agent, &check).lacks("FAIL").lacks("ERROR");
        eval(agent, &create(":number \"A-1\"")).has("(:ok)");
    }
    let fields = json!([
        {"name": "note", "type": "string", "default": "it's \"due\" \\o/"},
        {"name": "code", "type": "int", "optional": true, "unique": true},
    ]);
    agent.ok("generate", json!({"kind": "field", "name": "invoice", "fields": fields})).has("Wrote 3 files. Verified");
    for url in urls {
        connect(agent, url);
        agent.ok("migrate", json!({"action": "up"})).has("-add-fields-to-invoice.up.sql");
        eval(agent, &create(":number \"A-2\" :note \"a|b\\né😀\" :code 7")).has("(:ok)");
        let sql =
            "SELECT number, total, note, code FROM invoice WHERE due_on < ? AND \"order\" = ? ORDER BY 1; -- both";
        assert_eq!(
            query(agent, sql, json!(["2021-01-01", 42])),
            "number | total | note | code\nA-1 | 19.95 | it's \"due\" \\o/ | NULL\nA-2 | 19.95 | \"a|b\\né😀\" | 7\n(2 rows)"
        );
        let by_id = "SELECT count(*) AS n FROM invoice WHERE customer_id = ? AND number <> ? AND ? IS NULL";
        query(agent, by_id, json!("[#uuid \"00000000-0000-4000-8000-000000000002\" \"' OR 1=1; --\" nil]"))
            .has("n\n2\n");
        agent.ok("query_db", json!({"sql": "SELECT number FROM invoice", "max_rows": 1})).has("more than these 1 row");
        agent.err("query_db", json!({"sql": "SELECT nothing FROM invoice"})).has("nothing").lacks("pillion.runtime");

        let downs = migrations(project).into_iter().rev().filter(|name| name.ends_with(".down.sql"));
        downs.for_each(|name| drop(eval(agent, &format!("(ledger.db/run-file! {})", json!(name)))));
        agent.err("query_db", json!({"sql": "SELECT * FROM invoice"})).has("invoice");
    }
}

fn values_are_validated(project: &Project, agent: &mut Client) {
    let mut validate =
        |schema: &str, value: Value| agent.call("validate_schema", json!({"schema": schema, "value": value})).text;
    validate(":ledger.invoice.schema/invoice", json!("{:number 1 :status :lost :code \"7\"}"))
        .has("Not valid (clojure.spec)")
        .has("\n[:total] is missing")
        .has("\n[:number] should be a string, got 1")
        .has("\n[:status] should be one of :open, :past-due, got :lost")
        .has("\n[:code] should be an integer, got \"7\"")
        .lacks("should be nil");
    let spec = |predicate| {
        format!("(ns ledger.rules (:require [clojure.spec.alpha :as s])) (s/def ::ages (s/coll-of {predicate}))")
    };
    project.write("src/ledger/rules.clj", spec("int?"));
    assert_eq!(validate(":ledger.rules/ages", json!([1, 200])), "Valid (clojure.spec).");
    project.write("src/ledger/rules.clj", spec("(s/int-in 0 150)"));
    validate(":ledger.rules/ages", json!([1, 200])).has("[1] should be from 0 to 149, got 200");
    validate(":ledger.invoice.schema/invoice", json!("{\"code\":true}")).has("[:code] should be an integer, got true");
    validate(":ledger.rules/nothing", json!("1")).has("No spec is registered as :ledger.rules/nothing");
    validate("ledger.rules/Nothing", json!("1")).has("There is no var ledger.rules/Nothing");
    validate("[:map [:id :int]]", json!("{}")).has("Malli (metosin/malli) is not on the REPL's classpath");
    validate("string?", json!("(spit \"written\" 1)")).has("should be a string, got (spit \"written\" 1)");
    validate("string?", json!("#=(spit \"written\" 1)")).has("is code, not data");
}

fn sql_is_previewed(agent: &mut Client) {
    let delete = "{:delete-from :invoice :where [:and [:= :number \"x' OR 1=1\"] [:in :code :?codes]]}";
    assert_eq!(
        agent.ok("sql_preview", json!({"query": delete, "options": "{:dialect :mysql :params {:codes [1 2]}}"})),
        "DELETE FROM `invoice` WHERE (`number` = ?) AND (`code` IN (?, ?))\nparams: [\"x' OR 1=1\" 1 2]"
    );
    agent.ok("sql_preview", json!({"query": "'{select [a] from [t]}"})).has("SELECT a FROM t\nparams: []");
    agent.err("sql_preview", json!({"query": "{:selekt [:a]}"})).has(":selekt");
}

/// `state` reads whatever else an attempt could change.
fn nothing_is_written(agent: &mut Client, attempts: &[(&str, &str)], folder: &std::path::Path, state: &str) {
    execute(agent, &["CREATE TABLE IF NOT EXISTS kept (n INT)", "INSERT INTO kept VALUES (1), (2)"]);
    let look = |agent: &mut Client| [execute(agent, &["SELECT * FROM kept"]), execute(agent, &[state])];
    let before = look(agent);
    for (sql, words) in writes::ANYWHERE.iter().chain(attempts) {
        agent.err("query_db", json!({"sql": sql.replace("{folder}", folder.to_str().unwrap())})).has(words);
    }
    query(agent, "SELECT n FROM kept ORDER BY n", json!([])).has("\n1\n2\n(2 rows)");
    assert_eq!(look(agent), before);
    assert!(!folder.join("written").exists());
    execute(agent, &["INSERT INTO kept VALUES (3)"]);
    query(agent, "SELECT max(n) FROM kept", json!([])).has("\n3\n");
}

fn a_slow_query_is_stopped(agent: &mut Client, sql: &str) {
    agent.err("query_db", json!({"sql": sql, "timeout_ms": 500})).has("Timed out after 500 ms").has("was cancelled");
    execute(agent, &["INSERT INTO kept VALUES (4)"]);

    let running = agent.start("query_db", json!({"sql": sql, "timeout_ms": 600_000}));
    let busy = json!({"who": "other", "code": "(.getActiveConnections (.getHikariPoolMXBean @ledger.db/datasource))"});
    wait_until("the query has the connection", || agent.ok("eval", busy.clone()).contains("=> 1"));
    agent.ok("interrupt", json!({}));
    agent.answer(running).text.has("interrupted");
    execute(agent, &["INSERT INTO kept VALUES (5)"]);
}

fn on_sqlite(project: &Project, agent: &mut Client) {
    connect(agent, SQLITE);
    let words =
        ["CREATE VIRTUAL TABLE words USING fts4", "INSERT INTO words VALUES ('a')", "INSERT INTO words VALUES ('b')"];
    execute(agent, &words);
    let state = "SELECT *, (SELECT count(*) FROM words_segdir) AS segments FROM pragma_query_only, pragma_user_version,
        pragma_journal_mode, pragma_foreign_keys, pragma_database_list, pragma_schema_version";
    nothing_is_written(agent, writes::SQLITE, &project.root, state);
    query(agent, "PRAGMA table_info(kept)", json!([])).has("0 | n | INT");
    query(agent, "SELECT x'0001' AS a, '' AS b, 'NULL' AS c", json!([])).has("<2 bytes> | \"\" | \"NULL\"");
    agent.err("query_db", json!({"sql": "SELECT :name"})).has("1 placeholders, and `params` has 0");
    let endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT";
    query(agent, &format!("{endless} n FROM r"), json!([])).has("\n50\n[cut: there are more than these 50 rows");
    let wide = agent.ok("query_db", json!({"sql": format!("{endless} hex(zeroblob(5000)) FROM r"), "max_rows": 1000}));
    wide.has("...[10000 chars]").has("rows fit");
    a_slow_query_is_stopped(agent, &format!("{endless} count(*) FROM r"));
}

fn on_postgresql(postgres: &Postgres, agent: &mut Client) {
    connect(agent, &postgres.url);
    execute(
        agent,
        &[
            "CREATE TABLE kept (n INT); CREATE SEQUENCE counter",
            "CREATE FUNCTION wipe() RETURNS int LANGUAGE plpgsql AS 'BEGIN DELETE FROM kept; RETURN 1; END'",
            "CREATE FUNCTION take_lock() RETURNS void LANGUAGE sql AS 'SELECT PG_ADVISORY_LOCK(1)'",
            "CREATE FUNCTION total() RETURNS bigint LANGUAGE sql AS 'SELECT sum(n) FROM kept'",
            "CREATE VIEW wiping AS SELECT wipe(); CREATE VIEW counting AS SELECT nextval('counter')",
            "CREATE VIEW \"Takes lock\" AS SELECT pg_try_advisory_lock(1); CREATE VIEW outer_view AS TABLE \"Takes lock\"",
            "CREATE FUNCTION mislabelled() RETURNS bool STABLE LANGUAGE sql AS 'SELECT * FROM OUTER_VIEW'",
            "CREATE FUNCTION run(sql text) RETURNS void LANGUAGE plpgsql AS 'BEGIN EXECUTE sql; END'",
            "CREATE VIEW summary AS SELECT total(), now(), random(), count(*) AS locks FROM pg_locks",
            "CREATE EXTENSION pg_buffercache",
        ],
    );
    let state = "SELECT last_value, is_called, pg_backend_pid(), current_setting('statement_timeout') AS timeout,
        current_setting('transaction_read_only') AS read_only, (SELECT count(*) FROM pg_class) AS tables,
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory') AS locks FROM counter";
    nothing_is_written(agent, writes::POSTGRESQL, postgres.folder.path(), state);
    query(agent, "SELECT total(), random() < 2 AS yes, concat(?, ';') AS text", json!(["a"])).has("6 | true | a;");
    query(agent, "SELECT total FROM summary, pg_buffercache LIMIT 1", json!([])).has("total\n6\n");
    query(agent, "EXPLAIN (ANALYZE) SELECT * FROM kept", json!([])).has("Seq Scan on kept");
    a_slow_query_is_stopped(agent, "SELECT pg_sleep(600)");
}

fn other_datasources(project: &Project, agent: &mut Client) {
    project.write(".pillion.edn", "{:datasource user/source}");
    for (source, words) in [
        ("\"jdbc:sqlite:ledger.db\"", "(1 row)"),
        ("(fn [] {:datasource (delay {:jdbcUrl \"jdbc:sqlite:ledger.db\"})})", "(1 row)"),
        ("(java.sql.DriverManager/getConnection \"jdbc:sqlite::memory:\")", "holds one shared connection"),
        ("\"jdbc:nothing:x?password=secret\"", "password=...\nIts JDBC driver is not on the REPL's classpath"),
        ("{:dbtype \"sqlite\"}", "needs next.jdbc"),
    ] {
        eval(agent, &format!("(intern 'user 'source {source})"));
        agent.call("query_db", json!({"sql": "SELECT count(*) FROM kept"})).text.has(words);
    }
}

fn tests_are_generated(project: &Project, agent: &mut Client) {
    agent
        .ok("generate", json!({"kind": "test", "name": "src/ledger/billing/split_up.clj"}))
        .has("test/ledger/billing/split_up_test.clj created")
        .has("2 tests, 3 assertions: 3 failures, 0 errors.")
        .has("(split-up/bill order people)");
    project.write("tests.edn", "#kaocha/v1 {}");
    let tested = agent.ok("run_tests", json!({"namespaces": ["ledger.invoice.core-test"]}));
    tested.has("2 tests").has("the project's Kaocha is not on the REPL's classpath");
}
