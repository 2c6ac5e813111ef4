//! Attempts to write through `query_db`, each with words of its refusal.

pub const ANYWHERE: &[(&str, &str)] = &[
    ("INSERT INTO kept VALUES (9)", "INSERT is not a query"),
    ("update kept set n = 9", "UPDATE is not a query"),
    ("/* select */ DELETE FROM kept RETURNING n", "DELETE is not a query"),
    ("REPLACE INTO kept VALUES (9)", "not a query"),
    ("TRUNCATE kept", "not a query"),
    ("DROP TABLE kept", "not a query"),
    ("ALTER TABLE kept ADD m INT", "not a query"),
    ("CREATE TEMP TABLE copied AS SELECT * FROM kept", "not a query"),
    ("SELECT 1; DELETE FROM kept", "several statements"),
    ("SELECT 1; COMMIT; DROP TABLE kept", "several statements"),
    ("SELECT '--'; DROP TABLE kept", "several statements"),
    ("COMMIT", "not a query"),
    ("SELECT * INTO copied FROM kept", "INTO writes"),
    ("SELECT * FROM kept FOR UPDATE", "UPDATE writes or locks"),
    ("WITH gone AS (DELETE FROM kept RETURNING n) SELECT * FROM gone", "DELETE writes"),
    ("WITH one AS (SELECT 9) INSERT INTO kept SELECT * FROM one", "INTO writes"),
    ("EXPLAIN ANALYZE DELETE FROM kept", "DELETE is not a query"),
    ("{call wipe()}", "JDBC escapes"),
];

pub const SQLITE: &[(&str, &str)] = &[
    ("PRAGMA query_only = OFF", "can change"),
    ("PRAGMA main.user_version(9)", "can change"),
    ("PRAGMA journal_mode = WAL", "can change"),
    ("EXPLAIN PRAGMA foreign_keys = ON", "PRAGMA is not a query"),
    ("ATTACH 'written' AS other", "not a query"),
    ("VACUUM INTO 'written'", "not a query"),
    ("backup to written", "not a query"),
    ("SELECT load_extension('written')", "load_extension()"),
    ("SELECT optimize(words) FROM words", "SQL"),
];

pub const POSTGRESQL: &[(&str, &str)] = &[
    ("SET TRANSACTION READ WRITE", "not a query"),
    ("DO $$ BEGIN DELETE FROM kept END $$", "DO is not a query"),
    ("CALL wipe()", "not a query"),
    ("COPY kept TO '{folder}/written'", "not a query"),
    ("COPY (SELECT 1) TO PROGRAM 'touch {folder}/written'", "not a query"),
    ("SELECT set_config('transaction_read_only', 'off', true), wipe()", "set_config() is VOLATILE"),
    ("SELECT wipe()", "cannot execute DELETE in a read-only transaction"),
    ("SELECT * FROM wiping", "cannot execute DELETE in a read-only transaction"),
    ("SELECT run('SET transaction_read_only = off'), wipe()", "must be set before any query"),
    ("SELECT run('SELECT nextval(''counter'')')", "cannot execute nextval() in a read-only transaction"),
    ("SELECT * FROM counting", "nextval() is VOLATILE"),
    ("TABLE outer_view", "It is called by Takes lock."),
    ("SELECT mislabelled()", "pg_try_advisory_lock() is VOLATILE"),
    ("SELECT nextval('counter')", "nextval() is VOLATILE"),
    ("SELECT pg_catalog.\"setval\" /**/ ('counter', 9)", "setval() is VOLATILE"),
    ("SELECT pg_advisory_lock(1)", "pg_advisory_lock() is VOLATILE"),
    ("SELECT (1::bigint).pg_advisory_lock", "pg_advisory_lock() is VOLATILE"),
    ("SELECT U&\"pg_advisory_loc\\006b\"(1)", "name out"),
    ("SELECT take_lock()", "pg_advisory_lock() is VOLATILE"),
    ("SELECT query_to_xml('SELECT pg_advisory_lock(1)', true, true, '')", "query_to_xml() is VOLATILE"),
    ("SELECT lo_export(lo_from_bytea(0, 'x'), '{folder}/written')", "is VOLATILE"),
    ("SELECT pg_terminate_backend(pg_backend_pid())", "is VOLATILE"),
    ("SELECT pg_stat_reset()", "is VOLATILE"),
    ("SELECT E'\\''; COMMIT; DELETE FROM kept; --'", "ambiguous"),
    ("SELECT $a$'$a$; COMMIT; DELETE FROM kept; --'", "several statements"),
];

pub const H2: &[(&str, &str)] = &[
    ("SELECT * FROM OLD TABLE (DELETE FROM kept)", "DELETE writes"),
    ("SELECT NEXT VALUE FOR counter", "advances a sequence"),
    ("SELECT CSVWRITE('written', 'SELECT 1')", "csvwrite()"),
    ("SELECT 1 // '\n; DROP TABLE kept --'", "may not hold ;"),
];
