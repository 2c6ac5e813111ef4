;; Runs the project's Kaocha suites, or the `chosen` pairs of a namespace and its tests, and collects the results as data.
;; Gives nil when Kaocha is not on the classpath.
(fn [{:keys [config chosen]}]
  (when (.getResource (clojure.lang.RT/baseLoader) "kaocha/api.clj")
    (let [kaocha (fn [name & args] (apply (requiring-resolve (symbol (str "kaocha." name))) args))
          results (atom {:tests 0 :pass 0 :fail 0 :error 0 :pending 0 :skipped 0 :problems [] :covered [] :unknown []})
          halted (atom nil)
          report (fn [{:keys [type actual] :as event}]
                   (cond (and (= :error type) (instance? Throwable actual) (halt? actual)) (reset! halted actual)
                         (= :pass type) (swap! results update :pass inc)
                         (= :error type) (record! results :error event)
                         (= :kaocha/pending type) (swap! results #(-> % (update :pending inc) (update :tests dec)))
                         (= :kaocha.type.var/zero-assertions type)
                         (binding [clojure.test/*testing-vars* [(:kaocha.var/var (:kaocha/testable event))]]
                           (record! results :fail {:message "The test has no assertion." :expected 'assertions :actual 'none}))

                         (kaocha "hierarchy/fail-type?" event) (record! results :fail event)
                         (kaocha "hierarchy/isa?" type :kaocha/begin-test)
                         (begin! results (subs (str (:kaocha.testable/id (:kaocha/testable event) :?)) 1))))
          ;; Kaocha takes an interrupt for one test's error, and swallows what a reporter throws.
          stop-if-halted (fn [testable _]
                           (when (interrupted?) (throw (InterruptedException.)))
                           (if @halted (throw @halted) testable))
          ids (for [[ns names] chosen id (if names (map #(keyword ns %) names) [(keyword ns)])] id)
          survey (fn [plan]
                   (let [all (kaocha "testable/test-seq-with-skipped" plan)
                         known (set (map :kaocha.testable/id all))
                         covered (set (keep #(some-> (:kaocha.ns/name %) str) all))
                         chosen? (if (seq chosen) (comp (set ids) :kaocha.testable/id) (constantly true))]
                     (swap! results assoc
                            :covered covered
                            :skipped (count (filter #(and (:kaocha.testable/skip %) (chosen? %)) all))
                            :unknown (for [id ids :when (and (covered (namespace id)) (not (known id)))] (subs (str id) 1)))
                     plan))
          ;; Focus alone would load every test namespace, and fail on one that is broken.
          narrow (fn [suite]
                   (let [held (for [[ns] chosen
                                    :when (some #(re-find (re-pattern %) ns) (:kaocha/ns-patterns suite))]
                                (str "^" (java.util.regex.Pattern/quote ns) "$"))]
                     (if (and (seq held) (= :kaocha.type/clojure.test (:kaocha.testable/type suite)))
                       (assoc suite :kaocha/ns-patterns (vec held))
                       (assoc suite :kaocha.testable/skip true))))
          add-hook (fn [config hook f] (update config hook #(conj (cond (vector? %) % % [%] :else []) f)))
          config (-> (kaocha "config/validate!" (kaocha "config/load-config" (java.io.File. ^String config)))
                     ;; Capturing swaps System/out for the whole JVM, and the output is collected anyway.
                     (assoc :kaocha/reporter [report] :kaocha/color? false :kaocha.plugin.capture-output/capture-output? false)
                     (update :kaocha/plugins #(conj (vec (remove #{:kaocha.plugin/hooks :hooks} %)) :kaocha.plugin/hooks))
                     (add-hook :kaocha.hooks/post-load survey)
                     (add-hook :kaocha.hooks/pre-test stop-if-halted)
                     (cond-> (seq chosen) (-> (assoc :kaocha.filter/focus (vec ids))
                                              (update :kaocha/tests #(mapv narrow %)))))]
      (try (when-not (every? :kaocha.testable/skip (:kaocha/tests config))
             (binding [clojure.test/*test-out* *out*] (kaocha "api/run" config)))
           ;; This is how it says that it found no test to run.
           (catch clojure.lang.ExceptionInfo e
             (when-not (= 0 (:kaocha/early-exit (ex-data e))) (throw e))))
      (if @halted (throw @halted) @results))))
