(ns ledger.billing.split-up
  (:require [ledger.accounts.ports :as ports]))

(defn share-out!
  ([total] (share-out! total 2))
  ([total people]
   (/ total people)))

(defn bill [{:keys [total] :as order} people]
  (try
    (mapv (fn [person]
            (assoc person :owes (share-out! total (:shares person))))
          people)
    (catch ArithmeticException e
      (throw (ex-info "cannot bill" {:order (:id order)} e)))))

(defrecord EmptyBook []
  ports/Book
  (balance [_ _account] 0)
  (post! [_ _account amount]
    (share-out! amount 0)))
