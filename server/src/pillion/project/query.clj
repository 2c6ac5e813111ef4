(ns pillion.project.query
  "Runs one screened query by plain JDBC, read-only and rolled back.
  `running` is an atom with the statement that is being executed, or :stop once none may be."
  (:require [clojure.string :as str]
            [pillion.project.errand :as errand :refer [available? lookup refuse]]
            [pillion.project.read-only :as read-only]
            [pillion.runtime :as runtime])
  (:import (java.sql Connection DriverManager PreparedStatement ResultSet SQLException Statement Timestamp Types)
           (javax.sql DataSource)))

(defn- connect-by-url [url source]
  (DriverManager/getConnection
   url (doto (java.util.Properties.)
         (.putAll (into {} (for [k [:user :password] :when (get source k)] [(name k) (str (get source k))]))))))

(defn- connect ^Connection [source var-name]
  (let [url (if (map? source) (some source [:jdbcUrl :connection-uri]) source)]
    (cond (instance? DataSource source) (.getConnection ^DataSource source)
          (instance? Connection source)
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

          (string? url) (connect-by-url url source)
          :else (refuse var-name " is a " (.getName (class source)) ". It must give a DataSource or a JDBC URL; "
                        "a :dbtype map needs next.jdbc or clojure.java.jdbc on the classpath."))))

(defn- bind [^PreparedStatement statement index value untyped?]
  (cond (and untyped? (string? value)) (.setObject statement (int index) value Types/OTHER)
        (and (not untyped?) (nil? value)) (.setNull statement (int index) Types/VARCHAR)
        (instance? java.util.Date value) (.setTimestamp statement (int index) (Timestamp. (inst-ms value)))
        (or (ratio? value) (instance? clojure.lang.BigInt value))
        (.setBigDecimal statement (int index) (with-precision 100 (bigdec value)))

        :else (.setObject statement (int index) value)))

(defn- cell [^ResultSet rows index]
  (let [value (.getObject rows (int index))]
    (cond (nil? value) nil
          (bytes? value) (str "<" (count value) " bytes>")
          (instance? BigDecimal value) (.toPlainString ^BigDecimal value)
          (or (string? value) (number? value) (boolean? value)) (str value)
          :else (.getString rows (int index)))))

(defn- shorten [text limit]
  (if (> (count text) (+ limit 20)) (str (runtime/clip text limit) "...[" (count text) " chars]") text))

(defn- table
  "Cells are cut short, unless their row is the only one."
  [^ResultSet rows max-rows]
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

(defn- run-query [^Connection connection database {:keys [sql params max-rows]} running untyped]
  (with-open [statement (.prepareStatement connection sql)]
    (when-let [wanted (and (= "SQLite" database) (.getParameterCount (.getParameterMetaData statement)))]
      (when (not= wanted (count params))
        (refuse "The query has " wanted " placeholders, and `params` has " (count params) " values.")))
    (doseq [[index value] (map-indexed vector params)] (bind statement (inc index) value (contains? untyped (inc index))))
    (.setMaxRows statement (inc max-rows))
    (when (= :stop (locking running (swap! running #(or % statement)))) (refuse "Stopped."))
    (try (table (.executeQuery statement) max-rows)
         (finally (locking running (swap! running #{:stop}))))))

(defn- attempt
  "PostgreSQL reads an untyped string as the date, UUID or enum that its place calls for. Where the place does not say,
  it is sent again as text."
  [connection database request running untyped]
  (try (read-only/call connection database request #(run-query connection database request running untyped))
       (catch SQLException e
         (let [fewer (case (.getSQLState e)
                       "42P18" (disj untyped (some-> (re-find #"\$(\d+)" (.getMessage e)) second Long/parseLong))
                       "42725" #{}
                       untyped)]
           (if (= fewer untyped) (throw e) (attempt connection database request running fewer))))))

(defn- work [source {:keys [datasource params] :as request} running]
  (try (with-open [connection (connect source datasource)]
         (let [database (.getDatabaseProductName (.getMetaData connection))
               untyped (when (= "PostgreSQL" database) (range 1 (inc (count params))))]
           (attempt connection database request running (set untyped))))
       (catch Throwable e e)))

(defn- stop
  "Whether the worker ended. A cancel that comes before the driver has begun is lost, so it is repeated."
  [worker running]
  (some (fn [_]
          (locking running
            (if (instance? Statement @running)
              (try (.cancel ^Statement @running) (catch SQLException _))
              (reset! running :stop)))
          (deref worker 50 nil))
        (take 60 (iterate inc 0))))

(defn- refuse-for [^SQLException e]
  (let [message (str (.getMessage e))]
    (refuse (runtime/clip (str/replace message #"(?i)(password=|://[^:/@\s]+:)[^&;@\s]+" "$1...") 2000)
            (when (str/includes? message "No suitable driver") "\nIts JDBC driver is not on the REPL's classpath."))))

(defn- await-rows [{:keys [datasource timeout-ms] :as request}]
  (let [source @(errand/project-var datasource)
        running (atom nil)
        ;; JDBC calls ignore interrupts, and one must not fall into the clean-up. So another thread does the work.
        worker (future (work source (update request :params errand/read-data) running))
        result (try (deref worker timeout-ms nil)
                    (catch InterruptedException e (stop worker running) (throw e)))]
    (cond (or (nil? result) (and (instance? SQLException result) (= "57014" (.getSQLState ^SQLException result))))
          (refuse "Timed out after " timeout-ms " ms (`timeout_ms` allows more). "
                  (if (stop worker running)
                    "The query was cancelled."
                    "The database has not answered, so the query or the attempt to connect may go on."))

          (instance? SQLException result) (refuse-for result)
          (instance? Throwable result) (throw result)
          :else result)))

(defn query [request]
  (errand/replying #(await-rows request)))
