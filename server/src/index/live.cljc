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
                      :arglists (text (:arglists m))
                      :file (text (:file m))
                      :line (when (integer? (:line m)) (:line m))
                      :macro (boolean (:macro m))
                      :private (boolean (:private m))
                      :dynamic (boolean (:dynamic m))
                      :deprecated (when-let [since (:deprecated m)] (if (true? since) "" (text since)))}))
        here (named scope)
        aliased (fn [s] (or (when here (get (ns-aliases here) (symbol s))) (named s)))
        look (fn [[qualifier s]]
               (let [sym (symbol nil s)
                     home (if qualifier (aliased qualifier) here)
                     mapped (when home
                              #?(:bb (get (ns-map home) sym)
                                 :clj (get (ns-map home) sym)
                                 :default (or (get (ns-interns home) sym) (get (ns-map home) sym))))
                     referred? (and qualifier (var? mapped) (not= (str mapped) (str "#'" (ns-name home) "/" s)))]
                 (if (and (var? mapped) (not referred?))
                   {:var (describe mapped true)}
                   {:class #?(:clj (when (and (class? mapped) (not qualifier)) (pr-str mapped)) :default nil)
                    :namespace (when-let [n (if qualifier home (aliased s))] (str (ns-name n)))})))]
    {:scope (some? here)
     :symbols (mapv look symbols)
     :vars (when-let [n (named vars-of)] (mapv #(describe % false) (vals (ns-interns n))))
     :namespaces (when namespaces (filterv #(not= "pillion.runtime" %) (map #(str (ns-name %)) (all-ns))))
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
