(ns judge
  "Says for each numbered folder whether loading its namespace `a`, or calling `a/run`, throws."
  (:require [clojure.java.io :as io]
            ;; As some library of any real program does.
            clojure.set))

(defn try-case [number]
  (let [loader (clojure.lang.DynamicClassLoader. (.getContextClassLoader (Thread/currentThread)))]
    (.addURL loader (io/as-url (io/file (str number) "src")))
    (with-bindings {clojure.lang.Compiler/LOADER loader
                    #'clojure.core/*loaded-libs* (ref (loaded-libs))
                    #'*out* (java.io.StringWriter.)
                    #'*err* (java.io.StringWriter.)}
      (try
        (require 'a)
        (when-let [run (resolve 'a/run)] (run))
        "runs"
        (catch Throwable thrown (str "throws " (pr-str (:cause (Throwable->map thrown)))))
        (finally (run! remove-ns '[a b c]))))))

(dotimes [number (parse-long (first *command-line-args*))]
  (println (try-case number)))
