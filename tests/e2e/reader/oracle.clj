;; Reads each of the NUL-separated texts in a file with Clojure's own reader, and prints a line for each: how many
;; forms it has, or why it does not read. What only a running program knows is granted: every alias and every tag.
(import '[clojure.lang LineNumberingPushbackReader LispReader$Resolver]
        '[java.io StringReader])

;; In place of a feature, a keyword is read without the resolver.
(alias 's 'clojure.core)

(def any-alias
  (reify LispReader$Resolver
    (currentNS [_] 'user)
    (resolveAlias [_ alias] alias)
    (resolveClass [_ _])
    (resolveVar [_ _])))

(defn verdict [text]
  (let [in (LineNumberingPushbackReader. (StringReader. text))]
    (try
      (count (take-while #(not= :the-end %) (repeatedly #(read {:read-cond :allow :eof :the-end} in))))
      (catch Exception e
        (pr-str (str (or (ex-cause e) e)))))))

(binding [*reader-resolver* any-alias
          *default-data-reader-fn* (fn [_ _] [(Object.)])
          *flush-on-newline* false]
  (doseq [text (.split (slurp (first *command-line-args*)) "\u0000" -1)]
    (println (verdict text)))
  (flush))
