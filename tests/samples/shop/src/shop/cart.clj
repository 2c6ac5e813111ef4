(ns shop.cart
  (:require [shop.prices :as prices]))

(def carts (atom {}))

(def postage (prices/with-tax 500))

(defn total [items]
  (+ postage (prices/with-tax (reduce + (map :cents items)))))
