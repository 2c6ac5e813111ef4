(ns pillion.reload.survey
  "Where namespaces stand in this JVM, and which of its own files it would load them from."
  (:require [clojure.string :as str]
            [pillion.runtime :as runtime])
  (:import (clojure.lang RT)
           (java.io File)))

(def ^:private started
  "A trimmed JVM lacks the management classes, and under LANG=C in a non-ASCII folder they do not initialise."
  (some #(try (eval %) (catch Throwable _ nil))
        '[(.getStartTime (java.lang.management.ManagementFactory/getRuntimeMXBean))
          (-> (java.lang.ProcessHandle/current) .info .startInstant .get inst-ms)
          0]))

(defn typed?
  "Whether the var was last defined by code from no file."
  [v]
  (= "NO_SOURCE_PATH" (:file (meta v))))

(defn- standing [ns-name]
  (let [found (find-ns (symbol ns-name))
        vars (some-> found ns-interns)
        base (str/replace (namespace-munge ns-name) "." "/")
        resource (first (filter #(.getResource (RT/baseLoader) %) [(str base ".clj") (str base ".cljc")]))]
    {:loaded (boolean (and found (or (contains? (loaded-libs) (symbol ns-name)) (seq vars))))
     :frozen (false? (:clojure.tools.namespace.repl/load (meta found)))
     :typed (sort (keys (filter (comp typed? val) vars)))
     :resource resource
     :file (when-let [^String file (runtime/source-file resource)] (.getCanonicalPath (File. file)))}))

(defn survey [{:keys [names]}]
  {:started started :namespaces (zipmap names (map standing names))})

(defn note-load!
  "Keeps a file's stamp for a server that starts later, which would else have to load the whole file again."
  [_target file stamp]
  (alter-meta! (the-ns 'pillion.runtime) assoc-in [:pillion.runtime/stamps file] stamp))

(defn recall [_]
  (:pillion.runtime/stamps (meta (the-ns 'pillion.runtime)) {}))

(defn require!
  "Loads a namespace from the classpath, and says whether it was loaded already."
  [{:keys [ns]}]
  (let [lib (symbol ns)
        loaded? (contains? (loaded-libs) lib)
        existed? (find-ns lib)]
    (try (require lib)
         ;; Its file may declare another.
         (the-ns lib)
         loaded?
         (catch Throwable e
           (when-not existed? (remove-ns lib))
           (runtime/forget-half-loaded!)
           (throw e)))))
