;; For each namespace: whether it is loaded, whether it opts out of reloading, and the file that `require` would load.
(fn [{:keys [names]}]
  {:started (.getStartTime (java.lang.management.ManagementFactory/getRuntimeMXBean))
   :namespaces
   (into {}
         (for [ns-name names
               :let [found (find-ns (symbol ns-name))
                     base (str/replace (namespace-munge ns-name) "." "/")
                     resource (first (filter #(.getResource (RT/baseLoader) %) [(str base ".clj") (str base ".cljc")]))]]
           [ns-name {:loaded (boolean (and found (or (contains? (loaded-libs) (symbol ns-name)) (seq (ns-interns found)))))
                     :frozen (false? (:clojure.tools.namespace.repl/load (meta found)))
                     :resource resource
                     :file (some-> (source-file resource) File. .getCanonicalPath)}]))})
