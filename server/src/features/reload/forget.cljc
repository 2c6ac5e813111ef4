;; Before a plain reload on nbb, basilisp or babashka: drops what would otherwise outlive its definition.
(fn [{:keys [ns names]}]
  (when-let [found (find-ns (symbol ns))]
    (doseq [var-name names]
      (ns-unmap found (symbol var-name)))
    (doseq [alias-name (keys (ns-aliases found))]
      (ns-unalias found alias-name)))
  nil)
