;; Wraps the `wanted?` functions of a namespace on babashka or nbb, and gives what undoes each.
(fn [lib wanted? recorded running?]
  (let [;; Another trace's wrapper may lie under this one, and have ended first.
        unwrapped (fn [f] (let [[under still-running?] (:pillion.trace/wraps (meta f))]
                            (if (and under (not (still-running?))) (recur under) f)))]
    (vec (for [[short v] (some-> (find-ns (symbol lib)) ns-interns)
               :let [f @v]
               :when (and (fn? f) (not (:macro (meta v))) (wanted? (str short)))
               :let [plain (fn [& args] (recorded (str lib "/" short) args #(apply f args)))
                     ;; With metadata it would be no function to JavaScript, where only one trace runs at a time.
                     wrapper #?(:cljs plain :default (with-meta plain (assoc (meta f) :pillion.trace/wraps [f running?])))]]
           (do (alter-var-root v (constantly wrapper))
               (fn [] (alter-var-root v #(unwrapped (if (identical? wrapper %) f %)))))))))
