;; Runs one screened query by plain JDBC, read-only and rolled back, and leaves the connection as it found it.
(let [;; PostgreSQL's VOLATILE functions that only read.
      harmless #{"random" "random_normal" "gen_random_uuid" "uuid_generate_v4" "uuidv4" "uuidv7" "clock_timestamp"
                 "timeofday" "pg_sleep" "pg_sleep_for" "system" "bernoulli" "current_query" "currval"
                 "pg_sequence_last_value" "pg_relation_size" "pg_total_relation_size" "pg_table_size" "pg_indexes_size"
                 "pg_database_size" "pg_tablespace_size" "pg_partition_tree" "pg_partition_ancestors" "pg_blocking_pids"
                 "pg_is_in_recovery" "pg_current_wal_lsn" "pg_last_wal_replay_lsn" "pg_last_xact_replay_timestamp"}
      ;; Of these functions, those that are VOLATILE or have a body to follow; and of these names, the project's views.
      catalogue "SELECT proname::text AS name,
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
                                       WHERE classid = 'pg_catalog.pg_class'::regclass AND objid = c.oid AND deptype = 'e')"
      ;; In SQLite, MySQL and H2, which have no catalogue that says so.
      harmful #{"load_extension" "fts3_tokenizer" "writefile" "nextval" "setval" "get_lock" "release_lock"
                "release_all_locks" "csvwrite" "file_write" "link_schema" "abort_session" "cancel_session" "set"}]
  (letfn [(connect ^java.sql.Connection [source var-name]
            (let [url (if (map? source) (some source [:jdbcUrl :connection-uri]) source)]
              (cond (instance? javax.sql.DataSource source) (.getConnection ^javax.sql.DataSource source)
                    (instance? java.sql.Connection source)
                    (refuse var-name " holds one shared connection, where a rollback could undo the work of others. "
                            "Name a DataSource or a JDBC URL instead.")

                    (or (nil? source) (instance? clojure.lang.Var$Unbound source))
                    (refuse var-name " has no value. Start the application first.")

                    (instance? clojure.lang.IDeref source) (connect @source var-name)
                    (fn? source) (connect (source) var-name)
                    (and (map? source) (some #{:datasource :connectable} (keys source)))
                    (connect (some source [:datasource :connectable]) var-name)

                    (and (map? source) (available? "next.jdbc")) ((lookup "next.jdbc/get-connection") source)
                    (and (map? source) (available? "clojure.java.jdbc") (not (:connection source)) (not (:jdbcUrl source)))
                    ((lookup "clojure.java.jdbc/get-connection") source)

                    (string? url) (java.sql.DriverManager/getConnection
                                   url (doto (java.util.Properties.)
                                         (.putAll (into {} (for [k [:user :password] :when (get source k)]
                                                             [(name k) (str (get source k))])))))
                    :else (refuse var-name " is a " (.getName (class source)) ". It must give a DataSource or a JDBC URL; "
                                  "a :dbtype map needs next.jdbc or clojure.java.jdbc on the classpath."))))
          (execute [^java.sql.Connection connection sql]
            (with-open [statement (.createStatement connection)] (.execute statement sql)))
          (select [^java.sql.Connection connection sql & params]
            (with-open [statement (.prepareStatement connection sql)]
              (doseq [[index param] (map-indexed vector params)] (.setObject statement (inc index) param))
              (mapv #(into {} %) (resultset-seq (.executeQuery statement)))))
          ;; The names that `pattern` finds in each :body, each with the name of what holds it.
          (mentioned [found pattern]
            (into {} (for [{:keys [name body]} found
                           [_ quoted word] (re-seq pattern (str/replace (or body "") #"\$\w*\$" " "))
                           spelling (if quoted [quoted] [word (str/lower-case word)])]
                       [spelling name])))
          ;; A rollback does not undo what nextval, pg_advisory_lock, lo_export or dblink did. Views, and functions in
          ;; SQL and PL/pgSQL however they are declared, can do no more than what they call, so they are followed.
          (refuse-volatile [^java.sql.Connection connection calls names]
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
          ;; Calls `f` with writes forbidden, and undoes all of it in the reverse order.
          (read-only [^java.sql.Connection connection database {:keys [sql calls names timeout-ms]} f]
            (let [undo (atom ())
                  then #(swap! undo conj %)]
              (try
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
                  nil)
                (f)
                (finally
                  (try (run! #(%) @undo)
                       ;; No pool may hand out a connection that is in an unknown state.
                       (catch java.sql.SQLException _
                         (.abort connection (reify java.util.concurrent.Executor (execute [_ task] (.run task))))))))))
          (bind [^java.sql.PreparedStatement statement index value untyped?]
            (cond (and untyped? (string? value)) (.setObject statement (int index) value java.sql.Types/OTHER)
                  (and (not untyped?) (nil? value)) (.setNull statement (int index) java.sql.Types/VARCHAR)
                  (instance? java.util.Date value) (.setTimestamp statement (int index) (java.sql.Timestamp. (inst-ms value)))
                  (or (ratio? value) (instance? clojure.lang.BigInt value))
                  (.setBigDecimal statement (int index) (with-precision 100 (bigdec value)))

                  :else (.setObject statement (int index) value)))
          (cell [^java.sql.ResultSet rows index]
            (let [value (.getObject rows (int index))]
              (cond (nil? value) nil
                    (bytes? value) (str "<" (count value) " bytes>")
                    (instance? BigDecimal value) (.toPlainString ^BigDecimal value)
                    (or (string? value) (number? value) (boolean? value)) (str value)
                    :else (.getString rows (int index)))))
          (shorten [text limit]
            (if (> (count text) (+ limit 20)) (str (clip text limit) "...[" (count text) " chars]") text))
          ;; Cells are cut short, unless their row is the only one.
          (table [^java.sql.ResultSet rows max-rows]
            (let [about (.getMetaData rows)
                  indices (range 1 (inc (.getColumnCount about)))
                  next-row (fn [] (when (.next rows) (mapv #(cell rows %) indices)))
                  all (take-while some? (repeatedly next-row))
                  width (max 200 (if (second all) 0 (quot 12000 (max 1 (count indices)))))
                  columns (mapv #(.getColumnLabel about (int %)) indices)]
              (loop [all (seq all) kept [] size 0]
                (if (and all (< (count kept) max-rows) (< size 17000))
                  (let [row (mapv #(shorten % width) (first all))]
                    (recur (next all) (conj kept row) (long (reduce + size (map count row)))))
                  {:columns columns :rows kept :more (some? all)}))))
          (run-query [^java.sql.Connection connection database {:keys [sql params max-rows]} running untyped]
            (with-open [statement (.prepareStatement connection sql)]
              (when-let [wanted (and (= "SQLite" database) (.getParameterCount (.getParameterMetaData statement)))]
                (when (not= wanted (count params))
                  (refuse "The query has " wanted " placeholders, and `params` has " (count params) " values.")))
              (doseq [[index value] (map-indexed vector params)] (bind statement (inc index) value (contains? untyped (inc index))))
              (.setMaxRows statement (inc max-rows))
              (when (= :stop (locking running (swap! running #(or % statement)))) (refuse "Stopped."))
              (try (table (.executeQuery statement) max-rows)
                   (finally (locking running (swap! running #{:stop}))))))
          ;; PostgreSQL reads an untyped string as the date, UUID or enum that its place calls for. Where the place
          ;; does not say, it is sent again as text.
          (attempt [connection database request running untyped]
            (try (read-only connection database request #(run-query connection database request running untyped))
                 (catch java.sql.SQLException e
                   (let [fewer (case (.getSQLState e)
                                 "42P18" (disj untyped (some-> (re-find #"\$(\d+)" (.getMessage e)) second Long/parseLong))
                                 "42725" #{}
                                 untyped)]
                     (if (= fewer untyped) (throw e) (attempt connection database request running fewer))))))
          (work [source {:keys [datasource params] :as request} running]
            (try
              (with-open [^java.sql.Connection connection (connect source datasource)]
                (let [database (.getDatabaseProductName (.getMetaData connection))
                      untyped (when (= "PostgreSQL" database) (range 1 (inc (count params))))]
                  (attempt connection database request running (set untyped))))
              (catch Throwable e e)))
          ;; Whether the worker ended. A cancel that comes before the driver has begun is lost, so it is repeated.
          (stop [worker running]
            (some (fn [_]
                    (locking running
                      (if (instance? java.sql.Statement @running)
                        (try (.cancel ^java.sql.Statement @running) (catch java.sql.SQLException _))
                        (reset! running :stop)))
                    (deref worker 50 nil))
                  (take 60 (iterate inc 0))))]
    (fn [{:keys [datasource timeout-ms] :as request}]
      (replying
       (fn []
         (let [source @(project-var datasource)
               running (atom nil)
               ;; JDBC calls ignore interrupts, and one must not fall into the clean-up. So another thread does the work.
               worker (future (work source (update request :params read-data) running))
               result (try (deref worker timeout-ms nil)
                           (catch InterruptedException e (stop worker running) (throw e)))]
           (cond (or (nil? result)
                     (and (instance? java.sql.SQLException result) (= "57014" (.getSQLState ^java.sql.SQLException result))))
                 (refuse "Timed out after " timeout-ms " ms (`timeout_ms` allows more). "
                         (if (stop worker running)
                           "The query was cancelled."
                           "The database has not answered, so the query or the attempt to connect may go on."))

                 (instance? java.sql.SQLException result)
                 (let [message (str (.getMessage ^Throwable result))]
                   (refuse (clip (str/replace message #"(?i)(password=|://[^:/@\s]+:)[^&;@\s]+" "$1...") 2000)
                           (when (str/includes? message "No suitable driver") "\nIts JDBC driver is not on the REPL's classpath.")))

                 (instance? Throwable result) (throw result)
                 :else result)))))))
