;; Calls one of the project's migration functions, with the value of its :config var if it names one.
(fn [{:keys [function config]}]
  (replying
   (fn []
     (let [value-of #(let [value @(project-var %)]
                       (cond (fn? value) (value) (instance? clojure.lang.IDeref value) @value :else value))
           result (apply (project-var function) (when config [(value-of config)]))
           said (str "(" function (some->> config (str " ")) ") => " (:text (render result 500 8000)))]
       ;; Migratus tells of these by its result, not by throwing.
       (case (when (keyword? result) result)
         :failure (refuse said "\nA migration failed.")
         :ignore (refuse said "\nNothing was run: another process has reserved the migrations table.")
         said)))))
