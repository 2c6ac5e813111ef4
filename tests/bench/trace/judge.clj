;; Says what the wrong value of a seeded bug is, by comparing a failing test's calls with those of the sound library.
;; It shares nothing with the tracer. Each line of stdin is a request, and each answer a line that starts with "judged".
(ns judge
  (:require [clojure.edn :as edn]
            [clojure.string :as str]
            [clojure.test :as test]))

(defn load-afresh! [namespaces]
  (run! remove-ns namespaces)
  (dosync (alter @#'clojure.core/*loaded-libs* #(apply disj % namespaces)))
  (apply require namespaces))

(defn plain
  "A value as data that can be compared across loads."
  [value]
  (cond (map? value) (into {} (for [[k v] value] [(plain k) (plain v)]))
        (set? value) (set (map plain value))
        (vector? value) (mapv plain value)
        (seq? value) (try (doall (map plain (take 200 value))) (catch Exception _ ::object))
        (instance? Throwable value) ::threw
        (and (float? value) (Double/isNaN value)) ::object
        (some #(% value) [nil? string? number? ident? boolean? char?]) value
        :else ::object))

(def calls (atom []))

(defn logging [v f]
  (fn [& args]
    (let [[earlier] (reset-vals! calls [])
          done! (fn [result] (swap! calls #(conj earlier {:name (:name (meta v)) :args args :result result :calls %})) result)]
      (try (done! (apply f args)) (catch Throwable e (throw (done! e)))))))

(defn settle [call]
  (-> call (update :args #(mapv plain %)) (update :result plain) (update :calls #(mapv settle %))))

(defn assertions
  "Each assertion of a test, with the calls since the one before."
  [v]
  (let [seen (atom [])]
    (reset! calls [])
    (binding [test/report #(when (#{:pass :fail :error} (:type %))
                             (swap! seen conj {:passed (= :pass (:type %)) :calls (first (reset-vals! calls []))}))]
      (test/test-vars [v]))
    @seen))

(defn run-all [{:keys [sources tests]}]
  (load-afresh! (concat sources tests))
  (doseq [v (mapcat (comp vals ns-interns) sources)
          :when (and (fn? @v) (not (:macro (meta v))) (not-any? #(str/includes? % "IFn$") (map str (supers (class @v)))))]
    (alter-var-root v #(logging v %)))
  (into (sorted-map) (for [v (mapcat (comp vals ns-interns) tests) :when (:test (meta v))] [(str (symbol v)) (assertions v)])))

(defn printed [value]
  (when (not-any? #{::object ::threw} (tree-seq coll? seq value)) (pr-str value)))

(defn short-printing [value]
  (let [text (printed value)]
    (when (and text (<= (count text) 40) (not-any? #(or (map? %) (set? %) (seq? %)) (tree-seq coll? seq value))) text)))

(defn wrong-part
  "The text that tells `bad` from `good`."
  [good bad]
  (or (short-printing bad)
      (cond (and (string? good) (string? bad))
            (let [same (count (take-while true? (map = good bad)))
                  text (pr-str (subs bad (max 0 (- same 6)) (min (count bad) (+ same 6))))]
              (subs text 1 (dec (count text))))

            (and (map? good) (map? bad))
            (when-let [[k v] (first (remove #(= (find good (key %)) %) bad))]
              (if (contains? good k) (wrong-part (good k) v) (printed k)))

            (and (sequential? good) (sequential? bad))
            (if-let [[g b] (first (remove #(apply = %) (map vector (concat good (repeat ::none)) bad)))]
              (wrong-part g b)
              (when (seq bad) (wrong-part nil (last bad)))))
      (some-> (printed bad) (str/replace #"(?s)^(.{40}).*" "$1"))
      "#"))

(defn first-difference
  "The first call that was given, or gave, something else than in the sound library."
  [goods bads]
  (some (fn [[good bad]]
          (let [found #(hash-map :name (:name bad) :in %1 :wrong %2 :args (vec (keep short-printing (:args bad))))]
            (cond (not= (:args good) (:args bad)) (found :arguments (wrong-part (:args good) (seq (:args bad))))
                  :else (or (first-difference (:calls good) (:calls bad))
                            (cond (= (:result good) (:result bad)) nil
                                  (= ::threw (:result bad)) (found :throw "")
                                  :else (found :result (wrong-part (:result good) (:result bad))))))))
        (take-while #(apply = (map :name %)) (map vector goods bads))))

(def sound (atom nil))

(defn judge [request]
  (let [results (run-all request)
        passes? #(every? :passed %)]
    (swap! sound #(or % results))
    (if-let [[test-name bad] (first (filter (fn [[k v]] (and (passes? (@sound k)) (not (passes? v)))) results))]
      (let [pairs (take (inc (count (take-while :passed bad))) (map vector (@sound test-name) bad))]
        (assoc (some (fn [pair] (apply first-difference (map #(mapv settle (:calls %)) pair))) (reverse pairs)) :test test-name))
      {})))

(defn json [value]
  (cond (map? value) (str "{" (str/join "," (for [[k v] value] (str (json k) ":" (json v)))) "}")
        (vector? value) (str "[" (str/join "," (map json value)) "]")
        :else (str \" (str/replace (name value) #"[\"\\\p{Cntrl}]" #(format "\\u%04x" (int (first %)))) \")))

(doseq [line (line-seq (java.io.BufferedReader. *in*))]
  (println (str "\njudged " (json (try (judge (edn/read-string line)) (catch Throwable _ {}))))))
