;; Gives the function `named`, after loading those of its `namespaces` that this JVM lacks or has in another version.
(fn [named namespaces]
  (let [replaced? #(not (identical? % (find-ns (ns-name %))))
        current? (fn [found fingerprint]
                   (and (= fingerprint (::fingerprint (meta found)))
                        (not-any? replaced? (vals (ns-aliases found)))))]
    (locking scripts
      (doseq [[lib ^String path fingerprint source] namespaces
              :when (not (some-> (find-ns lib) (current? fingerprint)))]
        ;; The scripts that are kept may be functions of the old one.
        (when (remove-ns lib) (reset! scripts {}))
        (clojure.lang.Compiler/load (java.io.StringReader. source) path (.getName (java.io.File. path)))
        (alter-meta! (the-ns lib) assoc ::fingerprint fingerprint))
      @(find-var named))))
