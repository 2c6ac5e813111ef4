;; Loads a namespace from the classpath, and says whether it was loaded already.
(fn [{:keys [ns]}]
  (let [lib (symbol ns)
        loaded? (contains? (loaded-libs) lib)
        existed? (find-ns lib)]
    (try (require lib)
         ;; Its file may declare another.
         (the-ns lib)
         loaded?
         (catch Throwable e
           (when-not existed? (remove-ns lib))
           (forget-half-loaded!)
           (throw e)))))
