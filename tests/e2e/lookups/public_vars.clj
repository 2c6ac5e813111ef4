;; Loads those of the namespaces that are for the JVM, and writes the doc and arglists of their public vars to a file.
(fn [namespaces file]
  (let [for-jvm? (fn [n] (let [stem (.replace (munge (str n)) "." "/")]
                           (some #(.getResource (clojure.lang.RT/baseLoader) (str stem %)) [".clj" ".cljc"])))
        loaded (doall (keep (fn [n] (require n) (find-ns n)) (filter for-jvm? namespaces)))]
    (spit file (pr-str (vec (for [n loaded
                                  [_ v] (ns-publics n)
                                  :let [{:keys [doc arglists]} (meta v)]]
                              {:name (subs (str v) 2) :doc doc :arglists (some-> arglists pr-str)}))))))
