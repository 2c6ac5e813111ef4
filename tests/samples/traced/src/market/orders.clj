(ns market.orders)

(defn discount [qty]
  (if (> qty 10) 15 0))

(defn line-total [{:keys [qty cents] :as line}]
  (let [gross (* cents 100)
        off (let [gross :shadowed] (when gross (discount (or qty 0))))]
    (* qty (- gross off))))

(defn total [lines]
  (reduce + (map line-total lines)))

(defn weights [factor lines]
  (for [line lines
        :let [grams (:grams line)]]
    (* factor grams)))

(defn lines
  "Good lines, but for the one at `bad`."
  [n bad]
  (mapv #(if (= bad %) {:id % :cents 7} {:id % :qty 1 :cents 2 :grams 3}) (range n)))

(def by-name {:discount discount})

(defn apply-rule [rule qty]
  (let [f (by-name rule)]
    (f qty)))
