(ns pillion.testing.kaocha
  "Runs tests by the project's own Kaocha, and collects the results as data."
  (:require [clojure.test :as test]
            [pillion.runtime :as runtime]
            [pillion.testing.events :as events]))

(defn- kaocha [function & args]
  (apply (requiring-resolve (symbol (str "kaocha." function))) args))

(defn- report! [results halted {:keys [type] :as event}]
  (cond (events/halt? event) (reset! halted (:actual event))
        (= :pass type) (swap! results update :pass inc)
        (= :error type) (events/record! results :error event)
        (= :kaocha/pending type) (swap! results #(-> % (update :pending inc) (update :tests dec)))
        (= :kaocha.type.var/zero-assertions type)
        (binding [test/*testing-vars* [(:kaocha.var/var (:kaocha/testable event))]]
          (events/record! results :fail {:message "The test has no assertion." :expected 'assertions :actual 'none}))

        (kaocha "hierarchy/fail-type?" event) (events/record! results :fail event)
        (kaocha "hierarchy/isa?" type :kaocha/begin-test)
        (events/begin! results (subs (str (:kaocha.testable/id (:kaocha/testable event) :?)) 1))))

(defn- stop-if-halted
  "Kaocha takes an interrupt for one test's error, and swallows what a reporter throws."
  [halted testable _plan]
  (when (runtime/interrupted?) (throw (InterruptedException.)))
  (if @halted (throw @halted) testable))

(defn- note-plan! [results ids plan]
  (let [all (kaocha "testable/test-seq-with-skipped" plan)
        known (set (map :kaocha.testable/id all))
        covered (set (keep #(some-> (:kaocha.ns/name %) str) all))
        chosen? (if (seq ids) (comp (set ids) :kaocha.testable/id) any?)]
    (swap! results assoc
           :covered covered
           :skipped (count (filter #(and (:kaocha.testable/skip %) (chosen? %)) all))
           :unknown (for [id ids :when (and (covered (namespace id)) (not (known id)))] (subs (str id) 1)))
    plan))

(defn- narrow
  "Focus alone would load every test namespace, and fail on one that is broken."
  [namespaces suite]
  (let [held (for [ns namespaces :when (some #(re-find (re-pattern %) ns) (:kaocha/ns-patterns suite))]
               (str "^" (java.util.regex.Pattern/quote ns) "$"))]
    (if (and (seq held) (= :kaocha.type/clojure.test (:kaocha.testable/type suite)))
      (assoc suite :kaocha/ns-patterns (vec held))
      (assoc suite :kaocha.testable/skip true))))

(defn- add-hook [config hook f]
  (update config hook #(conj (cond (vector? %) % % [%] :else []) f)))

(defn- configure [{:keys [^String config chosen]} results halted]
  (let [ids (for [[ns names] chosen id (if names (map #(keyword ns %) names) [(keyword ns)])] id)]
    (-> (kaocha "config/validate!" (kaocha "config/load-config" (java.io.File. config)))
        (assoc :kaocha/reporter [(partial report! results halted)] :kaocha/color? false)
        ;; Capturing swaps System/out for the whole JVM, and the output is collected anyway.
        (assoc :kaocha.plugin.capture-output/capture-output? false)
        (update :kaocha/plugins #(conj (vec (remove #{:kaocha.plugin/hooks :hooks} %)) :kaocha.plugin/hooks))
        (add-hook :kaocha.hooks/post-load (partial note-plan! results ids))
        (add-hook :kaocha.hooks/pre-test (partial stop-if-halted halted))
        (cond-> (seq chosen) (-> (assoc :kaocha.filter/focus (vec ids))
                                 (update :kaocha/tests (partial mapv #(narrow (map first chosen) %))))))))

(defn run-suites
  "Runs every suite, or the `chosen` pairs of a namespace and its tests. Gives nil when Kaocha is not on the classpath."
  [request]
  (when (.getResource (clojure.lang.RT/baseLoader) "kaocha/api.clj")
    (let [results (atom (assoc events/none :pending 0 :skipped 0 :covered [] :unknown []))
          halted (atom nil)
          config (configure request results halted)]
      (try (when-not (every? :kaocha.testable/skip (:kaocha/tests config))
             (binding [test/*test-out* *out*] (kaocha "api/run" config)))
           ;; This is how it says that it found no test to run.
           (catch clojure.lang.ExceptionInfo e
             (when-not (= 0 (:kaocha/early-exit (ex-data e))) (throw e))))
      (if @halted (throw @halted) @results))))
