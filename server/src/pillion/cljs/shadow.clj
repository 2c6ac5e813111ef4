(ns pillion.cljs.shadow
  "shadow-cljs as a host. Its nREPL layer gives warnings as prose, gives up after 30 s and sets everybody's *1, so this
  speaks to the relay behind that layer, as the tool's own web UI does."
  (:require [clojure.core.async :as async]
            [clojure.java.io :as io]
            [clojure.string :as str]
            [pillion.cljs.frames :as frames]
            [pillion.cljs.host :as host]
            [pillion.cljs.jobs :as jobs]
            [pillion.runtime :as runtime]
            [shadow.cljs.devtools.api :as api]
            [shadow.remote.relay.api :as relay]))

(defn- state [worker]
  @(:state-ref worker))

;;; The relay

(defn- conversation
  "Calls `f` with a function that sends a message to the client `to` and gives its reply."
  [to f]
  (let [out (async/chan 16)
        in (async/chan 256)
        ask (fn [message]
              (async/>!! out (assoc message :to to :call-id 1))
              (loop []
                (let [{:keys [op call-id] :as reply} (async/<!! in)]
                  (cond (or (nil? reply) (#{::gone :client-not-found} op)) (host/went-away!)
                        call-id reply
                        :else (recur)))))]
    (relay/connect (:relay (api/get-runtime!)) out in {})
    (try (async/>!! out {:op :hello :client-info {:type :pillion}})
         (async/>!! out {:op :request-notify :notify-op ::gone :query [:eq :client-id to]})
         (f ask)
         (finally (async/close! out)))))

(defn- warning [{:keys [msg file resource-name] :as found}]
  {:message msg :place (host/place (assoc found :file (or file resource-name)))})

(defn- fail-to-compile!
  "The reply names the exception, which is in this very JVM."
  [worker {:keys [ex-oid report]}]
  (if-let [e (some-> (state worker) :clj-obj-support :state-ref deref (get-in [:objects ex-oid :obj]))]
    (host/fail-to-compile! e)
    (host/refuse! report)))

(defn- result [worker ask reply]
  (let [text #(:result (ask {:op :obj-str :oid %}))]
    (case (:op reply)
      :eval-result-ref (do (doseq [{:keys [msg]} (distinct (:warnings reply))]
                             ;; With :ignore-warnings the code has run.
                             (binding [*out* *err*] (println "warning:" msg)))
                           {:text (text (:ref-oid reply)) :ns (:eval-ns reply)})
      :eval-compile-warnings (host/fail-for-warnings! (map warning (:warnings reply)))
      :eval-compile-error (fail-to-compile! worker reply)
      :eval-runtime-error (host/refuse! (text (:ex-oid reply)))
      (host/refuse! "the runtime answered " (runtime/clip (pr-str reply) 500)))))

(defn- evaluate [host worker wanted message]
  (conversation (Long/parseLong (host/ensure-runtime! host wanted)) #(result worker % (% message))))

(defn- source [worker lib]
  (let [{:keys [sources sym->id]} (:build-state (state worker))]
    (get sources (get sym->id lib))))

(defn- aside
  "The input that runs `code` in a namespace of Pillion's. The compiler names all typed code, the person's too, after the
  namespace that was entered last, so that one is entered again."
  [worker ns code]
  (let [before (get-in (state worker) [:build-state :repl-state :current-ns])]
    {:ns ns
     :code (str (when-not (source worker ns) (str "(ns " ns ")")) code "\n(in-ns '" (if (source worker before) before 'cljs.user) ")")}))

(defn- requiring
  "Before version 3.5.2, a `require` also compiles all that its namespace has ever required, and stops at their warnings."
  [worker lib flag]
  (aside worker (symbol (str "pillion.loading." lib)) (str "(require '" lib " " flag ")")))

(defn- compile-only
  "Gives the warnings."
  [worker lib]
  (let [reply (conversation (:relay-client-id (state worker)) #(% {:op :cljs-compile :input (requiring worker lib nil)}))]
    (when (= :cljs-compile-error (:op reply))
      (fail-to-compile! worker reply))
    (mapcat :warnings (:actions reply))))

;;; The watch

(defn- sync!
  "Returns when the worker has nothing left to do of what it has begun."
  [worker]
  (let [done (async/chan)]
    (async/>!! (:proc-control worker) {:type :sync! :chan done})
    (async/<!! done)))

(defn- build-info [worker]
  (:shadow.build/build-info (:build-state (state worker))))

(defn- unseen
  "Those of `files` that are part of the build, and have changed since it last began to compile."
  [worker files]
  (let [{:keys [last-build-provides last-build-macros]} (state worker)]
    (for [[lib ^java.io.File file] files
          :when (and (or (contains? last-build-provides lib) (contains? last-build-macros lib))
                     (>= (.lastModified file) (:compile-start (build-info worker) 0)))]
      lib)))

(defn- tell-of-changes! [worker libs macros]
  (let [channel (:resource-update worker)]
    (async/>!! channel {:namespaces (set libs) :macros (set macros) :added #{}})
    (host/holds-within? 60000 #(do (sync! worker) (zero? (count (.buf ^clojure.core.async.impl.channels.ManyToManyChannel channel)))))
    (sync! worker)))

(defn- catch-up!
  "The watch notices a change by itself within moments. Telling it at once would reload the app twice."
  [host worker files]
  (let [macros (distinct (mapcat #(host/macros-of (get (host/namespaces host) (first %))) files))
        files (concat files (map (juxt identity host/macro-file) macros))
        failed? #(:failure-data (state worker))]
    (when (:autobuild (state worker))
      (host/holds-within? 3000 #(or (failed?) (empty? (unseen worker files)))))
    (sync! worker)
    (let [libs (unseen worker files)
          reloaded (host/reload-macros! macros)]
      (when (seq libs)
        (tell-of-changes! worker libs (filter (set libs) reloaded))))))

(defn- watch [worker]
  (let [{:keys [build-id failure-data build-config]} (state worker)
        {:keys [status report]} (some-> (api/get-runtime!) :build-history :state-ref deref (get build-id))
        warnings (for [{:keys [from-jar resource-name warnings]} (:sources (build-info worker))
                       :when (not from-jar)
                       found warnings]
                   (warning (assoc found :resource-name resource-name)))]
    (cond failure-data {:state "failed" :report (some-> report (str/replace #"(?m)^-{20,}\n|-{20,}" "") str/trim (runtime/clip 1500))}
          (#{:compiling :configured :pending} status) {:state "compiling"}
          (and (seq warnings) (not (:ignore-warnings (:devtools build-config)))) {:state "warnings" :warnings (take 20 (distinct warnings))}
          :else {:state "ok"})))

;;; The host

(defn- runtimes [worker]
  (let [{:keys [runtimes default-runtime-id]} (state worker)]
    (for [{:keys [client-id host user-agent desc]} (sort-by (juxt #(not= default-runtime-id (:client-id %)) :client-id) (vals runtimes))]
      {:id (str client-id) :description (or desc user-agent (some-> host name))})))

(defn- reload!
  "The compiler forgets the namespaces that depend on one that it reloads, so they are compiled again."
  [host worker wanted lib]
  (let [before (keys (host/namespaces host))]
    (try (evaluate host worker wanted {:op :cljs-eval :input (requiring worker lib :reload)})
         (finally (doseq [forgotten (remove (host/namespaces host) before)]
                    ;; check-file reports what is wrong with them.
                    (try (compile-only worker forgotten) (catch clojure.lang.ExceptionInfo _)))))))

(defn- source-map [worker url]
  (let [{:keys [sources build-options]} (:build-state (state worker))
        script (last (str/split url #"/"))
        {:keys [ns resource-name]} (first (filter #(= script (:output-name %)) (vals sources)))]
    (when-let [file (host/file-of resource-name)]
      {:file file
       :ns ns
       :mappings (frames/read-mappings (io/file (:output-dir build-options) (:cljs-runtime-path build-options) (str script ".map")))})))

(defrecord Shadow [worker wanted]
  host/Host
  (namespaces [_] (get-in (state worker) [:build-state :compiler-env :cljs.analyzer/namespaces] {}))
  (runtimes [_] (runtimes worker))
  (call-roll! [_] nil)
  (watch [_] (watch worker))
  (catch-up! [this files] (catch-up! this worker files))
  (run-js [this js] (:text (evaluate this worker wanted {:op :js-eval :code js})))
  (run-cljs [this ns code] (evaluate this worker wanted {:op :cljs-eval :input {:code code :ns ns}}))
  (run-top-level [this ns code] (host/run-cljs this ns code))
  (run-source [this ns text] (evaluate this worker wanted {:op :cljs-eval :input (aside worker ns text)}))
  (load-file! [this ns _] (reload! this worker wanted ns))
  (check-file [_ ns _]
    (when-let [warnings (and (not (get-in (state worker) [:build-config :devtools :ignore-warnings])) (seq (compile-only worker ns)))]
      (host/fail-for-warnings! (map warning warnings))))
  (output-current? [_ ns file]
    (let [{:keys [last-modified resource-id]} (source worker ns)]
      (and (= last-modified (.lastModified ^java.io.File file))
           (empty? (get-in (state worker) [:build-state :output resource-id :warnings])))))
  (source-map [_ url] (source-map worker url)))

(defn- connect [build runtime]
  (->Shadow (or (api/get-worker (keyword build)) (host/refuse! "the watch of the build :" build " has stopped, so nothing was run."))
            runtime))

(defn do-job [sources request]
  (jobs/do-job connect sources request))
