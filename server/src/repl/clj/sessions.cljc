;; Each session's *1 and *e, where the REPL has one set of them for everybody. Continues runtime.cljc.

(defonce ^:private histories (atom {}))
(defonce ^:private turns (atom 0))

(defn- remember! [session change]
  (let [turn (swap! turns inc)]
    ;; Sessions end unannounced, so only the most recent are kept.
    (when (zero? (mod turn 1000))
      (swap! histories #(into {} (filter (fn [[_ history]] (< (- turn 10000) (:turn history)))) %)))
    (swap! histories update session #(assoc (change %) :turn turn))))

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
