(ns pillion.cljs.page
  "Calls into the runtime of a build, where page.cljs is the other end."
  (:require [cljs.compiler :as compiler]
            [clojure.edn :as edn]
            [clojure.string :as str]
            [pillion.cljs.frames :as frames]
            [pillion.cljs.host :as host]
            [pillion.runtime :as runtime]))

(def ^:dynamic *sources*
  "The namespaces that run there, in two groups: {:runtime [[ns source]] :testing [...]}."
  nil)

(defn path-of
  "Where a namespace or var is found from the global object."
  [named]
  (str (compiler/munge (symbol (str/replace-first (str named) #"/(?=.)" ".")))))

(defn- entry
  "The global that is set once a group of namespaces is there. Another version of Pillion has another."
  [group]
  (str "globalThis.pillion_" (Integer/toHexString (hash (get *sources* group)))))

(defn- entry-or-missing [group]
  (str "(" (entry group) " || function () { return '{:missing :page}'; })"))

(defn- install! [host group]
  (when (not= :runtime group)
    (when (= "true" (host/run-js host (str "String(!" (entry :runtime) ")")))
      (install! host :runtime)))
  (doseq [[ns source] (get *sources* group)]
    (host/run-source host (symbol ns) source))
  (host/run-js host (str "String(!!(" (entry group) " = pillion.runtime.call))")))

(defn- read-report [text]
  (edn/read-string {:default (fn [_ value] value)} text))

(defn- installing
  "The report that `ask` gets. A runtime that is new, as after a reload of the page, is first given Pillion's code."
  [host group ask]
  (let [report (read-report (ask))]
    (if (= :page (:missing report))
      (do (install! host group) (read-report (ask)))
      report)))

(defn- call [host group operation options js-function]
  (let [arguments [(runtime/json operation) (runtime/json (runtime/json options)) (str "function (o) { return (" js-function ")(o); }")]]
    (installing host group #(host/run-js host (str (entry-or-missing group) "(" (str/join ", " arguments) ")")))))

(defn- print-output! [report]
  (doseq [[stream text] (:output report)]
    (binding [*out* (if (= :err stream) *err* *out*)]
      (print text)
      (flush))))

(defn- finished
  "Asks until the job has ended. Nothing is held in between, so the person's own REPL stays free."
  [host report]
  (loop [report report pause 1]
    (print-output! report)
    (if-let [job (:pending report)]
      (do (Thread/sleep (long pause))
          (recur (call host :runtime "poll" {:job job} "null") (min 50 (* 2 pause))))
      (cond->> (dissoc report :output)
        (not (:value report)) (frames/mapped host)))))

(defn- with-job [options]
  (assoc options :job (str (java.util.UUID/randomUUID))))

(defn- data [report]
  (when (:failure report) (host/fail! (:failure report)))
  (:data report))

(defn run
  "What a JavaScript function gives for `options`."
  ([host js-function options] (run host :runtime js-function options))
  ([host group js-function options]
   (data (finished host (call host group "run" (with-job options) js-function)))))

(defn call-compiled
  "The report of `code`, which is compiled in `ns` as the body of a function and starts on the second line."
  [host group operation ns code options]
  (let [[operation options] (map pr-str [operation (runtime/json (with-job options))])
        function (if (re-find #"\(await\s" code) "^:async fn*" "fn*")
        form (str "((js* " (pr-str (entry-or-missing group)) ") " operation " " options " (" function " []\n" code "\n))")]
    (finished host (installing host group #(:text (host/run-cljs host ns form))))))

(defn run-compiled [host group ns code]
  (data (call-compiled host group "run" ns code {})))

(defn overhearing
  "Calls `f`, and prints what the runtime printed meanwhile."
  [host f]
  (let [job (with-job {})
        close! #(print-output! (call host :runtime "close" job "null"))]
    (call host :runtime "open" job "null")
    (let [result (try (f) (catch clojure.lang.ExceptionInfo e (close!) (throw e)))]
      (close!)
      result)))
