;; Each session's *1 and *e, where the REPL has one set of them for everybody. Continues runtime.cljc.

(defonce ^:private histories (atom {}))

(defn- remember! [session change]
  (swap! histories (fn [all]
                     ;; Sessions end unannounced, so only the most recent are kept.
                     (let [turn (inc (reduce max 0 (map :turn (vals all))))]
                       (into {session (assoc (change (get all session)) :turn turn)}
                             (filter (fn [[other history]] (and (not= other session) (< (- turn 10000) (:turn history)))) all))))))

(defn- remember-value! [session value]
  (remember! session (fn [history] (update history :values #(vec (take 3 (cons value %)))))))

(defn- remember-error! [session e]
  (remember! session #(assoc % :error e)))

(defn- shown
  "The report of a form's value. That of a promise is what it resolved to."
  [{:keys [session items limit]} value awaited?]
  (remember-value! session value)
  {:value (cond-> (render value items limit)
            awaited? (update :text #(str "#<Promise " % ">")))})

(defn thenable? [value]
  #?(:cljs (and (some? value) (fn? (unchecked-get value "then"))) :default false))
