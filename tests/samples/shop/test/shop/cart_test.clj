(ns shop.cart-test
  (:require [clojure.test :refer [deftest is testing]]
            [shop.cart :as cart]))

(deftest totals
  (testing "two items"
    (is (= 960 (cart/total [{:cents 100} {:cents 200}])))))

(deftest an-empty-cart-costs-postage
  (is (= 600 (cart/total []))))
