(ns pillion.testing.run
  "Runs tests by clojure.test, and collects the results as data."
  (:require [clojure.test :as test]
            [pillion.testing.events :as events]))

(defn- test? [v]
  (:test (meta v)))

(defn- counted-by-library
  "For a library's own kind of event, what its method counts is the verdict."
  [usual-report event]
  (binding [test/*report-counters* (ref {})]
    (usual-report event)
    (filter #{:pass :fail :error} (keys @test/*report-counters*))))

(defn- report! [results usual-report {:keys [type] :as event}]
  (when (events/halt? event) (throw (:actual event)))
  (case type
    :begin-test-var (events/begin! results (subs (str (:var event)) 2))
    :pass (swap! results update :pass inc)
    (:fail :error) (events/record! results type event)
    (:end-test-var :begin-test-ns :end-test-ns :summary) nil
    (doseq [kind (counted-by-library usual-report event)]
      (report! results usual-report (assoc event :type kind)))))

(defn run-namespace
  "Runs the tests of one namespace, or just those named."
  [{:keys [ns names]}]
  (let [interns (ns-interns (or (find-ns (symbol ns)) (doto (symbol ns) require)))
        vars (if names (keep #(interns (symbol %)) names) (sort-by #(:line (meta %) 0) (vals interns)))
        results (atom {:tests 0 :pass 0 :fail 0 :error 0 :problems []
                       :unknown (remove #(test? (interns (symbol %))) names)})]
    (binding [test/report (partial report! results test/report)
              test/*report-counters* (ref test/*initial-report-counters*)
              test/*test-out* *out*]
      (try (if-let [hook (when-not names (interns 'test-ns-hook))]
             (hook)
             (some-> (seq (filter test? vars)) test/test-vars))
           (catch Throwable e
             (test/report {:type :error :actual e :message "Thrown by a fixture."}))))
    @results))
