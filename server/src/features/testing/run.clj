;; Runs the clojure.test tests of one namespace, or just those named, and collects the results as data.
(fn [{:keys [ns names]}]
  (let [found (or (find-ns (symbol ns)) (do (require (symbol ns)) (the-ns (symbol ns))))
        interns (ns-interns found)
        test? #(:test (meta %))
        vars (if names (keep #(interns (symbol %)) names) (sort-by #(:line (meta %) 0) (vals interns)))
        results (atom {:tests 0 :pass 0 :fail 0 :error 0 :problems []
                       :unknown (remove #(test? (interns (symbol %))) names)})
        usual-report clojure.test/report
        ;; A library's own kind of event. What its method counts is the verdict.
        counted-by-library (fn [event]
                             (binding [clojure.test/*report-counters* (ref {})]
                               (usual-report event)
                               (keys @clojure.test/*report-counters*)))
        report (fn report [{:keys [type actual] :as event}]
                 ;; clojure.test would take an interrupt for one test's error, and run on.
                 (when (and (= :error type) (instance? Throwable actual) (halt? actual)) (throw actual))
                 (case type
                   :begin-test-var (begin! results (subs (str (:var event)) 2))
                   :pass (swap! results update :pass inc)
                   (:fail :error) (record! results type event)
                   (:end-test-var :begin-test-ns :end-test-ns :summary) nil
                   (doseq [kind (filter #{:pass :fail :error} (counted-by-library event))]
                     (report (assoc event :type kind)))))]
    (binding [clojure.test/report report
              clojure.test/*report-counters* (ref clojure.test/*initial-report-counters*)
              clojure.test/*test-out* *out*]
      (try (if-let [hook (when-not names (interns 'test-ns-hook))]
             (hook)
             (when-let [tests (seq (filter test? vars))] (clojure.test/test-vars tests)))
           (catch Throwable e
             (report {:type :error :actual e :message "Thrown by a fixture."}))))
    @results))
