(ns pillion.testing.run
  "Runs tests by clojure.test, and collects the results as data."
  (:require [clojure.test :as test]
            [pillion.testing.events :as events])
  (:import (clojure.lang MultiFn)))

(defn- test? [v]
  (:test (meta v)))

;;; Threads that a test starts, which do not have its bindings

(defonce ^:private listeners (atom #{}))
(defonce ^:private usual-methods (atom nil))

(defn- overheard [usual event]
  (when-not test/*report-counters* (run! #(% event) @listeners))
  (usual event))

(defn- listen! [listener]
  (locking listeners
    (when (empty? (first (swap-vals! listeners conj listener)))
      (let [^MultiFn report (.getRawRoot #'test/report)]
        (doseq [[kind usual] (reset! usual-methods (select-keys (methods report) [:fail :error]))]
          (.addMethod report kind (partial overheard usual)))))))

(defn- stop-listening! [listener]
  (locking listeners
    (when (empty? (swap! listeners disj listener))
      (doseq [[kind usual] @usual-methods]
        (.addMethod ^MultiFn (.getRawRoot #'test/report) kind usual)))))

(defn- stray! [results event]
  (binding [test/*testing-vars* (some-> (:running @results) symbol find-var list)
            test/*testing-contexts* ["On a thread of its own, where clojure.test does not count it."]]
    (events/record! results (:type event) event)))

;;; The run

(defn- counted-by-library
  "For a library's own kind of event, what its method counts is the verdict."
  [usual-report event]
  (binding [test/*report-counters* (ref {})]
    (usual-report event)
    (filter #{:pass :fail :error} (keys @test/*report-counters*))))

(defn- report!
  "What a test reports to counters of its own, as when it runs other tests, is its own affair."
  [{:keys [results counters usual-report] :as run} {:keys [type] :as event}]
  (when (events/halt? event) (throw (:actual event)))
  (if (identical? counters test/*report-counters*)
    (case type
      :begin-test-var (events/begin! results (subs (str (:var event)) 2))
      :pass (swap! results update :pass inc)
      (:fail :error) (events/record! results type event)
      (:end-test-var :begin-test-ns :end-test-ns :summary) nil
      (doseq [kind (counted-by-library usual-report event)]
        (report! run (assoc event :type kind))))
    (usual-report event)))

(defn- run-vars
  "In the order that clojure.test takes them, on which tests with shared state depend."
  [interns names]
  (try (if-let [hook (when-not names (interns 'test-ns-hook))]
         (hook)
         (let [chosen? (if names (set (map symbol names)) any?)]
           (test/test-vars (for [[short v] interns :when (and (test? v) (chosen? short))] v))))
       (catch Throwable e
         (test/report {:type :error :actual e :message "Thrown by a fixture."}))))

(defn run-namespace
  "Runs the tests of one namespace, or just those named."
  [{:keys [ns names]}]
  (let [interns (ns-interns (or (find-ns (symbol ns)) (doto (symbol ns) require)))
        results (atom (assoc events/none :unknown (remove #(test? (interns (symbol %))) names)))
        counters (ref test/*initial-report-counters*)
        listener (bound-fn* (partial stray! results))]
    (listen! listener)
    ;; A test's `set!` must not outlast it.
    (try (with-bindings (get-thread-bindings)
           (binding [test/report (partial report! {:results results :counters counters :usual-report test/report})
                     test/*report-counters* counters
                     test/*test-out* *out*]
             (run-vars interns names)))
         (finally (stop-listening! listener)))
    ;; A test may count for itself.
    (merge-with + @results (select-keys @counters [:pass :fail :error]))))
