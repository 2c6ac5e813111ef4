;; Starts keeping tap> values, and prints those that came after the first `seen`.
(fn [{:keys [seen]}]
  (add-tap keep-tap)
  ;; Taps are delivered on another thread: let it catch up with the evaluation that just ended.
  #?(:bb nil
     :clj (when seen
            (loop [tries 50]
              (when (and (pos? tries) (seq @#'clojure.core/tapq))
                (Thread/sleep 2)
                (recur (dec tries))))))
  (let [{total :count latest :latest} @taps]
    {:count total
     :values (for [value (take-last (- total (or seen total)) latest)]
               (try (:text (render value 30 1500))
                    (catch #?(:lpy python/Exception :cljs :default :default Exception) _ "(a value that cannot be printed)")))}))
