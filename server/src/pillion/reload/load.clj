(ns pillion.reload.load
  "Evaluates the forms of one file that the server has chosen, in place, so that the app keeps the same vars.

  A `job` is the server's request, with what has come of it so far."
  (:require [pillion.reload.ledger :as ledger]
            [pillion.reload.live :as live]
            [pillion.reload.names :as names]
            [pillion.runtime :as runtime])
  (:import (clojure.lang Compiler LineNumberingPushbackReader RT Var)
           (java.io File StringReader)))

(defn read-at
  "Reads `text` as if it stood at this place of its file."
  [{:keys [text line column]}]
  (let [indent (apply str (repeat (min 200 (dec column)) " "))]
    (read {:read-cond :allow :eof nil}
          (doto (LineNumberingPushbackReader. (StringReader. (str indent text)))
            (.setLineNumber (int line))))))

;;; One form

(defn- described [v value]
  (cond (some->> v meta :doc str (re-find #"^Positional factory function"))
        (str "record type " (namespace-munge (:ns (meta v))) "." (subs (str (:name (meta v))) 2))

        (live/protocol? value) (str "protocol " (live/var-name v))
        (live/state-kind value) (str (live/state-kind value) " " (live/var-name v))))

(defn- same-protocol? [form value]
  (and (live/protocol? value)
       (= (set (for [{:keys [name arglists]} (vals (:sigs value))] [name arglists]))
          (set (for [part form :when (seq? part)] [(first part) (filter vector? part)])))))

(defn- without-defined
  "A `declare` would take the metadata of a var that has its definition already."
  [form]
  (let [defined? #(when-let [^Var v (live/named (str *ns* "/" %))]
                    (and (.hasRoot v) (or (.isDynamic v) (not (:dynamic (meta %))))))]
    (with-meta (cons (first form) (remove defined? (rest form))) (meta form))))

(defn- evaluate! [{:keys [hidden is-once]} form vars]
  (let [hidden (vec (keep live/named hidden))
        form (if (and (seq? form) (= 'declare (first form))) (without-defined form) form)]
    (try (run! live/hide! hidden)
         (live/keeping-methods (when-not is-once vars) #(eval form))
         (finally (run! live/unhide! hidden)))))

(defn- keep! [job vars]
  (run! #(ledger/seal! % :kept) vars)
  (update job :spared into (keep #(described % (live/root %)) vars)))

(defn- define! [job {:keys [defines declares is-once] :as written} form vars]
  (let [before (into {} (for [^Var v vars :when (.hasRoot v)] [v (live/root v)]))
        _ (evaluate! written form vars)
        same? #(identical? (get before % ::none) (live/root %))]
    (doseq [v (keep live/named defines)]
      (ledger/seal! v (if (and is-once (same? v)) :kept :sure)))
    (doseq [^Var v (keep live/named declares) :when (not (.hasRoot v))]
      (ledger/seal! v :sure))
    (update job :reset into (for [[v value] before :when (not (same? v)) :let [lost (described v value)] :when lost] lost))))

(defn- take-form!
  "A form that `is-gentle` may not have changed, and so is not worth the app's state."
  [job {:keys [defines is-gentle] :as written}]
  (run! live/unhide! (keep ledger/former defines))
  (let [form (read-at written)
        vars (vec (keep live/named defines))
        values (map live/root vars)]
    (cond (and is-gentle (some live/state-kind values)) (keep! job vars)
          (and is-gentle (some #(same-protocol? form %) values)) (do (run! #(ledger/seal! % :sure) vars) job)
          :else (define! job written form vars))))

(def ^:private fixtures [:clojure.test/each-fixtures :clojure.test/once-fixtures])

(defn- reopen!
  "Evaluates the `ns` form of a namespace that exists."
  [{:keys [target links relinks is-alone] :as job} written]
  (let [space (the-ns target)
        old-fixtures (select-keys (meta space) fixtures)
        old-vars (live/interns target)]
    (if relinks (names/clear! links) (names/drop-stale! links))
    (try (eval (read-at written))
         ;; In Clojure 1.11 an `ns` form replaces the vars that have the name of one of the core's.
         (finally (run! live/unhide! old-vars)))
    ;; The file's own fixtures are about to be installed again.
    (alter-meta! space #(if is-alone (apply dissoc % fixtures) (merge % old-fixtures)))
    job))

(defn- attempt [job {:keys [line column reopens] :as written}]
  (try (if (and reopens (:links job)) (reopen! job written) (take-form! job written))
       (catch Throwable e
         (when (or (instance? ThreadDeath e) (runtime/interrupted?)) (throw e))
         (let [failure (runtime/describe-failure e)
               place (if (:file (:place failure)) (:place failure) {:file (:file job) :line line :column column})]
           (update job :failures conj (assoc failure :place place))))))

(defn- take-forms!
  "A file that has not changed goes on after a failure, so that every caller of a deleted function is named."
  [{:keys [forms goes-on] :as job}]
  (reduce #(if (or goes-on (empty? (:failures %1))) (attempt %1 %2) (reduced %1)) job forms))

;;; What has left the file

(defn- remove-vars! [{:keys [departed declared] :as job}]
  (let [gone (vec (keep live/named departed))]
    (doseq [^Var v gone]
      (if (some #{(live/var-name v)} declared) (.unbindRoot v) (live/hide! v))
      (ledger/seal! v :sure))
    (update job :removed into (map live/var-name gone))))

(defn- sweep!
  "The file's forms for these tables have all been evaluated again. So its entries that are as `before` have left it, and
  another namespace's that was on top of one goes back there."
  [{:keys [target] :as job} before]
  ;; A method that is named after a function was added when that was called, and not by a load.
  (let [by-load? #(re-find #"^[^$]*\$(eval|fn__)\d" (.getName (class %)))
        own? #(and (some (comp #{target} live/home) (live/functions %)) (or (map? %) (by-load? %)))
        stale (vec (for [[v entries] before
                         :let [now (live/entries v)]
                         [k entry] entries
                         :when (= (boolean (own? entry)) (identical? entry (get now k)))]
                     [v k (when-not (own? entry) entry)]))]
    (run! #(apply live/set-entry! %) stale)
    (update job :removed into (for [[v k entry] stale :when (not entry)]
                                (str "method " (live/var-name v) " " (:text (runtime/render k 5 60)))))))

(defn- move! [[full-name lines]]
  (some-> (live/named full-name)
          (ledger/revise-meta! #(-> % (update :line (fnil + 0) lines) (update ::runtime/moved (fnil + 0) lines)))))

;;; The whole

(defn- as-load
  "(f), with the bindings that `load` gives a file."
  [{:keys [target file source]} f]
  (let [loader (RT/makeClassLoader)]
    (.add ledger/loaders loader)
    (with-bindings (merge (get-thread-bindings)
                          {Compiler/LOADER loader
                           #'*ns* (or (find-ns target) (the-ns 'user))
                           #'*file* source
                           #'*source-path* (.getName (File. ^String file))})
      (f))))

(defn- abandon!
  "After a load that failed or was interrupted: leaves the namespace usable, or else absent."
  [{:keys [target links]}]
  (if links (names/restore! links) (remove-ns target))
  (runtime/forget-half-loaded!))

(defn- finish! [{:keys [target file version stamp moved links is-alone] :as job} tables]
  (when is-alone (ledger/distrust! job (live/interns target)))
  (run! move! moved)
  ;; The namespace's other files may have required these.
  (when-not is-alone (some-> links names/restore!))
  (let [job (sweep! job tables)]
    (swap! ledger/stamps assoc file [version stamp])
    job))

(defn load-forms! [{:keys [ns file meanwhile swept] :as request}]
  (live/share-classpath!)
  (let [target (symbol ns)
        unloads? (not (false? (:clojure.tools.namespace.repl/unload (meta (find-ns target)))))
        tables (into {} (map (juxt identity live/entries)) (when unloads? (keep live/named swept)))
        job (assoc request :target target :links (some-> (find-ns target) names/snapshot)
                   :failures [] :reset [] :spared [] :removed [])]
    (swap! ledger/stamps assoc file [nil meanwhile])
    (try (let [job (as-load job #(take-forms! (cond-> job unloads? remove-vars!)))]
           (-> (if (seq (:failures job)) (doto job abandon!) (finish! job tables))
               (select-keys [:failures :reset :spared :removed])))
         (catch Throwable e
           (abandon! job)
           (throw e)))))
