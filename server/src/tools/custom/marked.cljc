;; Every var that carries :pillion/tool.
(let [interned (atom {})
      ;; Most of a namespace's mappings are referred vars, so sifting them is kept until they change.
      vars #?(:bb (fn [] (mapcat (comp vals ns-interns) (all-ns)))
              :clj (fn []
                     (let [before @interned
                           entry (fn [^clojure.lang.Namespace space]
                                   (let [mappings (.getMappings space) known (before space)]
                                     [space (if (identical? mappings (first known))
                                              known
                                              [mappings (vec (vals (ns-interns space)))])]))]
                       (eduction (mapcat second) (vals (reset! interned (into {} (map entry) (all-ns)))))))
              :default (fn [] (mapcat (comp vals ns-interns) (all-ns))))
      describe (fn [tool]
                 (let [{:keys [ns name doc macro] options :pillion/tool} (meta tool)]
                   {:ns (str #?(:lpy (ns-name ns) :default ns))
                    :name (str name)
                    :doc (when (string? doc) (clip doc 17000))
                    :callable (boolean (and (not macro) (or (fn? @tool) #?(:clj (instance? clojure.lang.MultiFn @tool) :default false))))
                    :options (data options)}))]
  (fn [_]
    (sort-by (juxt :ns :name) (into [] (comp (filter #(:pillion/tool (meta %))) (map describe)) (vars)))))
