(ns judge
  "Says for each numbered folder whether `main/run` gives the same before and after, with every .clj file loaded."
  (:require [clojure.java.io :as io]
            [clojure.string :as str]))

(defn namespaces-in [folder]
  (for [file (sort (file-seq folder))
        :let [[_ stem] (re-matches #"(.*)\.cljc?" (str (.relativize (.toURI folder) (.toURI file))))]
        :when stem]
    (symbol (-> stem (str/replace "/" ".") (str/replace "_" "-")))))

(defn value-in [number version]
  (let [folder (io/file (str number) version "src")
        loader (clojure.lang.DynamicClassLoader. (.getContextClassLoader (Thread/currentThread)))
        names (namespaces-in folder)]
    (.addURL loader (io/as-url folder))
    (with-bindings {clojure.lang.Compiler/LOADER loader, #'clojure.core/*loaded-libs* (ref (loaded-libs))}
      (try
        (run! require names)
        (pr-str (some-> (resolve 'main/run) .invoke))
        (catch Throwable thrown (str version " throws " (pr-str (:cause (Throwable->map thrown)))))
        (finally (run! remove-ns names))))))

(dotimes [number (parse-long (first *command-line-args*))]
  (let [before (value-in number "before"), after (value-in number "after")]
    (println (if (= before after) "same" (str before " and " after)))))
