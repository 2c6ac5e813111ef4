(ns depot.orders-test
  (:require [clojure.test :refer [deftest is]]
            [depot.orders :as orders]
            [depot.rules :as rules]))

(deftest totals
  (is (= 28 (orders/total [[:bolt 10]] nil nil)))
  (is (= 110 (orders/total [[:anvil 2] [:rope 4]] :spring ::rules/member)))
  (is (= 52 (orders/total [[:anvil 2]] :staff nil))))

(deftest packing
  (let [packed (orders/pack "Oslo" [[:anvil 1] [:rope 2]])]
    (is (= ["Oslo" 34] [(orders/addressee packed) (:grams packed)]))))

(deftest stock
  (is (= #{:cake} (orders/unknown [[:cake 1] [:bolt 1]])))
  (is (nil? (orders/take! [[:bolt 0]])))
  (is (= [:anvil] (orders/take! [[:anvil 1]])))
  (is (= 2 (:anvil @orders/stock))))
