;; Evaluation where the nREPL server has no hooks and keeps no state by session: nbb, basilisp and babashka.
;; Continues runtime.cljc.

(defn describe-failure [e]
  (let [cause-of #?(:lpy #(.-__cause__ %) :default ex-cause)
        chain (take 12 (take-while some? (iterate #(some-> % cause-of) e)))
        sci? #(= :sci/error (:type (ex-data %)))
        {:keys [file line column]} (ex-data (last (filter sci? chain)))]
    {:causes (for [e (remove #(and (sci? %) (cause-of %)) chain)]
               {:class #?(:lpy (.-__name__ (python/type e))
                          :cljs (if (ex-data e) "ExceptionInfo" (str (or (.-name e) "Error")))
                          :default (.getName (class e)))
                :message (clip (str #?(:lpy (or (python/getattr e "message" nil) (python/getattr e "msg" nil) (python/str e))
                                       :default (or (ex-message e) e)))
                               2000)
                :data (when-let [data (and (not (sci? e)) (ex-data e))] (:text (render data 30 1500)))})
     :place (when (and file line) {:file file :line line :column column})}))

(defonce ^:private histories (atom {}))

(defn- remember! [session change]
  (swap! histories (fn [all]
                     ;; Sessions end unannounced, so only the most recent are kept.
                     (let [turn (inc (reduce max 0 (map :turn (vals all))))]
                       (into {session (assoc (change (get all session)) :turn turn)}
                             (filter (fn [[other history]] (and (not= other session) (< (- turn 10000) (:turn history)))) all))))))

(defn run
  "Evaluates `code` in `ns` with the session's own *1, and gives the report as JSON.
  Only the first form of a call brings `stdin`. The others read what it left."
  [{:keys [session ns code items limit stdin]}]
  (if-let [target (find-ns (symbol ns))]
    (let [{[v1 v2 v3] :values last-error :error unread :unread} (get @histories session)
          fail (fn [e]
                 (remember! session #(assoc % :error e))
                 (json {:failure (describe-failure e)}))]
      (binding [*ns* target *1 v1 *2 v2 *3 v3 *e last-error
                ;; Its server passes on only *out*.
                #?@(:lpy [*err* *out*])]
        (try
          (let [form (read-form code)
                [value unread] #?(:cljs [(eval form)] :default (with-in-str (or stdin unread "") [(eval form) (slurp *in*)]))
                now-in (str (ns-name *ns*))
                report (fn [shown label] (json {:value (update (render shown items limit) :text label) :ns now-in}))]
            (when session (remember! session #(assoc % :values [value v1 v2] :unread unread)))
            #?(:cljs (if (instance? js/Promise value)
                       (.then value #(report % (fn [text] (str "#<Promise " text ">"))) fail)
                       (report value identity))
               :default (report value identity)))
          (catch #?(:lpy python/Exception :cljs :default :default Throwable) e
            (fail e)))))
    (json {:missing "namespace"})))
