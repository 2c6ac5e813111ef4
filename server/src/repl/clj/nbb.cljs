;; An answer that leaves the person's *1 alone takes two forms: one to wait, and one to send. Continues hosted.cljc.

(defonce ^:private held (atom {}))

(defn- shield-connections!
  "nbb's server has no handler for a connection's errors, so an answer to a client that has gone would end the process."
  []
  (doseq [handle (js/process._getActiveHandles)
          :when (and (.-server handle) (zero? (.listenerCount handle "error")))]
    (.on handle "error" (fn [_]))))

(defn hold
  "Keeps `answer`, or what it resolves to, under `id`."
  [id answer]
  (shield-connections!)
  (.then (js/Promise.resolve answer)
         (fn [text]
           (swap! held assoc id [[*1 *2 *3] text])
           nil)))

(defn release [id]
  (let [[kept text] (get @held id)]
    (swap! held dissoc id)
    (quietly kept text)))
