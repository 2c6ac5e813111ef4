(ns pillion.project.read-only
  "Keeps a query from writing, and leaves its JDBC connection as it was."
  (:require [clojure.string :as str]
            [pillion.project.errand :as errand :refer [refuse]])
  (:import (java.sql Connection SQLException)))

(def ^:private harmless
  "PostgreSQL's VOLATILE functions that only read."
  #{"random" "random_normal" "gen_random_uuid" "uuid_generate_v4" "uuidv4" "uuidv7" "clock_timestamp"
    "timeofday" "pg_sleep" "pg_sleep_for" "system" "bernoulli" "current_query" "currval"
    "pg_sequence_last_value" "pg_relation_size" "pg_total_relation_size" "pg_table_size" "pg_indexes_size"
    "pg_database_size" "pg_tablespace_size" "pg_partition_tree" "pg_partition_ancestors" "pg_blocking_pids"
    "pg_is_in_recovery" "pg_current_wal_lsn" "pg_last_wal_replay_lsn" "pg_last_xact_replay_timestamp"})

(def ^:private catalogue
  "Of these functions, those that are VOLATILE or have a body to follow; and of these names, the project's views."
  "SELECT proname::text AS name,
          CASE WHEN lanname IN ('sql', 'plpgsql') AND nspname <> 'pg_catalog'
               THEN pg_get_functiondef(p.oid) END AS body
   FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang
        JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace
   WHERE proname = ANY (?::name[]) AND prokind IN ('f', 'p')
         AND (provolatile = 'v' OR lanname IN ('sql', 'plpgsql') AND nspname <> 'pg_catalog')
   UNION ALL
   SELECT relname::text, coalesce(pg_get_viewdef(c.oid), '')
   FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
   WHERE relname = ANY (?::name[]) AND relkind = 'v' AND nspname NOT IN ('pg_catalog', 'information_schema')
         AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend
                         WHERE classid = 'pg_catalog.pg_class'::regclass AND objid = c.oid AND deptype = 'e')")

(def ^:private harmful
  "In SQLite, MySQL and H2, which have no catalogue that says so."
  #{"load_extension" "fts3_tokenizer" "writefile" "nextval" "setval" "get_lock" "release_lock"
    "release_all_locks" "csvwrite" "file_write" "link_schema" "abort_session" "cancel_session" "set"})

(defn- execute [^Connection connection sql]
  (with-open [statement (.createStatement connection)] (.execute statement sql)))

(defn- select [^Connection connection sql & params]
  (with-open [statement (.prepareStatement connection sql)]
    (doseq [[index param] (map-indexed vector params)] (.setObject statement (inc index) param))
    (mapv #(into {} %) (resultset-seq (.executeQuery statement)))))

(defn- mentioned
  "The names that `pattern` finds in each :body, each with the name of what holds it."
  [found pattern]
  (into {} (for [{:keys [name body]} found
                 [_ quoted word] (re-seq pattern (str/replace (or body "") #"\$\w*\$" " "))
                 spelling (if quoted [quoted] [word (str/lower-case word)])]
             [spelling name])))

(defn- refuse-volatile
  "A rollback does not undo what nextval, pg_advisory_lock, lo_export or dblink did. Views, and functions in
  SQL and PL/pgSQL however they are declared, can do no more than what they call, so they are followed."
  [^Connection connection calls names]
  (loop [calls (zipmap calls (repeat nil)) names names seen-calls #{} seen-names #{}]
    (when (or (seq calls) (seq names))
      (let [array #(.createArrayOf connection "text" (object-array %))
            found (select connection catalogue (array (keys calls)) (array names))
            seen-calls (into seen-calls (keys calls))
            seen-names (into seen-names names)]
        (when-let [volatile (some #(when-not (or (:body %) (harmless (:name %))) (:name %)) found)]
          (refuse "Refused: " volatile "() is VOLATILE, so it may do what a rollback does not undo."
                  (some->> (calls volatile) (format " It is called by %s."))))
        (recur (apply dissoc (mentioned found #"(?:\"([^\"]++)\"|([\p{L}\w$]++))\s*\(") seen-calls)
               (remove seen-names (keys (mentioned found #"(?=\"([^\"]++)\")|([\p{L}\w$]++)")))
               seen-calls
               seen-names)))))

(defn- forbid-writes!
  "Hands `then` the function that undoes each change to the connection."
  [^Connection connection database {:keys [sql calls names timeout-ms]} then]
  (when-let [call (and (not= "PostgreSQL" database) (some (comp harmful str/lower-case) calls))]
    (refuse "Refused: " call "() does what a rollback does not undo."))
  (when-not (#{"PostgreSQL" "SQLite"} database)
    (when (re-find #"[;#\\]" sql)
      (refuse "Refused: on " database " the SQL may not hold ; # or \\. Pass such text as a parameter."))
    (when-not (.isReadOnly connection)
      (.setReadOnly connection true)
      (then #(.setReadOnly connection false))))
  (when (.getAutoCommit connection)
    (.setAutoCommit connection false)
    (then #(.setAutoCommit connection true)))
  (then #(.rollback connection))
  (case database
    ;; Once a SELECT has run, the transaction cannot be made writable again.
    "PostgreSQL" (do (execute connection (str "SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = " timeout-ms
                                              "; SET LOCAL standard_conforming_strings = on; SELECT 1"))
                     (refuse-volatile connection calls names))
    ;; This driver cannot make an open connection read-only.
    "SQLite" (when (zero? (:query_only (first (select connection "PRAGMA query_only"))))
               (execute connection "PRAGMA query_only = ON")
               (then #(execute connection "PRAGMA query_only = OFF")))
    nil))

(defn call
  "Calls `f` with writes forbidden, and undoes all of it in the reverse order."
  [^Connection connection database request f]
  (let [undo (atom ())]
    (try (forbid-writes! connection database request #(swap! undo conj %))
         (f)
         (finally
           (try (run! #(%) @undo)
                ;; No pool may hand out a connection that is in an unknown state.
                (catch SQLException _
                  (.abort connection (reify java.util.concurrent.Executor (execute [_ task] (.run task))))))))))
