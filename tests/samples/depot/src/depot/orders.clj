(ns depot.orders
  (:require [clojure.set :as set]
            [depot.config :as config]
            [depot.parcel :as parcel]
            [depot.rules :as rules])
  (:import (depot.parcel Parcel)))

(defonce stock (atom {:bolt 100 :anvil 3 :rope 10}))

(def ^:const vat 20)

(defmacro percent [share amount]
  `(quot (* ~share ~amount) 100))

(defn subtotal [lines]
  (reduce + (for [[item amount] lines] (* amount (config/price item)))))

(defn total [lines code customer]
  (let [net (subtotal lines)
        net (- net (percent (rules/percent-off code customer) net))
        postage (if (< net (:free-above config/settings)) (:postage config/settings) 0)]
    (+ net (percent vat net) postage)))

(defn pack [to lines]
  (parcel/->Parcel to (reduce + (for [[item amount] lines] (* amount (config/weight item))))))

(defn addressee [^Parcel packed]
  (.to packed))

(defn unknown [lines]
  (set/difference (set (map first lines)) (set (keys @stock))))

(defn take! [lines]
  (when (rules/valid? lines)
    (doseq [[item amount] lines] (swap! stock update item - amount))
    (filter #(< (@stock %) (:reorder-below config/settings)) (keys @stock))))
