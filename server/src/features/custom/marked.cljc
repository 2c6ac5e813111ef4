;; The vars that carry :pillion/tool, in `only` that namespace or in all.
(let [sifted (atom {})
      ;; Most of a namespace's mappings are referred vars, so sifting them is kept until they change.
      interns #?(:bb (comp vals ns-interns)
                 :clj (fn [^clojure.lang.Namespace space]
                        (let [mappings (.getMappings space) [known vars] (@sifted space)]
                          (if (identical? mappings known)
                            vars
                            (let [vars (vec (vals (ns-interns space)))]
                              (swap! sifted assoc space [mappings vars])
                              vars))))
                 :default (comp vals ns-interns))
      describe (fn [tool]
                 (let [{:keys [ns name doc macro] options :pillion/tool} (meta tool)
                       function? (or (fn? @tool) #?(:clj (instance? clojure.lang.MultiFn @tool) :default false))]
                   (merge {:ns (str #?(:lpy (ns-name ns) :default ns))
                           :name (str name)
                           :doc (when (string? doc) (clip doc 17000))
                           :callable (boolean (and (not macro) function?))}
                          (try {:options (data options)}
                               (catch #?(:lpy python/Exception :cljs :default :default Throwable) e
                                 {:options nil :failure (clip (str e) 300)})))))]
  (fn [{:keys [only]}]
    (let [spaces (if only (keep find-ns [(symbol only)]) (all-ns))]
      ;; Removed namespaces must not be kept alive.
      (when (and (not only) (> (count @sifted) (count spaces))) (reset! sifted {}))
      (into [] (comp (mapcat interns) (filter #(:pillion/tool (meta %))) (map describe)) spaces))))
