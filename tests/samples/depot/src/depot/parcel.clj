(ns depot.parcel
  (:require [clojure.string :as str]))

(defprotocol Labelled
  (label [this]))

(defrecord Parcel [to grams]
  Labelled
  (label [_] (str (str/upper-case to) " " grams "g")))

(extend-type String
  Labelled
  (label [text] (str "note: " text)))

(extend-protocol Labelled
  nil
  (label [_] "blank"))

(defn heavy? [^Parcel parcel]
  (> (.grams parcel) 20))

(defmulti days :service)

(defmethod days :express [_] 1)

(defmethod days :ground [{:keys [parcel]}]
  (if (heavy? parcel) 5 3))

(defmethod days :default [_] 7)
