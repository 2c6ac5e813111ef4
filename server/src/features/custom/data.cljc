;; A function that gives a value as JSON can hold it. It gives nil when that would pass about 16,000 characters or
;; 32 levels, or lose one of two keys that JSON spells alike. marked.cljc and invoke.cljc have it as `data`.
(fn [value]
  (let [room (volatile! 16000)
        fits? (fn [size] (not (neg? (vswap! room - size))))
        give-up (fn [] (vreset! room -1) nil)
        text (fn [s] (when (fits? (count s)) s))
        walk (fn walk [value depth]
               (let [each (fn [f] (into [] (comp (take-while (fn [_] (fits? 1))) (map f)) (seq value)))]
                 (cond (> depth 32) (give-up)
                       (or (nil? value) (true? value) (false? value)) value
                       (string? value) (text value)
                       (keyword? value) (text (subs (str value) 1))
                       ;; Readers of JSON would round a larger one.
                       (integer? value) (if (< -9007199254740992 value 9007199254740992) value (text (str value)))
                       (float? value) value
                       #?@(:cljs [] :default [(ratio? value) (double value)])
                       (or (map? value) #?(:clj (instance? java.util.Map value) :default false))
                       (let [label (fn [k] (if (coll? k) (text (:text (render k 100 1000))) (str (walk k depth))))
                             entries (each (fn [entry] [(label (key entry)) (walk (val entry) (inc depth))]))
                             fields (into {} entries)]
                         (if (= (count fields) (count entries)) fields (give-up)))

                       (or (coll? value) (seq? value)
                           #?(:clj (or (instance? java.util.Collection value) (.isArray (class value))) :default false))
                       (each #(walk % (inc depth)))

                       (inst? value) (text #?(:lpy (.isoformat value)
                                              :cljs (.toISOString value)
                                              :default (str (java.time.Instant/ofEpochMilli (inst-ms value)))))
                       :else (text (str value)))))
        result (walk value 0)]
    (when (fits? 0) result)))
