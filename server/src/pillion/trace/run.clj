(ns pillion.trace.run
  "One trace from start to end: `prepare!` takes its plan, `traced` runs in the agent's own session, and `report` gives
  what came of it. Its frames then stay a while for `among`."
  (:require [pillion.runtime :as runtime]
            [pillion.trace.assertions :as assertions]
            [pillion.trace.copies :as copies]
            [pillion.trace.plan :as plan]
            [pillion.trace.record :as record]
            [pillion.trace.rewrite :as rewrite]
            [pillion.trace.stand-ins :as stand-ins]
            [pillion.trace.story :as story]
            [pillion.trace.values :as values])
  (:import (clojure.lang LineNumberingPushbackReader Var)
           (java.io StringReader)
           (java.util IdentityHashMap Map)
           (pillion.trace.record IKept Lane Run)))

;;; The traces that are kept

(def ^:private most-traces 16)

(def ^:private traces
  "By id: a :plan, then a running trace's :halt! too, and at last only the :story and :frames. Each goes at its :expiry."
  (atom {}))

(defn- expire-in-time! []
  (Thread/sleep 1000)
  (let [now (System/currentTimeMillis)]
    (when (seq (swap! traces #(into {} (filter (fn [[_ trace]] (< now (:expiry trace)))) %)))
      (recur))))

(def mentions plan/mentions)

(defn prepare!
  "Gives the reasons why the plan cannot be run. The trace that it `replaces` is forgotten."
  [{:keys [id replaces asked timeout-ms kept-ms] :as plan}]
  (or (seq (keep plan/problem asked))
      (let [trace {:plan (update plan :sources plan/indexed-sources) :expiry (+ (System/currentTimeMillis) timeout-ms kept-ms)}
            latest #(into {} (take (dec most-traces)) (sort-by (comp - :expiry val) (dissoc % replaces)))]
        (when (empty? (first (swap-vals! traces #(assoc (latest %) id trace))))
          (runtime/in-background expire-in-time!))
        [])))

(defn- note! [id f & args]
  (swap! traces #(if (% id) (apply update % id f args) %)))

;;; Watching over a run

(defn- let-go! [^Run run]
  (let [lengths (IdentityHashMap.)
        seen (java.util.HashSet.)
        failed (let [^Map failures (.failures run)] (locking failures (vec (.values failures))))]
    (loop [pending (into () (concat failed (locking run (vec (.elsewhere run))) (keep #(.top ^Lane %) (.lanes run))))]
      (when-let [frame (peek pending)]
        (if (.add seen frame)
          (let [[values arguments outcome kids parent] (.held ^IKept frame)]
            (values/let-go! lengths values outcome)
            (when arguments (values/let-go! lengths arguments outcome))
            (recur (into (cond-> (pop pending) parent (conj parent)) (reverse kids))))
          (recur (pop pending)))))))

(defn- watch!
  "Halts a run that was interrupted, or whose server is gone, which only a write tells."
  [^Run run halt!]
  (let [reply (runtime/replier)]
    (try (loop [pause 50]
           (Thread/sleep (long pause))
           (when (= :live @(.state run))
             (if (runtime/interrupted?)
               (halt!)
               (let [started (System/currentTimeMillis)]
                 (reply {})
                 (try (let-go! run) (catch RuntimeException _ nil))
                 (recur (min 400 (max 50 (* 9 (- (System/currentTimeMillis) started)))))))))
         (catch Exception _ (halt!)))))

(defn- within-run
  "(f plan conclude!), with the stand-ins in place."
  [{:keys [id] :as plan} f]
  (let [^Run run (record/new-run)
        plan (assoc plan :run run :bindings (Var/cloneThreadBindingFrame))
        lane (record/open-lane! run false)
        concluded (atom false)
        conclude! (fn [tell] (locking concluded (when (compare-and-set! concluded false true) (note! id merge (tell)))))
        finish! (fn [how] (record/end-run! run how) (stand-ins/give-back! run))
        halt! (fn [] (try (conclude! #(story/of-throw run :halt (story/open-stack lane)))
                          (finally (finish! :halted))))]
    (note! id assoc :halt! halt!)
    (try (runtime/in-background (bound-fn* #(watch! run halt!)))
         (record/unrecorded #(plan/cover-all! plan))
         (let [value (binding [record/*token* (.token run)] (f plan conclude!))]
           (finish! :ended)
           (conclude! #(story/of-value run (peek (story/open-stack lane))))
           value)
         (catch Throwable e
           (finish! :ended)
           (conclude! #(story/of-throw run :throw (story/thrown-from run e)))
           (throw e))
         (finally (finish! :ended)
                  (record/close-lane! lane)
                  (note! id dissoc :halt! :plan)))))

;;; Code

(defn- as-function
  "Nil for a form that does not compile, so that the error is the compiler's own."
  [form source]
  (try (binding [*warn-on-reflection* false *compiler-options* (dissoc *compiler-options* :direct-linking)]
         (copies/compile-function {:form (list 'fn* [] form) :source source :kind :start :class-name 'fn
                                   :info {:name "your code" :ns *ns*}}))
       (catch Exception _ nil)))

(defn- evaluate
  "As `eval` does, it takes the forms of a `do` one by one. A function that the code defines is traced too."
  [plan source form]
  (let [expanded (record/unrecorded #(try (rewrite/expand {} form) (catch Exception _ form)))]
    (if (and (seq? expanded) (= 'do (first expanded)))
      (reduce #(evaluate plan source %2) nil (rest expanded))
      (let [defines? (and (seq? expanded) (= 'def (first expanded)))
            f (when-not defines? (record/unrecorded #(as-function expanded source)))
            value (if f (f) (eval expanded))]
        (when defines?
          (runtime/remember-typed! form value)
          (when (:is-wide plan) (record/unrecorded #(plan/cover-var! plan value))))
        value))))

(defn- run-code
  "The value is printed as far as `eval` would print it, which may be where a lazy seq does its work."
  [{:keys [id code] :as plan} _]
  (let [reader (LineNumberingPushbackReader. (StringReader. code))
        forms (take-while #(not= ::end %) (repeatedly #(read {:read-cond :allow :eof ::end} reader)))
        value (reduce (fn [_ form] (evaluate plan form form)) nil forms)
        {:keys [text cut]} (runtime/render value 100 11000)]
    (note! id assoc :value {:text (if (> (count text) 700) (:text (runtime/render value 100 700)) text)
                            :cut (or cut (> (count text) 700))
                            :lazy (and cut (values/unfinished? value))})
    value))

(defn- run-tests [{:keys [id] :as plan} conclude!]
  (note! id assoc :results (assertions/run-tests plan conclude!))
  nil)

(defn traced [id]
  (let [{:keys [plan]} (@traces id)]
    (within-run plan (if (:test plan) run-tests run-code))))

(defn report
  "Also halts the run, if it has ignored its interrupt."
  [{:keys [id kept-ms]}]
  (some-> (@traces id) :halt! (apply []))
  (let [{:keys [frames] :as trace} (@traces id)]
    (note! id #(assoc (select-keys % [:frames]) :expiry (+ (System/currentTimeMillis) kept-ms)))
    (assoc (select-keys trace [:story :value :results]) :homes (mapv :ns frames))))

;;; Afterwards

(defn kept? [{:keys [id]}]
  (contains? @traces id))

(defn locals [id index]
  (get-in @traces [id :frames index :locals]))

(defmacro among
  "`form`, with the locals of a frame."
  [id index form]
  (let [values (gensym "values__")]
    `(let* [~values (mapv second (locals ~id ~index))
            ~@(apply concat (map-indexed (fn [at [local]] [local `(nth ~values ~at)]) (locals id index)))]
           ~form)))
