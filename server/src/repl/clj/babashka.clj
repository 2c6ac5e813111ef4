;; From version 1.13.221, babashka's server takes interrupts. Continues hosted.cljc.

(defonce ^:private running (atom #{}))

(def ^:private message (resolve 'nrepl.middleware.interruptible-eval/*msg*))

(defn interrupted?
  "Whether the caller has interrupted the running request, which its session then no longer counts as running."
  []
  (when-let [interrupt (some-> message deref :session meta :interrupt)]
    (= :idle (interrupt "no such request"))))

(defn watched
  "Calls `f`, and notes meanwhile that its request runs."
  [f argument]
  (let [id (some-> message deref :id)]
    (swap! running conj id)
    (try (f argument)
         (finally (swap! running disj id)))))

(defn ends-within? [{:keys [id ms]}]
  (loop [left ms]
    (cond (not (contains? @running id)) true
          (pos? left) (do (Thread/sleep 10) (recur (- left 10)))
          :else false)))
