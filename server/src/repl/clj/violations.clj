;; A value that spec or Malli refused, as path, value and expectation. Continues runtime.cljc on the JVM.

(defn- brief [value]
  (:text (render value 10 200)))

(defn- violation [path value expectation]
  (str (when (seq path) (str "at " (brief (vec path)) ": ")) (brief value) " " expectation))

(defn- plain-form
  "A predicate as it was written."
  [form]
  (cond (symbol? form) (symbol (name form))
        (and (seq? form) (= 'clojure.core/fn (first form)) (= '[%] (second form))) (plain-form (last form))
        (seq? form) (map plain-form form)
        :else form))

(defn- spec-violations [data]
  (for [{:keys [in val pred via reason]} (sort-by (comp - count :in) (:clojure.spec.alpha/problems data))]
    (violation in val (str (when reason (str "(" reason ") "))
                           "should satisfy " (brief (plain-form pred))
                           (when (seq via) (str ", of " (last via)))))))

(defn- malli-errors
  "Malli, and the code that wraps it, keep an explanation some levels down, or else only the schema and the value."
  [data depth]
  (when (and (map? data) (not (sorted? data)) (pos? depth))
    (let [{:keys [errors type] {:keys [input args output value]} :data} data
          explain #(:errors ((resolve 'malli.core/explain) %1 %2))]
      (cond (and (sequential? errors) (:schema data) (:schema (first errors))) errors
            (= :malli.core/invalid-input type) (explain input args)
            (= :malli.core/invalid-output type) (explain output value)
            :else (some #(malli-errors % (dec depth)) (take 30 (vals data)))))))

(defn- malli-violations [data]
  (when-let [form (and (find-ns 'malli.core) (resolve 'malli.core/form))]
    (for [{:keys [in value schema type]} (malli-errors data 4)]
      (case type
        :malli.core/missing-key (str "at " (brief (vec in)) ": the key is missing")
        :malli.core/extra-key (violation in value "is under a key that is not allowed")
        (violation in value (str "should match " (brief (form schema))))))))

(defn violations
  "Lines for the `ex-data` of a failed check, and nil for any other."
  [data]
  (when-let [lines (seq (distinct (take 200 (concat (spec-violations data) (malli-violations data)))))]
    (let [[shown more] (split-at 6 lines)]
      (apply str (map #(str "\n  " %) (concat shown (when (seq more) [(str "and " (count more) " more")])))))))
