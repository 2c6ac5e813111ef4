;; Says what each symbol and alias means in a namespace. It only reads namespaces' tables:
;; `resolve` would initialise any class that a dotted symbol names, which runs code.
(fn [{:keys [ns symbols aliases]}]
  (when-let [^clojure.lang.Namespace home (find-ns (symbol ns))]
    (let [words (fn [text] (map symbol (enumeration-seq (java.util.StringTokenizer. text))))
          target (fn [prefix] (or (.lookupAlias home prefix) (find-ns prefix)))
          mapping (fn [sym]
                    (if-let [prefix (namespace sym)]
                      (when-let [^clojure.lang.Namespace other (target (symbol prefix))]
                        (.findInternedVar other (symbol (name sym))))
                      (.getMapping home sym)))
          describe (fn [^clojure.lang.Var v]
                     (let [full (str (.-ns v) "/" (.-sym v))
                           root (.getRawRoot v)]
                       (cond
                         (not (identical? v (mapping (symbol full)))) ["hidden" full]
                         (.isMacro v) ["macro" full]
                         (or (fn? root) (var? root) (instance? clojure.lang.MultiFn root)) ["function" full]
                         :else ["data" full])))]
      [(some #(when-not (identical? (target %) (find-ns %)) (str %)) '[clojure.core pillion.runtime])
       (mapv #(let [found (mapping %)]
                (cond (var? found) (describe found)
                      (class? found) ["class" (.getName ^Class found)]))
             (words symbols))
       (mapv #(some-> (.lookupAlias home %) str) (words aliases))])))
