(ns pillion.project.errand
  "What the errands for a project's own libraries share: finding their vars, and refusing in words."
  (:require [clojure.string :as str]
            [pillion.runtime :as runtime]))

(defn refuse [& words]
  (throw (ex-info (apply str words) {::refused true})))

(defn replying
  "What (f) gives, or the words that it refuses with."
  [f]
  (try {:done (f)}
       (catch clojure.lang.ExceptionInfo e
         (if (::refused (ex-data e)) {:problem (.getMessage e)} (throw e)))))

(defn read-data [text]
  (binding [*read-eval* false] (read-string text)))

(defn show [value limit]
  (:text (runtime/render value 100 limit)))

(defn available? [ns-name]
  (let [stem (str/replace (munge ns-name) "." "/")]
    (or (find-ns (symbol ns-name))
        (some #(.getResource (clojure.lang.RT/baseLoader) (str stem %)) [".clj" ".cljc" "__init.class"]))))

(defn provide!
  "Loads the namespace if it is not yet, and never again. Gives nil when there is no such one."
  [ns-name]
  (when (available? ns-name)
    (or (find-ns (symbol ns-name)) (doto (symbol ns-name) require))))

(defn lookup [full-name]
  (let [named (symbol full-name)]
    (when (provide! (namespace named)) (find-var named))))

(defn project-var [full-name]
  (or (lookup full-name)
      (refuse "There is no var " full-name " in the REPL or on its classpath.")))

(defn library-var [full-name library]
  (or (lookup full-name)
      (refuse library " is not on the REPL's classpath. Add it to the project's dependencies, and restart the REPL.")))
