(ns pillion.testing.events
  "Turns clojure.test's events into data. `results` is an atom with the counts and the :problems so far."
  (:require [clojure.string :as str]
            [clojure.test :as test]
            [pillion.runtime :as runtime]))

(def none {:tests 0 :pass 0 :fail 0 :error 0 :problems [] :failed {}})

(defn- show [value]
  (if (instance? Throwable value) (runtime/clip (str value) 1000) (:text (runtime/render value 30 1000))))

(defn- brief [value]
  (:text (runtime/render value 10 200)))

(defn- at [path text]
  [(str (when (seq path) (str "at " (brief path) ": ")) text)])

(declare differences)

(defn- keyed-differences [path expected actual]
  (mapcat (fn [k]
            (cond (not (contains? actual k)) (at (conj path k) (str "missing " (brief (get expected k))))
                  (not (contains? expected k)) (at (conj path k) (str "extra " (brief (get actual k))))
                  :else (differences (conj path k) (get expected k) (get actual k))))
          (distinct (concat (keys expected) (keys actual)))))

(defn- indexed
  "Bounded, since a sequence may be endless."
  [items]
  (into (sorted-map) (map-indexed vector) (take 10000 items)))

(defn differences
  "Where two values differ, as lines."
  [path expected actual]
  (cond (and (sequential? expected) (sequential? actual)) (keyed-differences path (indexed expected) (indexed actual))
        (= expected actual) nil
        (and (map? expected) (map? actual) (= (record? expected) (record? actual)))
        (keyed-differences path (into {} expected) (into {} actual))

        (and (set? expected) (set? actual))
        (concat (some->> (seq (remove #(contains? actual %) expected)) set brief (str "missing ") (at path))
                (some->> (seq (remove #(contains? expected %) actual)) set brief (str "extra ") (at path)))

        (and (string? expected) (string? actual) (< 40 (count expected)))
        (let [same (count (take-while true? (map = expected actual)))
              around #(brief (runtime/clip (subs % (max 0 (- same 10))) 50))]
          (at path (str "from character " same ": expected " (around expected) ", actual " (around actual))))

        (seq path) (at path (str "expected " (brief expected) ", actual " (brief actual)))))

(defn halt?
  "Whether the event is the caller's interrupt, which a runner would take for one test's error."
  [{:keys [type actual]}]
  (and (= :error type) (instance? Throwable actual) (or (instance? ThreadDeath actual) (runtime/interrupted?))))

(defn- place [{:keys [file line]} test-meta failure]
  (let [test-file (or (runtime/source-file (:file test-meta)) (:file test-meta))
        own-frame (last (filter #(= test-file (:file %)) (:frames failure)))]
    (cond own-frame own-frame
          (or failure (nil? line)) (when (:line test-meta) {:file (runtime/source-file test-file) :line (:line test-meta)})
          (str/ends-with? (str test-file) (str file)) {:file test-file :line line}
          :else {:file (re-find #".*\.clj[cs]?$" (str file)) :line line})))

(defn- literal? [form]
  (cond (seq? form) (or (empty? form) (= 'quote (first form)))
        (coll? form) (every? literal? form)
        :else (not (symbol? form))))

(defn- sides
  "What was expected and what came, of `(= a b)` with these values. The first is expected, unless only the second is
  written as a literal."
  [form [_ one other]]
  (if (and (seq? form) (= 3 (count form)) (literal? (nth form 2)) (not (literal? (nth form 1))))
    [other one]
    [one other]))

(defn- problem [{:keys [type expected actual message] :as event}]
  (let [test-meta (meta (first test/*testing-vars*))
        failure (when (and (= :error type) (instance? Throwable actual)) (runtime/describe-failure actual))
        compared (when (and (seq? actual) (= 'not (first actual)) (seq? (second actual))) (second actual))
        equality? (and (#{'= 'clojure.core/=} (first compared)) (= 3 (count compared)))
        [wanted got] (if equality? (sides expected compared) [expected actual])]
    {:test (when test-meta (str (:ns test-meta) "/" (:name test-meta)))
     :place (place event test-meta failure)
     :context (not-empty (test/testing-contexts-str))
     :message (some-> message str (runtime/clip 500))
     :form (when (and expected (or equality? failure)) (brief expected))
     :expected (when-not failure (show wanted))
     :actual (when-not failure (show got))
     :diff (when equality? (vec (take 8 (differences [] wanted got))))
     :failure failure}))

(defn- tell!
  "The server keeps these, for a run that never returns."
  [results news]
  (runtime/progress! (runtime/json (merge (select-keys @results [:tests :pass :fail :error]) news))))

(defn begin! [results test-name]
  ;; The test before may have set its own interrupt flag, or swallowed the caller's interrupt.
  (Thread/interrupted)
  (when (runtime/interrupted?) (throw (InterruptedException.)))
  (swap! results #(-> % (update :tests inc) (assoc :running test-name)))
  (tell! results {:running test-name}))

(defn record!
  "`kind` is :fail or :error. Each test's first failure is always kept, since it tells the cause."
  [results kind event]
  (let [test-name (some-> (first test/*testing-vars*) str (subs 2))
        earlier (get (:failed @results) test-name 0)
        kept (when (or (zero? earlier) (and (< earlier 20) (< (count (:problems @results)) 100))) [(problem event)])]
    (swap! results #(-> % (update kind inc) (update :problems into kept) (update-in [:failed test-name] (fnil inc 0))))
    (when kept (tell! results {:problems kept}))))
