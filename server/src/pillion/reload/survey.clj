(ns pillion.reload.survey
  "Where namespaces stand in this JVM, and which of its own files it would load them from."
  (:require [clojure.string :as str]
            [pillion.reload.live :as live]
            [pillion.runtime :as runtime])
  (:import (clojure.lang RT)
           (java.io File)
           (java.net URL)))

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

(def ^:private sent
  "By namespace, the `definitions` that it had when Pillion last loaded it."
  (atom {}))

(defn- definitions
  "Each load gives a var new metadata, so these tell one load from another."
  [vars]
  (into #{} (comp (remove typed?) (map #(System/identityHashCode (meta %)))) vars))

(defn- source
  "The path of the file that `require` would load, or the URL of its entry in a jar."
  [lib]
  (let [base (str/replace (namespace-munge lib) "." "/")]
    (when-let [^URL url (some #(.getResource (RT/baseLoader) (str base %)) [".clj" ".cljc"])]
      (if (= "file" (.getProtocol url)) (.getCanonicalPath (File. (.toURI url))) (str url)))))

(defn- standing [lib]
  (let [found (find-ns lib)
        vars (vals (live/interns lib))]
    {:loaded (boolean (and found (or (contains? (loaded-libs) lib) (seq vars))))
     :frozen (false? (:clojure.tools.namespace.repl/load (meta found)))
     :sent (boolean (some-> (@sent lib) (every? (definitions vars))))
     :typed (sort (map (comp :name meta) (filter typed? vars)))
     :file (source lib)}))

(defn survey [{:keys [names]}]
  {:started started :namespaces (zipmap names (map (comp standing symbol) names))})

(defn note-load!
  "Keeps a file's stamp for a server that starts later, which would else have to load the whole file again."
  [target file stamp]
  (swap! sent assoc target (definitions (vals (live/interns target))))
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
