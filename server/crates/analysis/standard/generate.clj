;; Prints vars.txt: the names and argument counts of Clojure's and ClojureScript's own vars.
;; Run it with the newest of both on the classpath:  clojure -M generate.clj > vars.txt
(require '[cljs.analyzer :as analyzer]
         '[cljs.analyzer.api :as api]
         '[cljs.env :as env]
         '[cljs.util :as util]
         '[clojure.java.io :as io]
         '[clojure.string :as str])

(defn namespaces-beside
  "The namespaces in the jar that has `resource`, going by the files that match `pattern` and have an ns form."
  [resource pattern]
  (let [jar (.getJarFile (.openConnection (io/resource resource)))]
    (sort (for [entry (enumeration-seq (.entries jar))
                :let [stem (second (re-matches pattern (.getName entry)))]
                :when (and stem (re-find #"(?m)^\(ns\s" (slurp (io/resource (.getName entry)))))]
            (symbol (-> stem (str/replace "/" ".") (str/replace "_" "-")))))))

(defn counts [fixed least]
  (if (or (seq fixed) least)
    (str/join "," (concat (sort (distinct fixed)) (when least [(str least "+")])))
    "0+"))

(defn jvm-counts
  "Read from the function's class, since :arglists is only documentation."
  [v]
  (let [f (when (and (bound? v) (not (:dynamic (meta v)))) @v)
        hidden (if (:macro (meta v)) 2 0)
        methods (when (fn? f) (.getDeclaredMethods (class f)))]
    (counts (for [m methods :when (= "invoke" (.getName m))] (max 0 (- (.getParameterCount m) hidden)))
            (when (instance? clojure.lang.RestFn f) (max 0 (- (.getRequiredArity f) hidden))))))

(defn js-counts [{:keys [fn-var dynamic method-params variadic? max-fixed-arity top-fn]}]
  (if (and fn-var (not dynamic))
    (counts (map count (or (:method-params top-fn) (when-not variadic? method-params)))
            (when variadic? (if top-fn (count (take-while #(not= '& %) (last (:arglists top-fn)))) max-fixed-arity)))
    "0+"))

(defn line [sym counts {:keys [macro private added]}]
  (let [flags (str (when macro "m") (when private "p") (when (and added (re-matches #"1\.1[2-9].*" added)) "n"))]
    (println (str/trim (str sym " " counts " " flags)))))

(def only-in-the-stable-release
  "Vars that the newest stable release has, and the newest alpha lacks."
  '{clojure.core [*deserialize-code*]})

(defn print-jvm [ns-name]
  (require ns-name)
  (println "# jvm" ns-name)
  (doseq [[sym v] (sort-by key (merge (zipmap (only-in-the-stable-release ns-name) (repeat nil)) (ns-interns ns-name)))]
    (if v
      (line sym (jvm-counts v) (meta v))
      (line sym "0+" {:added "1.12"}))))

(defn print-js [ns-name]
  (api/analyze-file (util/ns->source ns-name))
  (println "# js" ns-name)
  (when (= 'cljs.core ns-name)
    ;; A special form there, and a macro in Clojure.
    (line 'ns "1+" {:macro true}))
  (let [defs (get-in @env/*compiler* [::analyzer/namespaces ns-name :defs])
        macros (into {} (filter (comp :macro meta val)) (some-> (find-ns ns-name) ns-publics))]
    (doseq [sym (sort (distinct (concat (keys defs) (keys macros))))]
      (if-let [found (defs sym)]
        ;; A call goes to the macro of the same name, if there is one.
        (line sym (str (js-counts found) (some->> (macros sym) jvm-counts (str ","))) (select-keys found [:private]))
        (line sym (jvm-counts (macros sym)) {:macro true})))))

(run! print-jvm (concat (remove #{'clojure.parallel} (namespaces-beside "clojure/core.clj" #"(clojure/.*)\.clj"))
                        (namespaces-beside "clojure/spec/alpha.clj" #"(clojure/.*)\.clj")))

(env/with-compiler-env (api/empty-state)
  (binding [analyzer/*cljs-warning-handlers* []]
    (run! print-js '[cljs.core cljs.pprint cljs.reader cljs.spec.alpha cljs.test cljs.math clojure.data clojure.edn
                     clojure.set clojure.string clojure.walk clojure.zip])))
