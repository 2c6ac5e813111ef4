(ns depot.config
  (:require [clojure.edn :as edn]
            [clojure.java.io :as io]))

(defn- read-resource [name]
  (edn/read-string (slurp (io/resource name))))

(defonce settings (read-resource "depot.edn"))

(def catalog (delay (read-resource "catalog.edn")))

(defn price [item]
  (get-in @catalog [item :price] 0))

(def weight
  (memoize (fn [item] (get-in @catalog [item :weight] 0))))
