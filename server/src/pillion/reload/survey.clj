(ns pillion.reload.survey
  "Where namespaces and files stand in this JVM."
  (:require [clojure.string :as str]
            [pillion.reload.ledger :as ledger]
            [pillion.reload.live :as live]
            [pillion.runtime :as runtime])
  (:import (clojure.lang Namespace RT)
           (java.io File)
           (java.net URL URLClassLoader)))

(def ^:private started
  "A trimmed JVM lacks the management classes, and under LANG=C in a non-ASCII folder they do not initialise."
  (some #(try (eval %) (catch Throwable _ nil))
        '[(.getStartTime (java.lang.management.ManagementFactory/getRuntimeMXBean))
          (-> (java.lang.ProcessHandle/current) .info .startInstant .get inst-ms)
          0]))

(defn source
  "The path of the file that `require` would load, or else the URL of its entry in a jar or of its class."
  [lib]
  (let [base (str/replace (namespace-munge lib) "." "/")]
    (if-let [^URL url (some #(.getResource (RT/baseLoader) (str base %)) [".clj" ".cljc"])]
      (if (= "file" (.getProtocol url)) (.getCanonicalPath (File. (.toURI url))) (str url))
      (some-> (.getResource (RT/baseLoader) (str base "__init.class")) str))))

(defn classpath
  "With what has been added since the start."
  [_]
  (live/share-classpath!)
  (concat (map #(.getAbsolutePath (File. ^String %)) (.split (str (System/getProperty "java.class.path")) File/pathSeparator))
          (for [loader (take-while some? (iterate #(.getParent ^ClassLoader %) (RT/baseLoader)))
                :when (instance? URLClassLoader loader)
                ^URL url (.getURLs ^URLClassLoader loader)
                :when (= "file" (.getProtocol url))]
            (try (str (File. (.toURI url))) (catch Exception _ (.getPath url))))))

(defn- drift
  "How each var differs from what its file's stamp says, if it does."
  [file v]
  (cond (not (ledger/redefined? v)) (when (= :unseen (:trust (ledger/seal v))) :unseen)
        (not (ledger/required? file v)) :typed
        (ledger/seal v) :reloaded
        :else :unseen))

(defn- standing [{:keys [ns version] :as file}]
  (let [lib (symbol ns)
        vars (live/interns lib)
        [stamped stamp] (@ledger/stamps (:file file))
        touched? (not (and version (= version stamped)))]
    (cond (not touched?) (ledger/adopt! file vars)
          stamp (ledger/distrust! file vars))
    {:loaded (boolean (and (find-ns lib) (or (contains? (loaded-libs) lib) (seq vars))))
     :frozen (false? (:clojure.tools.namespace.repl/load (meta (find-ns lib))))
     :stamp stamp
     :touched touched?
     :drift (for [v vars :let [how (drift file v)] :when how] [(live/var-name v) how])
     :vars (when (or touched? (:asked file))
             (for [v vars] [(live/var-name v) (boolean (ledger/from-file? file v))]))}))

(defn survey [{:keys [files]}]
  {:started started
   :linked (boolean (:direct-linking *compiler-options*))
   :salts (second (@ledger/stamps "salts"))
   :files (mapv standing files)})

(defn sources [{:keys [names]}]
  (live/share-classpath!)
  (zipmap names (map (comp source symbol) names)))

(defn meant
  "The namespaces of the vars that these symbols name in `ns`. `resolve` would initialise classes."
  [{:keys [ns symbols]}]
  (when-let [^Namespace here (find-ns (symbol ns))]
    (set (for [sym (map symbol symbols)
               :let [qualifier (some-> (namespace sym) symbol)
                     found (if qualifier (get (ns-aliases here) qualifier qualifier) (.getMapping here sym))]
               :when (and found (not (class? found)))]
           (str (if (var? found) (.ns ^clojure.lang.Var found) found))))))

(defn require!
  "Loads a namespace from the classpath, and says whether it was loaded already."
  [{:keys [ns]}]
  (live/share-classpath!)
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
