(ns pillion.hosted.testing
  "Runs the tests of one namespace on babashka or in JavaScript, and collects the results as data."
  (:require [clojure.string :as str]
            #?(:cljs [cljs.test :as test] :default [clojure.test :as test])
            [pillion.runtime :as runtime]
            [pillion.testing.differences :as differences]))

;;; Results

(defonce ^:private runs
  ;; The results so far of each run that has not ended, by its id.
  (atom {}))

(defn- begin! [run unknown]
  (swap! runs assoc run {:tests 0 :pass 0 :fail 0 :error 0 :problems [] :unknown unknown}))

(defn- note! [run change]
  (swap! runs #(cond-> % (contains? % run) (update run change))))

(defn give-up!
  "Ends a run, and gives its results. If it was cut short, no further test of it begins."
  [{:keys [run]}]
  (let [results (get @runs run)]
    (swap! runs dissoc run)
    (when-let [go-on (:go-on results)] (go-on))
    (some-> results (dissoc :test-meta :go-on))))

(defn- place
  "The assertion's own, if the library gives one in a source file. Else the test's."
  [{:keys [file line]} test-meta]
  (cond (nil? (:line test-meta)) nil
        (and (integer? line) (or (nil? file) (str/ends-with? (str (:file test-meta)) (str file)))) {:file (:file test-meta) :line line}
        (and (integer? line) (re-find #"\.(clj[cs]?|bb)$" (str file))) {:file file :line line}
        :else (select-keys test-meta [:file :line])))

(defn- problem [{:keys [running test-meta]} {:keys [type actual] :as event}]
  (assoc (differences/of-assertion event (when (= :error type) (runtime/describe-failure actual)))
         :test running
         :place (place event test-meta)
         :context (not-empty (test/testing-contexts-str))))

(defn- record! [run {:keys [type] :as event}]
  (note! run (fn [results]
               (case type
                 :begin-test-var (let [about (meta (:var event))]
                                   (assoc (update results :tests inc) :running (str (:ns about) "/" (:name about)) :test-meta about))
                 :end-test-var (dissoc results :running :test-meta)
                 :pass (update results :pass inc)
                 (cond-> (update results type inc)
                   ;; Each test's first failure tells its cause.
                   (or (< (count (:problems results)) 100) (not= (:running results) (:test (peek (:problems results)))))
                   (update :problems conj (problem results event)))))))

(def ^:private recorded [:begin-test-var :end-test-var :pass :fail :error])

(defn- record-counts!
  "For a library's own kind of event, what its method counts is the verdict."
  [run event counters]
  (doseq [kind [:pass :fail :error]
          :when (pos? (get counters kind 0))]
    (record! run (assoc event :type kind))))

;;; cljs.test

#?(:cljs
   (do
     (defn- add-reporter!
       "A reporter of its own keeps away the project's methods for the end of a run, which may end the process."
       []
       (doseq [kind recorded]
         (defmethod test/report [:pillion/reporter kind] [event]
           (record! (:pillion/run (test/get-current-env)) event)))
       (doseq [[dispatch method] (methods test/report)
               :when (and (vector? dispatch) (= :cljs.test/default (first dispatch)) (not-any? #{(second dispatch)} recorded))]
         (defmethod test/report [:pillion/reporter (second dispatch)] [event]
           (test/update-current-env! [:report-counters] (constantly {}))
           (method event)
           (record-counts! (:pillion/run (test/get-current-env)) event (:report-counters (test/get-current-env))))))

     (defn- record-thrown! [run e]
       (record! run {:type :error :actual e :message "Thrown outside an assertion."}))

     (defn- catch-uncaught!
       "An error in a test's callback would leave the test waiting, and end Node.js. Gives what undoes this."
       [run]
       (let [caught (fn [e]
                      (record-thrown! run e)
                      (when-let [go-on (:go-on (get @runs run))] (go-on)))
             ^js process (unchecked-get js/globalThis "process")
             heard (fn [^js event] (caught (or (.-reason event) (.-error event) (.-message event))))]
         ;; ClojureScript's own Node.js REPL evaluates in a domain, which gets such errors first.
         (cond (and process (.-domain process))
               (let [^js domain (.-domain process)]
                 (.on domain "error" caught)
                 #(.off domain "error" caught))

               (and process (.-on process))
               (do (.on process "uncaughtException" caught) #(.off process "uncaughtException" caught))

               (unchecked-get js/globalThis "addEventListener")
               (do (run! #(js/addEventListener % heard) ["error" "unhandledrejection"])
                   (fn [] (run! #(js/removeEventListener % heard) ["error" "unhandledrejection"])))

               :else (fn []))))

     (defn- run-step
       "Resolves when a test or fixture has ended, which for an `async` one is when it calls `done`."
       [run step]
       (js/Promise. (fn [resolve]
                      (let [go-on (fn [] (resolve nil) nil)]
                        (note! run #(assoc % :go-on go-on))
                        (try (if (contains? @runs run) (test/run-block [step go-on]) (go-on))
                             (catch :default e (record-thrown! run e) (go-on)))))))

     (defn- steps [run {:keys [hook vars]}]
       (try (if hook [hook] (doall (mapcat #(%) (test/test-vars-block vars))))
            (catch :default e (record-thrown! run e) nil)))

     (defn run-vars
       "Gives a promise of the results."
       [{:keys [run ns unknown once each] :as tests}]
       ;; cljs.test has one state for all.
       (run! #(give-up! {:run %}) (keys @runs))
       (begin! run unknown)
       (add-reporter!)
       (test/set-env! (assoc (test/empty-env :pillion/reporter) :pillion/run run :once-fixtures {ns once} :each-fixtures {ns each}))
       (let [undo (catch-uncaught! run)]
         (-> (reduce (fn [before step] (.then ^js before #(run-step run step))) (js/Promise.resolve) (steps run tests))
             (.then (fn [_]
                      (undo)
                      (when (= run (:pillion/run (test/get-current-env))) (test/clear-env!))
                      (give-up! {:run run}))))))))

;;; clojure.test

#?(:cljs nil
   :default
   (do
     (defn- report! [run usual-report {:keys [type] :as event}]
       (when (or (runtime/interrupted?) (and (= :begin-test-var type) (not (contains? @runs run))))
         (throw (InterruptedException.)))
       (if (some #{type} recorded)
         (record! run event)
         (binding [test/*report-counters* (ref {})]
           (usual-report event)
           (record-counts! run event @test/*report-counters*))))

     (defn run-vars
       "clojure.test takes an interrupt for the test's error. The run must end there, and keep its results for the asking."
       [{:keys [run vars unknown hook]}]
       (begin! run unknown)
       (binding [test/report (partial report! run test/report)
                 test/*test-out* *out*]
         (try (if hook (hook) (test/test-vars vars))
              (catch Throwable e
                (when-not (runtime/interrupted?)
                  (record! run {:type :error :actual e :message "Thrown by a fixture."})))))
       (when-not (runtime/interrupted?)
         (give-up! {:run run})))))

;;; Finding the tests

(defn- tests-among
  "What `run-vars` takes, from a namespace's vars by name."
  [interns {:keys [run ns names]}]
  (let [test? #(:test (meta %))
        value #(some-> (get interns %) deref)]
    {:run run
     :ns (symbol ns)
     :vars (filterv test? (if names (map #(get interns (symbol %)) names) (sort-by #(:line (meta %) 0) (vals interns))))
     :unknown (filterv #(not (test? (get interns (symbol %)))) names)
     :once (value 'cljs-test-once-fixtures)
     :each (value 'cljs-test-each-fixtures)
     :hook (when-not names (value 'test-ns-hook))}))

(defn run-namespace
  "In a build only the compiler can list a namespace's vars, so there they are `given`."
  ([request]
   #?(:org.babashka/nbb (run-namespace request (ns-interns (symbol (:ns request))))
      :cljs nil
      :default (run-namespace request (ns-interns (symbol (:ns request))))))
  ([request given]
   (run-vars (tests-among given request))))
