(ns ledger.db
  "The connection pool, and migrations from resources/migrations."
  (:require [clojure.java.io :as io]
            [clojure.string :as str])
  (:import [com.zaxxer.hikari HikariDataSource]))

(defonce datasource (atom nil))

(defn connect!
  "The pool has one connection, so whatever one user leaves on it the next one finds."
  [url]
  (some-> @datasource .close)
  (reset! datasource (doto (HikariDataSource.) (.setJdbcUrl url) (.setMaximumPoolSize 1)))
  nil)

(defn execute!
  "Runs each statement, and gives the rows of the last."
  [& statements]
  (with-open [connection (.getConnection @datasource)
              statement (.createStatement connection)]
    (reduce (fn [_ sql]
              (when (.execute statement sql)
                (mapv #(vec (vals %)) (resultset-seq (.getResultSet statement)))))
            nil
            statements)))

(defn run-file! [file-name]
  (apply execute! (str/split (slurp (io/file "resources/migrations" file-name)) #"--;;")))

(defn pending []
  (let [done (execute! "CREATE TABLE IF NOT EXISTS migrations (name TEXT)" "SELECT name FROM migrations")]
    (->> (.list (io/file "resources/migrations"))
         (filter #(str/ends-with? % ".up.sql"))
         (remove (set (map first done)))
         sort
         vec)))

(defn migrate! []
  (doseq [file-name (pending)]
    (println "Applying" file-name)
    (run-file! file-name)
    (execute! (str "INSERT INTO migrations VALUES ('" file-name "')"))))
