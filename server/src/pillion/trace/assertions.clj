(ns pillion.trace.assertions
  "Runs tests as `run_tests` does, and finds the calls that belong to the first assertion that fails."
  (:require [clojure.test :as test]
            [pillion.testing.run :as testing]
            [pillion.trace.clues :as clues]
            [pillion.trace.copies :as copies]
            [pillion.trace.record :as record]
            [pillion.trace.story :as story])
  (:import (clojure.lang Namespace Symbol Var)
           (pillion.trace.record IKept)))

(defn- in-use
  "Those of the `frames` whose result is a local of the `stack`."
  [stack frames]
  (let [locals (filter identity (map second (mapcat record/in-scope stack)))]
    (filter (fn [frame] (let [{:keys [result]} (record/view frame)] (some #(identical? result %) locals))) frames)))

(defn- passed!
  "Drops the calls that an assertion has just vouched for, but for those that the next may be about too."
  [stack]
  (doseq [{:keys [^IKept frame kids]} (take 20 stack) :when kids]
    (.retain frame (apply list (distinct (concat (take 4 kids) (take 8 (in-use (take 20 stack) kids))))))))

(defn- unvouched
  "The calls since the last assertion that passed, and the earlier ones that gave a local its value. With none of
  those, the latest."
  [stack]
  (let [calls-of (fn [{:keys [kids earlier]}]
                   (concat (remove (set earlier) kids) (in-use stack earlier)))]
    (or (some #(not-empty (into [] (comp (map record/view) (remove (comp #{:start} :kind))) (reverse (mapcat % stack))))
              [calls-of :kids])
        [])))

(defn- hear!
  "`conclude!` takes a function that tells the story, and calls only the first that it is given."
  [run conclude! {:keys [type actual]}]
  (when-let [lane (and (#{:pass :fail :error} type) (.get record/lanes))]
    (let [stack (story/open-stack lane)
          thrown (when (and (= :error type) (instance? Throwable actual)) (seq (story/thrown-from run actual)))]
      (cond (= :pass type) (passed! stack)
            thrown (conclude! #(story/of-throw run :throw thrown))
            :else (conclude! #(story/tell run :assertion stack (into (unvouched stack) (story/elsewhere run))
                                         {:clues (clues/of-assertion actual)}))))))

(defn- with-body
  "A var that is like `v` in all but its test, and is in no namespace's table."
  [^Var v body]
  (let [make (doto (.getDeclaredConstructor Var (into-array Class [Namespace Symbol])) (.setAccessible true))]
    (doto ^Var (.newInstance make (object-array [(.ns v) (.sym v)]))
      (.bindRoot (.getRawRoot v))
      (reset-meta! (assoc (meta v) :test body)))))

(defn run-tests [{:keys [run sources test]} conclude!]
  (let [usual test/test-var]
    (binding [test/test-var (fn [v]
                              (let [report test/report]
                                (binding [test/report (fn [event]
                                                        (record/unrecorded #(hear! run conclude! event))
                                                        (report event))]
                                  (usual (if (:test (meta v))
                                           (with-body v (record/unrecorded #(copies/of-test sources v)))
                                           v)))))]
      (-> (testing/run-namespace test)
          (update :problems #(take 1 %))
          (dissoc :failed :running)))))
