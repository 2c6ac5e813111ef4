(ns pillion.cljs.builds
  "The ClojureScript builds of this JVM. It requires nothing, as any of the tools may be missing.")

(defn- loaded
  "The var, if its namespace is loaded."
  [qualified]
  (when (find-ns (symbol (namespace qualified)))
    (find-var qualified)))

(defn- shadow-builds []
  (when (some-> (loaded 'shadow.cljs.devtools.server.runtime/instance-ref) deref deref)
    (for [id (sort ((loaded 'shadow.cljs.devtools.api/active-builds)))]
      {:name (subs (str id) 1)
       :host "shadow-cljs"
       :has-runtime (boolean (seq ((loaded 'shadow.cljs.devtools.api/repl-runtimes) id)))})))

(def ^:private ping-ms
  "As long as figwheel itself waits for a page's answer."
  4000)

(defonce ^:private pings
  ;; The last one to each page, by when the page was opened.
  (atom {}))

(defn- listed-pages [repl-env]
  ((loaded 'figwheel.repl/connections-available) repl-env))

(defn- unanswered [page]
  (when-let [ping (get @pings (:created-at page))]
    (when-not (realized? (:answer ping)) ping)))

(defn figwheel-connections
  "The pages of a figwheel build, the newest first. One that owes the answer to a ping is left out until it gives it."
  [repl-env]
  (remove #(some-> (unanswered %) :due (<= (System/currentTimeMillis))) (listed-pages repl-env)))

(defn ping-pages!
  "figwheel may list a page for ever after it was closed."
  [repl-env]
  (let [due (+ (System/currentTimeMillis) ping-ms)
        sent (into {} (for [page (listed-pages repl-env)]
                        [(:created-at page) (or (unanswered page) {:answer ((loaded 'figwheel.repl/ping) page) :due due})]))]
    (swap! pings merge sent)
    (doseq [{:keys [answer due]} (vals sent)]
      (deref answer (max 0 (- due (System/currentTimeMillis))) nil))))

(defn- figwheel-builds []
  (for [[id {:keys [repl-env repl-options config]}] (some-> (loaded 'figwheel.main/build-registry) deref deref)
        :when (:compiler-env repl-options)]
    {:name (name id)
     :host "figwheel-main"
     :has-runtime (boolean (seq (figwheel-connections repl-env)))
     :repl-env repl-env
     :compiler (:compiler-env repl-options)
     :options (:options config)
     :watched (:watch-dirs (:figwheel.main/config config))}))

(defn- piggieback-build [session]
  (let [bound #(get @session (loaded %))
        repl-env (bound 'cider.piggieback/*cljs-repl-env*)]
    (when repl-env
      {:name (cond (:proc repl-env) "node" (:browser-state repl-env) "browser" :else "repl")
       :host "Piggieback"
       :has-runtime true
       :repl-env repl-env
       :compiler (bound 'cider.piggieback/*cljs-compiler-env*)
       :options (bound 'cider.piggieback/*cljs-repl-options*)
       :session session})))

(defn- numbered
  "Tells builds of one name apart."
  [builds]
  (for [namesakes (vals (group-by :name builds))
        [index build] (map-indexed vector namesakes)]
    (cond-> build (pos? index) (update :name str "-" (inc index)))))

(defn with-repl-env
  "Those of figwheel-main, and the ClojureScript REPLs that people have started through Piggieback."
  []
  (let [sessions (map val (sort-by key @@(loaded 'nrepl.middleware.session/sessions)))
        builds (concat (figwheel-builds) (keep piggieback-build sessions))]
    ;; An editor clones its session, and reaches figwheel through Piggieback.
    (numbered (filter (fn [build] (identical? build (first (filter #(identical? (:compiler build) (:compiler %)) builds))))
                      builds))))

(defn all [_]
  (map #(select-keys % [:name :host :has-runtime]) (concat (shadow-builds) (with-repl-env))))
