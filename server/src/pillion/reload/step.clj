(ns pillion.reload.step
  "One form of a load: whether to evaluate it, and what that changed. pillion.reload.load describes the `job`."
  (:require [pillion.reload.forms :as forms]
            [pillion.reload.live :as live]
            [pillion.reload.names :as names])
  (:import (java.io File)))

(defn from-file? [{:keys [file resource]} v]
  (let [defined-in (str (:file (meta (or (:protocol (meta v)) v))))]
    (or (= resource defined-in)
        (= file defined-in)
        (and (.isAbsolute (File. defined-in)) (= file (.getCanonicalPath (File. defined-in)))))))

(defn taint
  "Notes that the name has changed, and with it the functions that call it."
  [job kind changed]
  (loop [job (update-in job [:taint kind] conj changed)
         callers (get (:callers job) changed)]
    (if-let [reached (seq (remove (:soft (:taint job)) callers))]
      (recur (update-in job [:taint :soft] into reached) (into [] (mapcat (:callers job)) reached))
      job)))

;;; Deciding

(defn- drifted?
  "Whether what the form defines was never loaded after all, or has since been defined anew at the REPL."
  [job {:keys [form own own-var]}]
  (and (not= :affected (:scope job))
       (case (forms/head form)
         "def" (not (and own-var (from-file? job own-var)))
         ("defonce" "defmulti" "defprotocol" "defrecord" "deftype") (not (get (ns-map *ns*) own))
         false)))

