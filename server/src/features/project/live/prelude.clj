;; The bindings of a `letfn` around each script in this folder.
[(refuse [& words] (throw (ex-info (apply str words) {::refused true})))
 (replying [f]
   (try {:done (f)}
        (catch clojure.lang.ExceptionInfo e
          (if (::refused (ex-data e)) {:problem (.getMessage e)} (throw e)))))
 (read-data [text] (binding [*read-eval* false] (read-string text)))
 (show [value limit] (:text (render value 100 limit)))
 (available? [ns-name]
   (let [stem (str/replace (munge ns-name) "." "/")]
     (or (find-ns (symbol ns-name))
         (some #(.getResource (clojure.lang.RT/baseLoader) (str stem %)) [".clj" ".cljc" "__init.class"]))))
 ;; The var called `full-name`, or nil. Its namespace is loaded if it is not yet, and never again.
 (lookup [full-name]
   (let [named (symbol full-name)
         home (symbol (namespace named))]
     (when (available? (str home))
       (when-not (find-ns home) (require home))
       (find-var named))))
 (project-var [full-name]
   (or (lookup full-name)
       (refuse "There is no var " full-name " in the REPL or on its classpath.")))
 (library-var [full-name library]
   (or (lookup full-name)
       (refuse library " is not on the REPL's classpath. Add it to the project's dependencies, and restart the REPL.")))]
