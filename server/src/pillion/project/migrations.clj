(ns pillion.project.migrations
  "Calls one of the project's migration functions, with the value of its :config var if it names one."
  (:require [pillion.project.errand :as errand]
            [pillion.runtime :as runtime]))

(defn- value-of [full-name]
  (let [value @(errand/project-var full-name)]
    (cond (fn? value) (value) (instance? clojure.lang.IDeref value) @value :else value)))

(defn call [{:keys [function config]}]
  (errand/replying
   #(let [result (apply (errand/project-var function) (when config [(value-of config)]))
          said (str "(" function (some->> config (str " ")) ") => " (:text (runtime/render result 500 8000)))]
      ;; Migratus tells of these by its result, not by throwing.
      (case (when (keyword? result) result)
        :failure (errand/refuse said "\nA migration failed.")
        :ignore (errand/refuse said "\nNothing was run: another process has reserved the migrations table.")
        said))))
