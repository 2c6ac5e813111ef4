;; Evaluation where the nREPL server has no hooks: nbb, basilisp and babashka. Continues sessions.cljc.

;;; Failures

(defn- sci-error? [e]
  (= :sci/error (:type (ex-data e))))

(defn- cause-of [e]
  #?(:lpy (.-__cause__ e) :default (ex-cause e)))

(defn- wrapper?
  "The interpreter of nbb and babashka wraps a failure only to say where it happened."
  [e]
  (and (sci-error? e) (cause-of e)))

(defn project-file?
  "A library's file has no absolute path, unless it is a git checkout."
  [file]
  (and (string? file) (re-find #"^(/|[A-Za-z]:)" file) (not (str/includes? file ".gitlibs"))))

(defn- project-frames
  "One call is two frames: the place that it had reached, and its definition."
  [e]
  (when-let [stacktrace #?(:lpy nil :default (resolve 'sci.core/stacktrace))]
    (->> (stacktrace e)
         (filter #(and (:line %) (project-file? (:file %))))
         (partition-by (juxt :ns :name))
         (map first)
         (map (fn [frame] (assoc (select-keys frame [:file :line]) :name (str/join "/" (keep frame [:ns :name])))))
         distinct
         (take 8))))

(defn- cause [e]
  {:class #?(:lpy (.-__name__ (python/type e))
             :cljs (if (ex-data e) "ExceptionInfo" (str (or (some-> e .-name) "Error")))
             :default (.getName (class e)))
   :message (clip (str #?(:lpy (or (python/getattr e "message" nil) (python/getattr e "msg" nil) (python/str e))
                          :default (or (ex-message e) e)))
                  2000)
   :data (when-let [data (and (not (sci-error? e)) (ex-data e))] (:text (render data 30 1500)))})

(defn describe-failure [e]
  (let [chain (cons e (take 11 (take-while some? (rest (iterate #(some-> % cause-of) e)))))
        causes (map cause (remove wrapper? chain))
        placed (last (filter #(and (sci-error? %) (:line (ex-data %))) chain))
        {:keys [file line column phase]} (ex-data placed)
        frames (when (and placed (not phase)) (project-frames placed))]
    (merge (advice causes)
           {:causes causes
            :frames (vec frames)
            :phase (when phase "compilation")
            :place (when (and (empty? frames) (project-file? file)) {:file file :line line :column column})})))

;;; Evaluation

(defn- failed [session e]
  (remember-error! session (first (drop-while wrapper? (iterate #(some-> % cause-of) e))))
  (json {:failure (describe-failure e)}))

(defn- evaluate
  "Only the first form of a call brings the text of `stdin`. For the others it is true, and they read what is left."
  [{:keys [session code stdin]}]
  (let [form (read-form code)]
    #?(:cljs (eval form)
       :default (with-in-str (str (if (true? stdin) (:unread (get @histories session)) stdin))
                  (let [value (eval form)]
                    (when stdin
                      (let [unread (slurp *in*)] (remember! session #(assoc % :unread unread))))
                    value)))))

(defn- value-json
  "The usual report. `json` would take longer to walk it than an interpreter takes to evaluate a short form."
  [printed now-in]
  (str "{\"value\":{\"text\":" (json-string (:text printed)) ",\"cut\":" (if (:cut printed) "true" "false")
       "},\"ns\":" (json-string now-in) "}"))

(defn- report [{:keys [session] :as options} value]
  (let [now-in (str (ns-name *ns*))
        text #(value-json (:value (shown options %1 %2)) now-in)]
    #?(:cljs (if (thenable? value)
               (-> (js/Promise.resolve value) (.then #(text % true)) (.catch #(failed session %)))
               (text value false))
       :default (text value false))))

#?(:cljs
   (defn- run-loading
     "nbb loads code by promises, and so takes `ns` and `require` only at the top of a text."
     [{:keys [session ns code] :as options}]
     (-> (nbb.core/load-string (str "(ns " ns ") " code "\n(str *ns*)"))
         (.then #(json (assoc (shown options nil false) :ns %)))
         (.catch #(failed session %)))))

(defn- run-in [target {:keys [session] :as options}]
  (let [{[v1 v2 v3] :values last-error :error} (get @histories session)]
    (binding [*ns* target *1 v1 *2 v2 *3 v3 *e last-error
              ;; Its server passes on only *out*.
              #?@(:lpy [*err* *out*])]
      (try (report options (evaluate options))
           #?(:cljs (catch ^:sci/error js/Error e (failed session e)))
           (catch #?(:bb ^:sci/error Throwable :lpy python/Exception :cljs :default) e
             (failed session e))))))

(defn run
  "Evaluates `code` in `ns` with the session's own *1, and gives the report as JSON."
  [options]
  (let [target (find-ns (symbol (:ns options)))]
    (cond (nil? target) (json {:missing "namespace"})
          #?@(:cljs [(:loads options) (run-loading options)])
          :else (run-in target options))))
