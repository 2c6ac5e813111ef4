;; For each namespace: whether it is loaded, whether it opts out of reloading, what was typed into it,
;; and the file that `require` would load.
;; A trimmed JVM lacks the management classes, and under LANG=C in a non-ASCII folder they do not initialise.
(let [started (some #(try (eval %) (catch Throwable _ nil))
                    '[(.getStartTime (java.lang.management.ManagementFactory/getRuntimeMXBean))
                      (-> (java.lang.ProcessHandle/current) .info .startInstant .get inst-ms)
                      0])]
  (fn [{:keys [names]}]
    {:started started
     :namespaces
     (into {}
           (for [ns-name names
                 :let [found (find-ns (symbol ns-name))
                       base (str/replace (namespace-munge ns-name) "." "/")
                       resource (first (filter #(.getResource (RT/baseLoader) %) [(str base ".clj") (str base ".cljc")]))]]
             [ns-name {:loaded (boolean (and found (or (contains? (loaded-libs) (symbol ns-name)) (seq (ns-interns found)))))
                       :frozen (false? (:clojure.tools.namespace.repl/load (meta found)))
                       :typed (sort (for [[short v] (some-> found ns-interns)
                                          :when (= "NO_SOURCE_PATH" (:file (meta v)))]
                                      short))
                       :resource resource
                       :file (some-> (source-file resource) File. .getCanonicalPath)}]))}))
