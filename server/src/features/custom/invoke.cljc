;; Calls a tool's var with its arguments. A string is the answer as it is; anything else is printed.
(fn [{:keys [ns name arguments limit]}]
  (let [tool (some-> (find-ns (symbol ns)) #?(:clj ns-map :default ns-interns) (get (symbol name)))
        _ (when-not (:pillion/tool (meta tool)) (throw (ex-info (str ns "/" name " is no longer a tool") {})))
        value (@tool arguments)
        printed (if (string? value)
                  {:text (clip value limit) :cut (> (count value) limit)}
                  (render value limit limit))]
    (flush)
    {:value printed :is-map (map? value) :data (when (map? value) (data value))}))
