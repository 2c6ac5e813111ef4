;; Formats a query by HoneySQL 2, or by HoneySQL 1 in a project that has only that.
(fn [{:keys [query options]}]
  (replying
   (fn []
     (let [query (read-data query)
           options (apply merge {} (map read-data options))
           old-format (when-not (available? "honey.sql") (lookup "honeysql.core/format"))
           [sql & params] (cond old-format (apply old-format query (apply concat options))
                                :else ((library-var "honey.sql/format" "HoneySQL (com.github.seancorfield/honeysql)")
                                       query options))]
       (when (str/blank? sql) (refuse "HoneySQL made no SQL of that. A query looks like {:select [:id] :from [:users]}."))
       (str (str/trim sql) "\nparams: " (:text (render (vec params) 1000 4000)))))))
