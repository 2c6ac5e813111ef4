(ns pillion.testing.differences
  "What a failed assertion compared, and where the two differ."
  (:require [pillion.runtime :as runtime]))

(defn- show [value]
  (if (instance? #?(:cljs js/Error :default Throwable) value) (runtime/clip (str value) 1000) (:text (runtime/render value 30 1000))))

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

(defn- differences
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

(defn of-assertion
  "The parts of a problem that an event of the test library gives. With a `failure`, the assertion threw."
  [{:keys [expected actual message]} failure]
  (let [compared (when (and (seq? actual) (= 'not (first actual)) (seq? (second actual))) (second actual))
        equality? (and (#{'= 'clojure.core/= 'cljs.core/=} (first compared)) (= 3 (count compared)))
        [wanted got] (if equality? (sides expected compared) [expected actual])]
    {:message (some-> message str (runtime/clip 500))
     :form (when (and expected (or equality? failure)) (brief expected))
     :expected (when-not failure (show wanted))
     :actual (when-not failure (show got))
     :diff (when equality? (vec (take 8 (differences [] wanted got))))
     :failure failure}))
