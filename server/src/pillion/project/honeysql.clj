(ns pillion.project.honeysql
  "Formats a query by HoneySQL 2, or by HoneySQL 1 in a project that has only that."
  (:require [clojure.string :as str]
            [pillion.project.errand :as errand]
            [pillion.runtime :as runtime]))

(defn- sql-and-params [query options]
  (if-let [old-format (when-not (errand/available? "honey.sql") (errand/lookup "honeysql.core/format"))]
    (apply old-format query (apply concat options))
    ((errand/library-var "honey.sql/format" "HoneySQL (com.github.seancorfield/honeysql)") query options)))

(defn format-query [{:keys [query options]}]
  (errand/replying
   #(let [[sql & params] (sql-and-params (errand/read-data query) (apply merge {} (map errand/read-data options)))]
      (when (str/blank? sql)
        (errand/refuse "HoneySQL made no SQL of that. A query looks like {:select [:id] :from [:users]}."))
      (str (str/trim sql) "\nparams: " (:text (runtime/render (vec params) 1000 4000))))))
