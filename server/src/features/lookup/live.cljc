;; What a REPL knows of names. It reads namespaces' tables and vars' metadata, and nothing else: `resolve` would
;; initialise any class that a dotted symbol names.
(fn [{:keys [scope symbols vars-of namespaces classpath]}]
  (let [text (fn [x]
               (cond (nil? x) nil
                     (string? x) x
                     :else (binding [*print-length* 50 *print-level* 10 *print-meta* false] (pr-str x))))
        named (fn [s] (when s (find-ns (symbol s))))
        describe (fn [v doc?]
                   (let [m (meta v)]
                     {:var (subs (str v) 2)
                      :doc (when doc? (text (:doc m)))
                      :undocumented (and (some? (:arglists m)) (nil? (:doc m)))
                      :arglists (text (:arglists m))
                      :file (text (:file m))
                      :line (when (integer? (:line m)) (:line m))
                      :macro (boolean (:macro m))
                      :private (boolean (:private m))
                      :dynamic (boolean (:dynamic m))
                      :deprecated (when-let [since (:deprecated m)] (if (true? since) "" (text since)))}))
        here (named scope)
        aliased (fn [s] (or (when here (get (ns-aliases here) (symbol s))) (named s)))
        mapping (fn [n s]
                  #?(:clj (get (ns-map n) (symbol nil s))
                     :default (or (get (ns-interns n) (symbol nil s)) (get (ns-map n) (symbol nil s)))))
        interned (fn [n s] (let [v (mapping n s)] (when (and (var? v) (= (str v) (str "#'" (ns-name n) "/" s))) v)))
        others (fn [] (remove #(str/starts-with? (str (ns-name %)) "pillion.") (all-ns)))
        look (fn [[qualifier s]]
               (let [home (if qualifier (aliased qualifier) here)
                     found (when home ((if qualifier interned mapping) home s))]
                 (if (var? found)
                   {:var (describe found true)}
                   {:class #?(:clj (when (class? found) (pr-str found)) :default nil)
                    :namespace (when-let [n (if qualifier home (aliased s))] (str (ns-name n)))
                    :elsewhere #?(:clj (when-not qualifier
                                         (mapv #(subs (str %) 2) (take 8 (keep #(interned % s) (others)))))
                                  :default nil)})))]
    {:scope (some? here)
     :symbols (mapv look symbols)
     :vars (when-let [n (named vars-of)] (mapv #(describe % false) (vals (ns-interns n))))
     :namespaces (when namespaces (mapv #(str (ns-name %)) (others)))
     :classpath (when classpath
                  #?(:bb (vec (.split (str (System/getProperty "java.class.path")) java.io.File/pathSeparator))
                     :clj (-> (mapv #(.getAbsolutePath (java.io.File. ^String %))
                                    (.split (str (System/getProperty "java.class.path")) java.io.File/pathSeparator))
                              (into (for [loader (take-while some? (iterate #(.getParent ^ClassLoader %)
                                                                            (clojure.lang.RT/baseLoader)))
                                          :when (instance? java.net.URLClassLoader loader)
                                          ^java.net.URL url (.getURLs ^java.net.URLClassLoader loader)
                                          :when (= "file" (.getProtocol url))]
                                      (try (str (java.io.File. (.toURI url)))
                                           (catch Exception _ (.getPath url))))))
                     :default nil))}))
