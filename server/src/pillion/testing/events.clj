(ns pillion.testing.events
  "Turns clojure.test's events into data. `results` is an atom with the counts and the :problems so far."
  (:require [clojure.string :as str]
            [clojure.test :as test]
            [pillion.runtime :as runtime]
            [pillion.testing.differences :as differences]))

(def none {:tests 0 :pass 0 :fail 0 :error 0 :problems [] :failed {}})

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

(defn- problem [{:keys [type actual] :as event}]
  (let [test-meta (meta (first test/*testing-vars*))
        failure (when (and (= :error type) (instance? Throwable actual)) (runtime/describe-failure actual))]
    (assoc (differences/of-assertion event failure)
           :test (when test-meta (str (:ns test-meta) "/" (:name test-meta)))
           :place (place event test-meta failure)
           :context (not-empty (test/testing-contexts-str)))))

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
