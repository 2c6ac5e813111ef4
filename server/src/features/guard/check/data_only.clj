;; Wraps a computed argument of a function that only the policy vouches for, which may call what it is given.
;; It runs in the caller's namespace, so every name is written in full.
(fn* [value]
  (if (clojure.core/and
       (clojure.core/ifn? value)
       (clojure.core/or (clojure.core/record? value)
                        (clojure.core/not (clojure.core/or (clojure.core/coll? value)
                                                           (clojure.core/keyword? value)
                                                           (clojure.core/symbol? value)))))
    (throw (clojure.core/ex-info "The guard does not pass a computed function to a function of the policy." {}))
    value))
