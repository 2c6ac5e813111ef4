;; For load.clj: reading and changing a live namespace.
[(var-name [^clojure.lang.Var v] (str (.ns v) "/" (.sym v)))
 (root [^clojure.lang.Var v] (.getRawRoot v))
 ;; Not `resolve`, which would initialise classes.
 (meanings [sym]
   (let [mapped #(.getMapping ^clojure.lang.Namespace *ns* (symbol %))
         class-name #(let [found (mapped %)] (if (class? found) (.getName ^Class found) %))]
     (if-let [qualifier (namespace sym)]
       [(str (or (get (ns-aliases *ns*) (symbol qualifier)) qualifier) "/" (name sym)) (class-name qualifier)]
       (let [found (mapped (name sym))]
         [(if (var? found) (var-name found) (str *ns* "/" sym)) (class-name (str/replace (name sym) #"\.$" ""))]))))
 (mentions? [syms tainted] (and (seq tainted) (some tainted (mapcat meanings syms))))
 (compiled-in? [v old-meta old-root]
   (or (some (some-fn :macro :inline :const :protocol) [(meta v) old-meta])
       (some #(not= (% (meta v)) (% old-meta)) [:dynamic :private])
       (:direct-linking *compiler-options*)
       (protocol? old-root)
       (and (fn? old-root) (some #(str/includes? (.getName ^Class %) "IFn$") (.getInterfaces (class old-root))))))
 (protocol? [value] (and (map? value) (not (sorted? value)) (contains? value :on-interface)))
 (superseded? [value]
   (and (class? value)
        (try (not= value (RT/classForNameNonLoading (.getName ^Class value))) (catch ClassNotFoundException _ false))))
 (state-kind [value]
   (condp instance? value
     clojure.lang.Atom "atom" clojure.lang.Ref "ref" clojure.lang.Agent "agent" clojure.lang.Volatile "volatile"
     clojure.lang.Delay "delay" java.lang.AutoCloseable "resource" nil))

 ;; Several times faster than `ns-interns`, which counts: it is done for each form, and once for every namespace.
 (reduce-interns [f start target]
   (let [found (find-ns target)]
     (reduce-kv (fn [so-far short v]
                  (if (and (instance? clojure.lang.Var v) (identical? found (.ns ^clojure.lang.Var v)))
                    (f so-far short v)
                    so-far))
                start
                (some-> found ns-map))))
 (interns [target] (persistent! (reduce-interns assoc! (transient {}) target)))
 (versions [target] (persistent! (reduce-interns #(assoc! %1 %3 [(meta %3) (root %3)]) (transient {}) target)))
 (hide! [^clojure.lang.Var v]
   (when (identical? v (.getMapping (.ns v) (.sym v)))
     (ns-unmap (.ns v) (.sym v))
     (when-let [core (.findInternedVar (the-ns 'clojure.core) (.sym v))]
       (when (.isPublic core) (.refer (.ns v) (.sym v) core)))))
 (unhide! [^clojure.lang.Var v]
   (let [now (.getMapping (.ns v) (.sym v))]
     (when (or (nil? now) (and (var? now) (= 'clojure.core (ns-name (.ns ^clojure.lang.Var now)))))
       (ns-unmap (.ns v) (.sym v))
       (.refer (.ns v) (.sym v) v))))
 ;; Gives the function that puts back whatever a failed load did not.
 (clear-requires! [found]
   (let [aliases (ns-aliases found)
         refers (remove #(= 'clojure.core (ns-name (.ns ^clojure.lang.Var (val %)))) (ns-refers found))
         own-class? #(str/starts-with? (.getName ^Class %) (str (namespace-munge found) "."))
         imports (remove (fn [[short c]] (or (= c (get RT/DEFAULT_IMPORTS short))
                                             (and (own-class? c) (instance? DynamicClassLoader (.getClassLoader ^Class c)))))
                         (ns-imports found))]
     (run! #(ns-unalias found (key %)) aliases)
     (run! #(ns-unmap found (key %)) (concat refers imports))
     (fn []
       (doseq [[short other] aliases :when (not (get (ns-aliases found) short))]
         (.addAlias ^clojure.lang.Namespace found short other))
       (doseq [[short v] refers :when (not (get (ns-map found) short))]
         (.refer ^clojure.lang.Namespace found short v))
       (doseq [[short c] imports :when (not (get (ns-map found) short))]
         (.importClass ^clojure.lang.Namespace found short c)))))
 ;; Gives the test of whether a symbol has since lost the alias, refer or import that it goes by now.
 (watch-names [found]
   (let [aliases (ns-aliases found) mappings (ns-map found)
         moved? (fn [then now short] (some-> (get then (symbol short)) (not= (get now (symbol short)))))]
     #(or (some->> (namespace %) (moved? aliases (ns-aliases found)))
          (moved? mappings (ns-map found) (or (namespace %) (str/replace (name %) #"\.$" ""))))))
 ;; `declare` would strip a var of its metadata, :dynamic too, and its definition may not run again.
 (defined? [short]
   (when-let [known (meta (get (ns-interns *ns*) short))]
     (and (not (:declared known)) (or (:dynamic known) (not (:dynamic (meta short)))))))
 ;; Those that top-level forms added, not those that a function did when it was called.
 (own-methods [target wanted?]
   (doall (for [found (all-ns)
                v (reduce-interns #(if (and (instance? clojure.lang.MultiFn (root %3)) (wanted? (name %2))) (conj %1 %3) %1)
                                  []
                                  (ns-name found))
                [value method] (methods (root v))
                :when (= (munge (str target)) (second (re-find #"^([^$]+)\$(?:eval|fn__)\d" (.getName (class method)))))]
            [v value method])))
 ;; `defmulti` does nothing while its var holds a multimethod.
 (redefine-multi [form]
   (let [v (get (ns-interns *ns*) (second form))
         old (some-> v root)]
     (if (instance? clojure.lang.MultiFn old)
       (try (alter-var-root v (constantly #(apply old %&)))
            (eval form)
            (doseq [[value method] (methods old)] (.addMethod ^clojure.lang.MultiFn (root v) value method))
            (doseq [[value others] (prefers old) other others] (prefer-method (root v) value other))
            (finally (when-not (instance? clojure.lang.MultiFn (root v)) (alter-var-root v (constantly old)))))
       (eval form))))
 (read-at [{:keys [text line column]}]
   (read {:read-cond :allow :eof nil}
         (doto (LineNumberingPushbackReader. (StringReader. (str (apply str (repeat (min 200 (dec column)) " ")) text)))
           (.setLineNumber (int line)))))
 (follow! [{:keys [hard]}]
   (doseq [[short found] (ns-map *ns*)]
     (cond (and (class? found) (hard (.getName ^Class found)))
           (.importClass ^clojure.lang.Namespace *ns* short (RT/classForNameNonLoading (.getName ^Class found)))

           (and (var? found) (hard (var-name found))
                (not (identical? found (.getMapping (.ns ^clojure.lang.Var found) (.sym ^clojure.lang.Var found)))))
           (ns-unmap *ns* short))))]
