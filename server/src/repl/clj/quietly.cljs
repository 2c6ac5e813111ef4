;; nbb's server moves *1 along for every value that it sends, and has one *1 for all clients. It calls the `then` of a
;; value just afterwards, which is the moment to put `kept` back. Servers from before it did so print the array.
(fn [kept value]
  (doto #js [value]
    (unchecked-set "then" (fn [send]
                            (when-not (thread-bound? #'*1)
                              (dorun (map #(alter-var-root %1 (constantly %2)) [#'*1 #'*2 #'*3] kept)))
                            (send value)))))
