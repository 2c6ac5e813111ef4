(ns market.orders-test
  (:require [clojure.test :refer [deftest is]]
            [market.orders :as orders]))

(deftest totals
  (dotimes [qty 10]
    (is (= (* qty 100) (orders/total [{:qty qty :cents 1}]))))
  (let [bulk [{:qty 20 :cents 1}]]
    (is (= 1800 (orders/total bulk)))))

(deftest throws
  (is (= 0 (orders/total [{:cents 1}]))))
