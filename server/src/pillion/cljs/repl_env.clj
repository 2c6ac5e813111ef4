(ns pillion.cljs.repl-env
  "Running JavaScript in a cljs.repl environment that belongs to a person, without getting in their way."
  (:require [cljs.repl :as repl]
            [pillion.cljs.builds :as builds]
            [pillion.cljs.host :as host]))

(defn figwheel? [{:keys [repl-env]}]
  (some? (:focus-session-name repl-env)))

(defn runtimes [{:keys [repl-env] :as build}]
  (if (figwheel? build)
    (for [{:keys [session-name]} (sort-by #(not= @(:focus-session-name repl-env) (:session-name %)) (builds/figwheel-connections repl-env))]
      {:id session-name :description nil})
    (when-not (some-> (:proc repl-env) deref (as-> ^Process process (not (.isAlive process))))
      [{:id "1" :description nil}])))

(defn- on-thread
  "Calls `f` on a thread that can be left behind. The environments of Node.js and the browser keep replies and output by
  the name of the thread, and take all that start with nREPL for one."
  [f]
  (let [outcome (promise)]
    (doto (Thread. ^Runnable (bound-fn [] (deliver outcome (try {:value (f)} (catch Throwable e {:thrown e})))) "nREPL-pillion")
      (.setDaemon true)
      (.start))
    (some-> (:thrown @outcome) throw)
    (:value @outcome)))

(defn- in-turn
  "Calls `f` while the person's `session` waits. Their environment would mix up the replies to two requests at once."
  [session f]
  (let [begun (promise)
        ended (promise)]
    ((:exec (meta session)) "pillion" #(do (deliver begun true) @ended) (fn []))
    (try @begun
         (on-thread f)
         (finally (deliver ended true)))))

(defn- for-one-call
  "A figwheel environment for the page `id`, whose choice of page, printer and time limit are not the person's."
  [repl-env id]
  (assoc repl-env :focus-session-name (atom id) :bound-printer (atom nil) :broadcast false :repl-eval-timeout Integer/MAX_VALUE))

(defn- unless-replaced
  "Calls `f`, which waits for the page `id`. figwheel goes on sending to a page for a while after it has gone."
  [repl-env id f]
  (let [opened (fn [pages] (some #(when (= id (:session-name %)) (:created-at %)) pages))
        before (opened (builds/figwheel-connections repl-env))
        replaced? #(when-let [pages (seq (builds/figwheel-connections repl-env))] (not= before (opened pages)))
        answer (future (f))]
    (try (loop []
           (cond (not= ::waiting (deref answer 200 ::waiting)) @answer
                 (replaced?) (host/went-away!)
                 :else (recur)))
         (finally (future-cancel answer)))))

(defn evaluate
  "The value of `js` in the runtime `id`, as a string."
  [{:keys [repl-env session] :as build} id js]
  (let [run #(repl/-evaluate % "<pillion>" 1 js)
        {:keys [status value]} (if (figwheel? build)
                                 (unless-replaced repl-env id #(run (for-one-call repl-env id)))
                                 (in-turn session #(run repl-env)))]
    (if (= :success status) value (host/refuse! value))))
