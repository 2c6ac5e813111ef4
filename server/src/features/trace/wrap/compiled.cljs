;; Wraps the `wanted?` functions of a namespace in a build's runtime, and gives what undoes each.
(fn [lib wanted? recorded _]
  (letfn [(wrap! [title holder k]
            (let [f (unchecked-get holder k)
                  arities (filter #(re-find #"_invoke\$arity\$" %) (js/Object.keys f))
                  given #(if (re-find #"variadic$" k) (concat (butlast %) (last %)) %)
                  wrapper (js/Proxy. f #js {:apply (fn [_ self args] (recorded title (given (vec args)) #(.apply f self args)))})]
              ;; Callers go straight to an arity, and so does the function itself.
              (if (seq arities)
                (into [] (mapcat #(wrap! title f %)) arities)
                (do (unchecked-set holder k wrapper)
                    [#(when (identical? wrapper (unchecked-get holder k)) (unchecked-set holder k f))]))))]
    (let [holder (reduce #(some-> %1 (unchecked-get %2)) js/globalThis (.split (munge lib) "."))]
      (into [] (comp (filter #(instance? js/Function (unchecked-get holder %)))
                     (remove #(unchecked-get (unchecked-get holder %) "cljs$lang$type"))
                     (filter (comp wanted? demunge))
                     (mapcat #(wrap! (str lib "/" (demunge %)) holder %)))
            (some-> holder js/Object.keys)))))