(defn examine
  "The step for `form`. It is `known?` when the REPL has evaluated the same text."
  [{:keys [target taint before-ns-form] :as job} form known?]
  (let [own (forms/defined-name form)
        step {:form form :own own :own-var (get (live/interns target) own) :symbols (forms/symbols form)}
        uses (disj (forms/used form) own)
        soft? (names/mentions? uses (:soft taint))
        stale? (or (drifted? job step)
                   (names/mentions? (:symbols step) (:hard taint))
                   (and before-ns-form (some #(names/moved? before-ns-form %) (:symbols step))))]
    (assoc step :known? known? :uses uses :soft? soft? :stale? stale? :changed? (or (not known?) stale? soft?))))

(defn note-calls
  "A function that is declared or has methods can change after its callers, so each one's callers are kept."
  [job {:keys [form own uses soft? changed?]}]
  (if (and (:existed? job) own (forms/deferred? form))
    (let [caller (first (names/meanings own))]
      (if (or soft? (and changed? (= "defmethod" (forms/head form))))
        (taint job :soft caller)
        (update job :callers (partial reduce #(update %1 %2 conj caller)) (mapcat names/meanings uses))))
    job))

(defn holds-state? [v]
  (#{"atom" "ref"} (live/state-kind (live/root v))))

(defn- spare? [job {:keys [form own-var stale?]}]
  (and (= :unsure (:scope job)) (= "def" (forms/head form)) (not stale?) ((:pending job) own-var) (holds-state? own-var)))

(defn- amends?
  "As in (alter-var-root #'f memoize) or (def f (memoize f)), after f was defined again."
  [job {:keys [form own]}]
  (and (not (forms/code? form)) (names/mentions? (if own [own] (forms/quoted-vars form)) (:redefined job))))

(defn- due? [job {:keys [form known? stale? soft?] :as step}]
  (or (:whole? job) stale? (not known?) (amends? job step)
      (and soft? (not (forms/deferred? form)))
      (and (= :changed (:scope job))
           (or (forms/code? form)
               (and (:before-ns-form job) (forms/requires? form))
               (and (seq (:old-methods job)) (forms/adds-method? form))))))

;;; Leaving a form alone

(defn- named-among [vars own symbols]
  (when (seq vars)
    (let [named (disj (into #{} (mapcat names/meanings) symbols) (str *ns* "/" own))]
      (filterv #(named (live/var-name %)) vars))))

(defn- unborn
  "The vars that the form names, and that a fresh JVM would not have at this point."
  [{:keys [pending ahead declared]} {:keys [form own symbols]}]
  (when (forms/plain? form)
    (named-among (remove declared (concat pending ahead)) (when-not (= "defmethod" (forms/head form)) own) symbols)))

(defn- check-order!
  "Compiles a value that is not computed again, in case what it uses has moved below it."
  [job step]
  (when-let [hidden (seq (unborn job step))]
    (try (run! live/hide! hidden)
         (eval (list* 'fn* [] (drop 2 (:form step))))
         (finally (run! live/unhide! hidden)))))

(defn- pass! [job {:keys [form own symbols] :as step}]
  (if (forms/plain? form)
    (do (when (= "def" (forms/head form)) (check-order! job step))
        job)
    ;; A macro may declare the names that it is given.
    (update job :ahead #(reduce disj % (named-among % own symbols)))))

(defn- spare!
  "Keeps the var's state, and watches it: a file that fills it while loading would now have filled it twice."
  [{:keys [refilled] :as job} v]
  (let [loader (Thread/currentThread)]
    (add-watch (live/root v) ::spared (fn [& _] (when (identical? loader (Thread/currentThread)) (deliver refilled true))))
    (-> job
        (update :pending disj v)
        (update :spared conj (str (live/state-kind (live/root v)) " " (live/var-name v))))))

;;; Evaluating

(defn- declare! [job form]
  (let [defined (keep live/defined (rest form))
        job (update job :declared into (vec defined))]
    (eval (with-meta (cons (first form) (remove live/defined (rest form))) (meta form)))
    job))

(defn- define! [job {:keys [form changed?] :as step}]
  (let [hidden (unborn job step)]
    (try (run! live/hide! hidden)
         (cond (= "declare" (forms/head form)) (declare! job form)
               (and changed? (= "defmulti" (forms/head form))) (do (live/redefine-multi! form) job)
               :else (do (eval form) job))
         (finally (run! live/unhide! hidden)))))

(def ^:private fixtures [:clojure.test/each-fixtures :clojure.test/once-fixtures])

(defn- reopen!
  "Evaluates the `ns` form of a namespace that exists."
  [{:keys [target whole?] :as job} {:keys [changed?] :as step}]
  (let [space (the-ns target)
        old-meta (meta space)
        old-vars (vals (live/interns target))
        before (when (or whole? changed?) (doto (names/snapshot space) names/clear-requires!))]
    (try (define! job step)
         ;; In Clojure 1.11 an `ns` form replaces the vars that have the name of one of the core's.
         (finally (run! live/unhide! old-vars)))
    ;; An `ns` form with a docstring drops the fixtures, and one without keeps those that left the file.
    (alter-meta! space #(cond whole? (apply dissoc % fixtures)
                              changed? (merge % (select-keys old-meta fixtures))
                              :else old-meta))
    (cond-> job before (assoc :before-ns-form before))))

(defn- replaced?
  "Extending a protocol gives its var a new value, but not a new protocol."
  [old new]
  (not (or (identical? old new)
           (and (live/protocol? old) (live/protocol? new) (= (:on-interface old) (:on-interface new))))))

(defn- lost-state
  "Words for what went with the var's old value, if anything did."
  [{:keys [own class-name]} v [old-meta old-root]]
  (cond (live/protocol? old-root) (str "protocol " (live/var-name v))
        (and class-name old-meta (= (str "->" own) (str (:name old-meta)))) (str "record type " class-name)
        :else (some-> (live/state-kind old-root) (str " " (live/var-name v)))))

(defn- note-var [job {:keys [changed? class-name] :as step} v [old-meta old-root :as old]]
  (let [new-value? (replaced? old-root (live/root v))
        lost (when new-value? (lost-state step v old))]
    (cond-> job
      (or new-value? (not (identical? old-meta (meta v))))
      (-> (update :pending disj v) (update :ahead disj v) (update :redefined conj (live/var-name v)))

      lost (update :reset conj lost)

      (and (:existed? job) new-value? (or changed? lost class-name))
      (taint (if (and old-meta (live/compiled-in? v old-meta old-root)) :hard :soft) (live/var-name v)))))

(defn- evaluate! [{:keys [target existed?] :as job} {:keys [form own] :as step}]
  (let [before (live/versions target)
        class-name (when (forms/type-form? form) (str (namespace-munge *ns*) "." own))
        step (assoc step :class-name class-name)
        reopens? (and existed? (= "ns" (forms/head form)) (= target (second form)) (find-ns target))
        job (cond-> (update (if reopens? (reopen! job step) (define! job step)) :evaluated inc)
              (and existed? class-name) (update-in [:taint :hard] conj class-name))]
    (reduce-kv (fn [job _ v] (note-var job step v (before v))) job (live/interns target))))

(defn take! [job step]
  (cond (spare? job step) (spare! job (:own-var step))
        (due? job step) (evaluate! job step)
        :else (pass! job step)))
