(ns shop.prices
  (:require [clojure.string :as str]))

(def quotes (atom 0))

(defn with-tax
  "The price in cents, with 20% tax."
  [cents]
  (quot (* cents 120) 100))

(defn find-item [id]
  (try
    (Long/parseLong (str/trim id))
    (catch NumberFormatException e
      (throw (ex-info "no such item" {:id id} e)))))
