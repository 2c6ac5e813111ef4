;; Holds the guard's table of functions against Clojure itself. Each function is called with tripwires wherever the
;; table says "data", and with functions that return tripwires wherever it says "function".
;; A row is the text of [name [[role ...] ...]], because the table as a literal is too large for one JVM method.
(fn [rows]
  (let [trip app/trip!
        samples {'data [trip [trip trip] {trip trip :ancestors trip} #{{:a trip}} app/numbers app/matcher #"a" "a" 1]
                 'copied (map seq [app/numbers [trip trip]])
                 'function [(constantly trip) (constantly nil) (constantly -1)]
                 'transducer [(map identity)]
                 'replacement ["a" (constantly trip)]}
        combinations (fn [roles] (reduce #(for [done %1 one (samples %2)] (conj done one)) [[]] roles))
        combinator? '#{comp juxt partial complement fnil some-fn every-pred comparator}
        takes? (fn [v n] (some #(if (some #{'&} %) (<= (- (count %) 2) n 3) (= (count %) n)) (:arglists (meta v))))
        observe (fn [] [@app/trips (into [] app/numbers) (str app/matcher)])
        returned (atom 0)
        exercise (fn [sym arguments]
                   (try
                     (let [result (apply (resolve sym) arguments)]
                       (when (combinator? sym) (result trip trip))
                       (when (seq? result) (run! #(when (seq? %) (first %)) (take 5 result))))
                     (swap! returned inc)
                     (catch Exception _)
                     (catch AssertionError _)))
        guilty? (fn [[sym arities]]
                  (let [before (observe)]
                    (doseq [roles arities
                            :when (some-> (resolve sym) (takes? (count roles)))
                            arguments (combinations roles)]
                      (exercise sym arguments))
                    (not= before (observe))))]
    (binding [*out* (java.io.StringWriter.) *print-length* 5]
      {:guilty (mapv first (filter guilty? (map read-string rows)))
       :thorough (< 10000 @returned)})))
