(ns pillion.reload.ledger
  "What this JVM has of each file. It is kept here, so that every server that connects goes by the same account.

  A file has a stamp, which only the server can read. A var that came from its file has a seal: its metadata and value
  at that time. Whoever defines it again, or wraps it, breaks the seal."
  (:require [pillion.reload.live :as live])
  (:import (clojure.lang DynamicClassLoader Var)
           (java.io File)
           (java.util Collections Set WeakHashMap)))

(def stamps
  "By file, its version on disk when it was loaded, and its stamp."
  (atom {}))

(def ^:private seals (atom {}))

(def ^Set loaders
  "The class loaders of the loads that are accounted for. Code that was typed at the REPL comes from none of them."
  (Collections/synchronizedSet (Collections/newSetFromMap (WeakHashMap.))))

(defn note! [{:keys [entries]}]
  (swap! stamps into (for [[file version stamp] entries] [file [version stamp]]))
  nil)

(defn- value-of
  "Extending a protocol gives it and its methods new values, but does not make another protocol."
  [v]
  (let [value (live/root v)]
    (cond (live/protocol? value) (:on-interface value)
          (and (:protocol (meta v)) (fn? value)) (class value)
          :else value)))

(defn seal [v]
  (let [found (@seals (live/var-name v))]
    (when (identical? v (:var found)) found)))

(defn seal!
  "`trust` is :sure, :kept for a value that is outdated, :adopted for one that may have been changed since someone
  else's load, or :unseen if that load may have been of any version of the file."
  [v trust]
  (swap! seals assoc (live/var-name v) {:var v :meta (meta v) :value (value-of v) :trust trust}))

(defn redefined? [v]
  (not (identical? (meta v) (:meta (seal v)))))

(defn intact? [v]
  (and (not (redefined? v)) (identical? (value-of v) (:value (seal v)))))

(defn revise-meta!
  "Changes the var's metadata, and leaves its seal as whole as it was."
  [v f]
  (when-not (redefined? v)
    (swap! seals assoc-in [(live/var-name v) :meta] (alter-meta! v f))))

(defn former
  "The var that had this name until it left its file. The app's functions may still hold it."
  [full-name]
  (let [^Var v (:var (@seals full-name))]
    (when (and v (identical? (.ns v) (find-ns (ns-name (.ns v))))) v)))

(defn- defined-in [v]
  (str (:file (meta (or (:protocol (meta v)) v)))))

(defn from-file? [{:keys [file resource]} v]
  (let [path (defined-in v)]
    (or (= resource path)
        (= file path)
        (and (.isAbsolute (File. ^String path)) (= file (.getCanonicalPath (File. ^String path)))))))

(defn required?
  "Whether `require` defined the var. An editor gives the whole path, also with text that it has not saved."
  [{:keys [resource]} v]
  (= resource (defined-in v)))

(defn own-function?
  "Whether the var holds the function that its definition made, which is named after it."
  [^Var v]
  (let [value (live/root v)
        own-name (re-pattern (str "\\$\\Q" (munge (name (.sym v))) "\\E(__\\d+)?$"))]
    (and (fn? value)
         (= (ns-name (.ns v)) (live/home value))
         (or (:protocol (meta v)) (:test (meta v)) (re-find own-name (.getName (class value)))))))

(defn- note-loader!
  "Each top-level form has a class loader of its own, whose parent is that of the load."
  [f]
  (let [parent (.getParent (.getClassLoader (class f)))]
    (when (instance? DynamicClassLoader parent) (.add loaders parent))))

(defn adopt!
  "Seals the vars that someone else has required from a file which has not changed since it was stamped."
  [file vars]
  (doseq [^Var v vars
          :when (and (not (seal v)) (required? file v))
          :let [value (live/root v)]]
    (when (own-function? v) (note-loader! value))
    (seal! v (if (or (own-function? v) (not (.hasRoot v)) (live/protocol? value) (live/multi? value)) :sure :adopted))))

(defn distrust!
  "Keeps the vars from being adopted that someone else has required from a version of the file which was not seen."
  [file vars]
  (doseq [v vars :when (and (not (seal v)) (required? file v))]
    (seal! v :unseen)))
