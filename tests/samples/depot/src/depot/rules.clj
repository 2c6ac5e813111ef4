(ns depot.rules
  (:require [clojure.spec.alpha :as s]))

(s/def ::amount (s/and int? #(> % 0)))

(s/def ::line (s/tuple keyword? ::amount))

(derive ::member ::regular)

(defonce discounts (atom {}))

(defn offer! [code percent]
  (swap! discounts assoc code percent))

(offer! :spring 10)

(offer! :staff 50)

(defn valid? [lines]
  (s/valid? (s/coll-of ::line) lines))

(defn percent-off [code customer]
  (+ (get @discounts code 0) (if (isa? customer ::regular) 5 0)))
