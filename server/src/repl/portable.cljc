;; Gives the function `named`, after loading the `sources` of its namespaces on nbb, babashka or basilisp.
(fn [named sources]
  #?(:cljs (let [loaded (nbb.core/load-string (str/join "\n" sources))]
             (fn [args] (.then loaded #(@(resolve named) args))))
     :default (do (binding [*ns* *ns*] (doseq [source sources] (load-string source)))
                  @(resolve named))))
