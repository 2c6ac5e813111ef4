;; What runs in the browser or Node.js of a build. That has no `eval`, so code comes compiled, as a function.
;; Continues sessions.cljc. pillion.cljs.page is the other end.

(defonce ^:private life
  {:id (str (random-uuid))
   :started (or (some-> ^js (.-performance js/globalThis) .-timeOrigin) 0)})

;;; Failures

(defn- cause [e]
  (if (instance? js/Error e)
    {:class (if (ex-data e) "ExceptionInfo" (str (.-name e)))
     :message (clip (str (ex-message e)) 2000)
     :data (some-> (not-empty (ex-data e)) (render 30 1500) :text)}
    {:class "Thrown" :message (:text (render e 30 1500))}))

(defn- stack-lines
  "What lies below Pillion's own frames is the host's."
  [^js e]
  (take-while #(not (re-find #"pillion[.$](runtime|hosted)" %)) (str/split-lines (str (.-stack e)))))

(defn describe-failure
  "The JVM has the source maps, and makes frames of the :stack."
  [e]
  (let [chain (cons e (take 11 (take-while some? (rest (iterate #(when (instance? js/Error %) (.-cause ^js %)) e)))))]
    {:causes (mapv cause chain)
     :stack (str/join "\n" (mapcat stack-lines (filter #(instance? js/Error %) (reverse chain))))}))

;;; Output

(def ^:private kept-output
  "How many characters are kept between two polls, of the start and again of the end."
  20000)

(defn- new-job []
  #js {:first #js [] :last #js [] :size 0 :dropped 0 :report nil})

(defn- add-output! [^js job stream text]
  (.push (if (< (.-size job) kept-output) (.-first job) (.-last job)) [stream (clip text kept-output)])
  (set! (.-size job) (+ (.-size job) (min (count text) kept-output)))
  (while (and (> (.-size job) (* 3 kept-output)) (> (alength (.-last job)) 1))
    (let [size (count (second (.shift (.-last job))))]
      (set! (.-size job) (- (.-size job) size))
      (set! (.-dropped job) (+ (.-dropped job) size)))))

(defn- take-output! [^js job]
  (let [mark (when (pos? (.-dropped job)) [[:out (str "\n[cut: " (.-dropped job) " characters]\n")]])]
    (set! (.-size job) 0)
    (set! (.-dropped job) 0)
    (vec (concat (.splice (.-first job) 0) mark (.splice (.-last job) 0)))))

(defn- replace!
  "Sets a property to `(change old)`, and gives the function that undoes it, unless somebody has set it since."
  [owner property change]
  (let [old (unchecked-get owner property)
        new (change old)]
    (unchecked-set owner property new)
    #(when (identical? new (unchecked-get owner property)) (unchecked-set owner property old))))

(defn- printed [arguments]
  (str (str/join " " arguments) (when-not *print-newline* "\n")))

(defn- logged
  "Nil for what shadow-cljs says of its own doings."
  [arguments]
  (when-not (and (string? (first arguments)) (re-find #"^(%c)?shadow-cljs: " (first arguments)))
    (str (str/join " " (map #(if (string? %) % (:text (render % 30 1500))) arguments)) "\n")))

(defn- overhear!
  "Hands what is printed or logged to `heard`, and with `pass-on?` to where it went before. Gives what undoes that."
  [heard pass-on?]
  (let [passing (volatile! false)
        tee (fn [stream text]
              (fn [usual]
                (fn [& arguments]
                  ;; The usual print function logs, which must not count twice.
                  (when-not @passing (some->> (text arguments) (heard stream)))
                  (when (and usual pass-on?)
                    (let [was @passing]
                      (vreset! passing true)
                      (try (apply usual arguments) (finally (vreset! passing was))))))))
        undo [(replace! js/cljs.core "_STAR_print_fn_STAR_" (tee :out printed))
              (replace! js/cljs.core "_STAR_print_err_fn_STAR_" (tee :err printed))
              (replace! js/console "log" (tee :out logged))
              (replace! js/console "info" (tee :out logged))
              (replace! js/console "warn" (tee :err logged))
              (replace! js/console "error" (tee :err logged))
              ;; source-map-support maps a stack by the maps of the first load, which a reload makes wrong.
              (replace! js/Error "prepareStackTrace" (constantly js/undefined))
              (replace! js/Error "stackTraceLimit" (constantly 100))]]
    #(run! (fn [f] (f)) undo)))

;;; Jobs that last beyond one turn of the event loop

(defonce ^:private jobs (atom {}))
(defonce ^:private stop-overhearing (atom nil))

(defn- adjust-overhearing!
  "Not in this turn, for which figwheel has a print function of its own."
  []
  (.then (js/Promise.resolve)
         #(let [wanted? (some (fn [^js job] (nil? (.-report job))) (vals @jobs))]
            (cond (and wanted? (not @stop-overhearing))
                  (reset! stop-overhearing (overhear! (fn [stream text] (doseq [job (vals @jobs)] (add-output! job stream text))) true))

                  (and (not wanted?) @stop-overhearing)
                  ((first (reset-vals! stop-overhearing nil)))))))

(defn- drop-job! [id]
  (some-> ^js (get @jobs id) .-timer js/clearTimeout)
  (swap! jobs dissoc id)
  (adjust-overhearing!))

(defn- keep-job!
  "A job that nobody asks about any more is dropped."
  [id ^js job]
  (js/clearTimeout (.-timer job))
  (let [^js timer (js/setTimeout #(drop-job! id) 30000)]
    ;; It must not keep Node.js from ending.
    (when (.-unref timer) (.unref timer))
    (set! (.-timer job) timer))
  (swap! jobs assoc id job))

(defn- poll [{id :job}]
  (if-let [^js job (get @jobs id)]
    (do (if (.-report job) (drop-job! id) (keep-job! id job))
        (assoc (or (.-report job) {:pending id}) :output (take-output! job)))
    {:failure {:causes [{:class "" :message "the runtime was loaded anew before the code had ended"}]}}))

(defn- begin
  "Runs `f`, which gives a report or a promise of one."
  [{id :job} f]
  (let [^js job (new-job)
        end! (fn [report] (set! (.-report job) report) (adjust-overhearing!))]
    (keep-job! id job)
    (adjust-overhearing!)
    (let [undo (overhear! #(add-output! job %1 %2) false)
          report (try (binding [*print-newline* true] (f)) (finally (undo)))]
      (if (thenable? report) (.then ^js report end!) (end! report))
      (poll {:job id}))))

(defn- attempt
  "`(done value awaited?)` of what `f` gives, or `(failed e)`."
  [f done failed]
  (try (let [value (f)]
         (if (thenable? value)
           (-> (js/Promise.resolve value) (.then #(done % true)) (.catch failed))
           (done value false)))
       (catch :default e (failed e))))

;;; What the JVM asks for

(defn global
  "The object at a dotted `path`."
  [path]
  (reduce #(some-> %1 (unchecked-get %2)) js/globalThis (str/split path #"\.")))

(defn- evaluate [{:keys [session path] :as options} form]
  (let [{[v1 v2 v3] :values last-error :error} (get @histories session)]
    (if (and path (nil? (global path)))
      {:missing "namespace"}
      (begin options
             #(binding [*1 v1 *2 v2 *3 v3 *e last-error]
                (attempt form
                         (partial shown options)
                         (fn [e] (remember-error! session e) {:failure (describe-failure e)})))))))

(defn- run [options f]
  (begin options #(attempt (fn [] (f options)) (fn [data _] {:data data}) (fn [e] {:failure (describe-failure e)}))))

(defn- open
  "Begins to collect output, for code that the host runs in its own way."
  [{id :job}]
  (keep-job! id (new-job))
  (adjust-overhearing!)
  {})

(defn- close [{id :job :as options}]
  (when-let [^js job (get @jobs id)]
    (set! (.-report job) {})
    (poll options)))

(defn call
  "Takes JSON and gives EDN, since neither side then needs a library."
  [operation arguments f]
  (let [options (js->clj (js/JSON.parse arguments) :keywordize-keys true)
        report (case operation
                 "evaluate" (evaluate options f)
                 "run" (run options f)
                 "poll" (poll options)
                 "open" (open options)
                 "close" (close options))]
    (binding [*print-length* nil *print-level* nil *print-meta* false *print-readably* true *print-namespace-maps* false]
      (pr-str (assoc report :runtime (:id life))))))

(defn survey [{:keys [paths]}]
  (assoc life :present (mapv #(some? (global %)) paths)))

(defn describe-value [{:keys [path items limit]}]
  (let [value (global path)
        holder (cond (instance? Volatile value) "volatile"
                     ;; A cursor or a reaction would run code for its value.
                     (or (instance? Atom value)
                         (when-let [ratom (global "reagent.ratom.RAtom")] (instance? ratom value))) "atom")]
    {:holder holder :value (render (if holder (.-state ^js value) value) items limit)}))

(defn queued-loads
  "Resolves when the scripts that `goog.require` has asked a browser for have run."
  [_]
  (js/Promise. (fn wait [resolve]
                 (cond (global "figwheel.repl.after_reloads") ((global "figwheel.repl.after_reloads") #(resolve nil))
                       (global "clojure.browser.repl.load_queue") (js/setTimeout #(wait resolve) 10)
                       :else (resolve nil)))))

;;; Multimethods

(defonce ^:private set-aside (atom {}))

(defn set-multimethods-aside!
  "`defmulti` does nothing where there is one already, so a new dispatch function would not take effect."
  [{:keys [path names]}]
  (when-let [home (global path)]
    (doseq [property names
            :when (instance? MultiFn (unchecked-get home property))]
      (swap! set-aside assoc-in [path property] (unchecked-get home property))
      (js-delete home property))))

(defn- merge-multimethods!
  "Afterwards both have the new dispatch function and all methods, since the app may hold either."
  [^js old ^js new]
  (swap! (.-method-table old) merge @(.-method-table new))
  (swap! (.-prefer-table old) #(merge-with into % @(.-prefer-table new)))
  (reset! (.-cached-hierarchy old) nil)
  (doseq [property ["dispatch_fn" "default_dispatch_val" "hierarchy"]]
    (unchecked-set old property (unchecked-get new property)))
  (js/Object.assign new old))

(defn restore-multimethods! [{:keys [path]}]
  (doseq [[property old] (get @set-aside path)
          :let [new (unchecked-get (global path) property)]]
    (cond (instance? MultiFn new) (merge-multimethods! old new)
          (nil? new) (unchecked-set (global path) property old)))
  (swap! set-aside dissoc path)
  nil)
