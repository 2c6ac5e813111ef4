(ns pillion.reload.load
  "Evaluates one file's forms in place, so that other namespaces keep the same vars, and yet ends where a fresh JVM would.

  A `job` is the state of one load. Its :scope is :whole (every form), :changed (new forms, code, and what those affect),
  :affected (by other files alone) or :unsure, for a file that was loaded in an unknown version: every form but a `def`
  that holds the app's state. Its :taint names what has changed. A :soft name matters to forms that use its value while
  loading. A :hard one, such as a macro, a class or a var that is gone, matters to every form that mentions it."
  (:require [pillion.reload.forms :as forms]
            [pillion.reload.live :as live]
            [pillion.reload.names :as names]
            [pillion.reload.step :as step]
            [pillion.reload.survey :as survey]
            [pillion.runtime :as runtime])
  (:import (clojure.lang Var)
           (java.io File)))

(defn- vars-of [job written]
  (keep (comp (:old-vars job) symbol) (:defines written)))

(defn- begin
  "The :file is known to a classpath as :resource, and :source is the one of the two that this load goes by.
  :sharing is \"alone\", \"main\" (it loads more files into its namespace) or \"guest\" (it has no `ns` form)."
  [{:keys [ns file resource source scope sharing taint]}]
  (let [target (symbol ns)
        whole? (contains? #{"whole" "unsure"} scope)]
    {:target target :file file :resource resource :source source :scope (keyword scope) :whole? whole?
     :existed? (some? (find-ns target))
     ;; Whether every file that gives the namespace anything is loaded here.
     :complete? (or (= "alone" sharing) (and whole? (= "main" sharing)))
     :old-vars (live/interns target)
     :taint {:soft (set (:soft taint)) :hard (set (:hard taint))}
     :callers {} :declared #{} :redefined #{} :refilled (promise)
     :evaluated 0 :failures [] :reset [] :spared [] :removed []}))

(defn- expect
  "Notes what a fresh JVM would not have until the file defines it: the :pending vars and :old-methods, which go unless it
  does, and the vars :ahead, whose forms may not be evaluated again."
  [{:keys [target scope whole? complete? existed? old-vars] :as job} {:keys [forms departed multis]}]
  (let [from-file? #(step/from-file? job %)]
    (assoc job
           :pending (set (cond whole? (filter #(or complete? (from-file? %)) (vals old-vars))
                               (= :changed scope) (keep (comp old-vars symbol) departed)))
           :ahead (set (when (= :changed scope) (filter from-file? (mapcat #(vars-of job %) forms))))
           :old-methods (when (and existed? complete? (not= :affected scope))
                          (live/own-methods target (if whole? any? (set multis)))))))

(defn- fail [job {:keys [line column known]} e]
  (when (or (instance? ThreadDeath e) (runtime/interrupted?)) (throw e))
  (let [failure (runtime/describe-failure e)
        place (if (:file (:place failure)) (:place failure) {:file (:file job) :line line :column column})]
    (cond-> (update job :failures conj (assoc failure :place place))
      (and known (contains? #{nil :execution} (:phase failure)) (seq (:reset job))) (assoc :mismatched true))))

(defn- attempt
  "(f job), or else the job with what that threw among its failures."
  [job written f]
  (try (f job) (catch Throwable e (fail job written e))))

(defn- take-form! [job written]
  (let [form (forms/read-at written)]
    (if (and form (not= "comment" (forms/head form)))
      (let [step (step/examine job form (:known written))]
        (attempt (step/note-calls job step) written #(step/take! % step)))
      job)))

(defn- take-forms!
  "A dependent goes on after a failure, so that every caller of a deleted function is named."
  [job all]
  (reduce (fn [job written]
            (let [job (update job :ahead #(reduce disj % (vars-of job written)))
                  job (attempt job written #(take-form! % written))]
              (if (or (= :affected (:scope job)) (empty? (:failures job))) job (reduced job))))
          job
          all))

(defn- remove-vars! [{:keys [pending declared whole?] :as job}]
  (let [{gone true kept false} (group-by #(or (not whole?) (step/from-file? job %)) pending)]
    (doseq [^Var v gone]
      (if (declared v)
        (do (.unbindRoot v) (alter-meta! v assoc :declared true))
        (live/hide! v)))
    (-> job
        (update-in [:taint :hard] into (map live/var-name gone))
        (update :removed into (sort (map live/var-name gone)))
        (assoc :kept (sort (map live/var-name (filter survey/typed? kept)))))))

(defn- remove-method! [job [v value]]
  (remove-method (live/root v) value)
  (-> (step/taint job :soft (live/var-name v))
      (update :removed conj (str "method " (live/var-name v) " " (:text (runtime/render value 5 60))))))

(defn- finish!
  "After the last form has loaded: removes what has left the file."
  [{:keys [target complete? before-ns-form old-methods] :as job}]
  (let [job (if (false? (:clojure.tools.namespace.repl/unload (meta (find-ns target))))
              job
              (reduce remove-method! (remove-vars! job) (filter live/left-over? old-methods)))]
    ;; The namespace's other files may have required these.
    (when-not complete? (some-> before-ns-form names/restore-requires!))
    job))

(defn- abandon!
  "After a load that failed or was interrupted: leaves the namespace usable, or else absent."
  [{:keys [target file]} before]
  (survey/note-load! target file nil)
  (if before (names/restore-requires! before) (remove-ns target))
  (runtime/forget-half-loaded!))

(defn- as-load
  "(f), with the bindings that `load` gives a file."
  [{:keys [target file source]} f]
  (binding [*ns* (or (find-ns target) (the-ns 'user))
            *file* source
            *source-path* (.getName (File. ^String file))
            *warn-on-reflection* *warn-on-reflection*
            *unchecked-math* *unchecked-math*
            *data-readers* *data-readers*
            *assert* *assert*]
    (f)))

(defn- report [job]
  (cond-> (select-keys job [:evaluated :failures :reset :spared :removed :kept :taint :mismatched])
    (realized? (:refilled job)) (assoc :mismatched true)))

(defn load-forms! [request]
  (let [{:keys [target file pending taint] :as job} (expect (begin request) request)
        before (some-> (find-ns target) (doto (names/follow! (:hard taint))) names/snapshot)
        may-be-spared (mapv live/root (filter step/holds-state? pending))]
    (try (let [job (as-load job #(take-forms! job (:forms request)))]
           (if (seq (:failures job))
             (do (abandon! job before) (report job))
             (let [job (finish! job)]
               (survey/note-load! target file (:stamp request))
               (report job))))
         (catch Throwable e
           (abandon! job before)
           (throw e))
         (finally (run! #(remove-watch % ::step/spared) may-be-spared)))))
