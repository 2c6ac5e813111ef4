(ns pillion.project.schema
  "Validates a value by Malli or clojure.spec, whichever the schema is of, and words each problem."
  (:require [clojure.string :as str]
            [pillion.project.errand :as errand :refer [refuse show]]))

(def ^:private kinds
  '{string? "a string" int? "an integer" integer? "an integer" pos-int? "a positive integer"
    nat-int? "an integer of 0 or more" neg-int? "a negative integer" number? "a number" double? "a double"
    float? "a float" decimal? "a decimal, such as 1.5M" boolean? "true or false" keyword? "a keyword"
    qualified-keyword? "a qualified keyword" symbol? "a symbol" uuid? "a UUID" inst? "an instant" uri? "a URI"
    map? "a map" vector? "a vector" set? "a set" list? "a list" coll? "a collection" sequential? "sequential"
    nil? "nil" some? "other than nil" pos? "positive" neg? "negative" zero? "zero" even? "even" odd? "odd"
    distinct? "free of duplicates" not-empty "non-empty" seq "non-empty"})

(defn- spec [function & args]
  (apply (errand/library-var (str "clojure.spec.alpha/" function) "clojure.spec (org.clojure/spec.alpha)") args))

(defn- malli [function & args]
  (apply (errand/library-var (str "malli." function) "Malli (metosin/malli)") args))

(defn- line [path words]
  (str (when (seq path) (str (show (vec path) 200) " ")) words))

(defn- got [value]
  (str ", got " (show value 120)))

(defn- demand [form]
  (let [[head a b] (when (seq? form) form)]
    (cond (set? form) (str "should be one of " (str/join ", " (sort (map pr-str form))))
          (kinds form) (str "should be " (kinds form))
          (and (= 're-matches head) (= '% b)) (str "should match " (pr-str a))
          (and (= 'instance? head) (= '% b)) (str "should be a " a)
          (and (= 'int-in-range? head) (integer? b)) (str "should be from " a " to " (dec b))
          :else (str "should satisfy " (show form 200)))))

(defn- spec-line [{:keys [in pred val reason]}]
  (let [form (spec "abbrev" pred)
        [head a b] (when (seq? form) form)]
    (cond (and (= 'contains? head) (= '% a)) (line (conj (vec in) b) "is missing")
          (= "Insufficient input" reason) (line in (str "ends too early: next should come " (show form 200)))
          (= "Extra input" reason) (line in (str "has too many items: " (show val 120)))
          (= "no method" reason) (line in (str "matches no method of " (show form 200) (got val)))
          :else (line in (str (demand form) (got val))))))

(defn- by-spec [schema value]
  (->> (:clojure.spec.alpha/problems (spec "explain-data" schema value))
       ;; s/nilable reports its value twice: once as it is meant, and once for not being nil.
       (remove #(= :clojure.spec.alpha/nil (last (:path %))))
       (map spec-line)
       distinct))

(defn- malli-errors [schema value]
  (try (:errors (malli "core/explain" schema value))
       (catch clojure.lang.ExceptionInfo e
         (if (= :malli.core/invalid-schema (:type (ex-data e)))
           (refuse "Malli knows no schema " (show (:schema (:data (ex-data e))) 200)
                   ". If a namespace registers it, pass that as `ns`.")
           (throw e)))))

(defn- by-malli [schema value]
  (for [error (malli-errors schema value)]
    (line (malli "error/error-path" error nil)
          (str (malli "error/error-message" error)
               (when-not (= :malli.core/missing-key (:type error)) (got (:value error)))))))

(defn- var-in [space written]
  (or (get (ns-map space) written)
      (some-> (get (ns-aliases space) (some-> (namespace written) symbol)) ns-interns (get (symbol (name written))))))

(defn- schema-of [written ns]
  (run! errand/provide! (remove nil? [ns (when (ident? written) (namespace written))]))
  (let [found (when (symbol? written) (some-> ns symbol find-ns (var-in written)))]
    (cond (var? found) @found
          (qualified-symbol? written) @(errand/project-var (str written))
          (symbol? written) @(or (get (ns-publics 'clojure.core) written)
                                 (refuse "Give " written " with its namespace, or pass `ns`."))
          :else written)))

(defn- spec? [schema]
  (or (and (keyword? schema) (spec "get-spec" schema))
      (spec "spec?" schema)
      (and (map? schema) (spec "regex?" schema))
      (set? schema)
      (fn? schema)))

(defn- library-and-lines [schema value]
  (cond (spec? schema) ["clojure.spec" (by-spec schema value)]
        (and (qualified-keyword? schema) (not (errand/available? "malli.core")))
        (refuse "No spec is registered as " schema ". If another namespace registers it, pass that as `ns`.")

        :else ["Malli" (by-malli schema value)]))

(defn validate [{:keys [schema value ns]}]
  (errand/replying
   (fn []
     (let [written (errand/read-data schema)
           [library lines] (library-and-lines (schema-of written ns) (errand/read-data value))]
       {:library library
        :total (count lines)
        :problems (map #(str/replace % ":clojure.spec.alpha/unknown" (str written)) (take 40 lines))}))))
