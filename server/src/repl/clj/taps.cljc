;; Keeps tap> values for the server `id`, and prints those that came since it last asked.
(fn [{:keys [id lease-ms]}]
  (let [now (fn [] #?(:lpy (* 1000 (.time (python/__import__ "time"))) :cljs (js/Date.now) :default (System/currentTimeMillis)))
        keep-value (fn [kept value] (-> kept (update :count inc) (update :latest #(conj (vec (take-last 99 %)) value))))
        kept (or (:kept (get @tapping id)) (atom {:count 0 :seen 0 :latest []}))
        tap (or (:tap (get @tapping id))
                (fn [value]
                  (if (some-> (get @tapping id) :until (< (now)))
                    (stop-tapping! id)
                    (swap! kept keep-value value))))]
    (swap! tapping assoc id {:kept kept :tap tap :until (some-> lease-ms (+ (now)))})
    (add-tap tap)
    ;; Taps are delivered on another thread: let it catch up with the evaluation that just ended.
    #?(:bb nil
       :clj (loop [tries 50]
              (when (and (pos? tries) (seq @#'clojure.core/tapq))
                (Thread/sleep 2)
                (recur (dec tries)))))
    (let [{total :count :keys [seen latest]} @kept]
      (swap! kept assoc :seen total)
      {:count (- total seen)
       :values (for [value (take-last (- total seen) latest)]
                 (try (:text (render value 30 1500))
                      (catch #?(:lpy python/Exception :cljs :default :default Exception) _ "(a value that cannot be printed)")))})))
