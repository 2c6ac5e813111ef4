;; Validates a value by Malli or clojure.spec, whichever the schema is of, and words each problem.
(let [kinds '{string? "a string" int? "an integer" integer? "an integer" pos-int? "a positive integer"
              nat-int? "an integer of 0 or more" neg-int? "a negative integer" number? "a number" double? "a double"
              float? "a float" decimal? "a decimal, such as 1.5M" boolean? "true or false" keyword? "a keyword"
              qualified-keyword? "a qualified keyword" symbol? "a symbol" uuid? "a UUID" inst? "an instant" uri? "a URI"
              map? "a map" vector? "a vector" set? "a set" list? "a list" coll? "a collection" sequential? "sequential"
              nil? "nil" some? "other than nil" pos? "positive" neg? "negative" zero? "zero" even? "even" odd? "odd"
              distinct? "free of duplicates" not-empty "non-empty" seq "non-empty"}
      spec (fn [name] (library-var (str "clojure.spec.alpha/" name) "clojure.spec (org.clojure/spec.alpha)"))
      malli (fn [name] (library-var name "Malli (metosin/malli)"))
      line (fn [path words] (str (when (seq path) (str (show (vec path) 200) " ")) words))
      got (fn [value] (str ", got " (show value 120)))
      spec-line (fn [{:keys [in pred val reason]}]
                  (let [form ((spec "abbrev") pred)
                        [head a b] (when (seq? form) form)]
                    (cond (and (= 'contains? head) (= '% a)) (line (conj (vec in) b) "is missing")
                          (= "Insufficient input" reason) (line in (str "ends too early: next should come " (show form 200)))
                          (= "Extra input" reason) (line in (str "has too many items: " (show val 120)))
                          (= "no method" reason) (line in (str "matches no method of " (show form 200) (got val)))
                          :else (line in (str (cond (set? form) (str "should be one of " (str/join ", " (sort (map pr-str form))))
                                                    (kinds form) (str "should be " (kinds form))
                                                    (and (= 're-matches head) (= '% b)) (str "should match " (pr-str a))
                                                    (and (= 'instance? head) (= '% b)) (str "should be a " a)
                                                    (and (= 'int-in-range? head) (integer? b))
                                                    (str "should be from " a " to " (dec b))

                                                    :else (str "should satisfy " (show form 200)))
                                              (got val))))))
      by-spec (fn [schema value]
                (let [problems (:clojure.spec.alpha/problems ((spec "explain-data") schema value))
                      ;; s/nilable reports its value twice: once as it is meant, and once for not being nil.
                      problems (remove #(= :clojure.spec.alpha/nil (last (:path %))) problems)]
                  ["clojure.spec" (distinct (map spec-line problems))]))
      by-malli (fn [schema value]
                 (let [explain (malli "malli.core/explain")
                       message (malli "malli.error/error-message")
                       path (malli "malli.error/error-path")]
                   ["Malli" (for [error (:errors (try (explain schema value)
                                                      (catch clojure.lang.ExceptionInfo e
                                                        (if (= :malli.core/invalid-schema (:type (ex-data e)))
                                                          (refuse "Malli knows no schema " (show (:schema (:data (ex-data e))) 200)
                                                                  ". If a namespace registers it, pass that as `ns`.")
                                                          (throw e)))))]
                              (line (path error nil)
                                    (str (message error)
                                         (when-not (= :malli.core/missing-key (:type error)) (got (:value error))))))]))]
  (fn [{:keys [schema value ns]}]
    (replying
     (fn []
       (let [written (read-data schema)
             _ (doseq [home [ns (when (ident? written) (namespace written))]
                       :when (and home (available? home) (not (find-ns (symbol home))))]
                 (require (symbol home)))
             in-ns (when (and ns (symbol? written) (find-ns (symbol ns)))
                     (or (get (ns-map (symbol ns)) written)
                         (some-> (get (ns-aliases (symbol ns)) (some-> (namespace written) symbol))
                                 ns-interns
                                 (get (symbol (name written))))))
             schema (cond (var? in-ns) @in-ns
                          (qualified-symbol? written) @(project-var (str written))
                          (symbol? written) @(or (get (ns-publics 'clojure.core) written)
                                                 (refuse "Give " written " with its namespace, or pass `ns`."))
                          :else written)
             spec? (or (and (keyword? schema) ((spec "get-spec") schema)) ((spec "spec?") schema)
                       (and (map? schema) ((spec "regex?") schema)) (set? schema) (fn? schema))
             _ (when (and (qualified-keyword? schema) (not spec?) (not (available? "malli.core")))
                 (refuse "No spec is registered as " schema ". If another namespace registers it, pass that as `ns`."))
             [library lines] ((if spec? by-spec by-malli) schema (read-data value))
             lines (map #(str/replace % ":clojure.spec.alpha/unknown" (str written)) lines)]
         {:library library :total (count lines) :problems (take 40 lines)})))))
