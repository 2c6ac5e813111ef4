(ns ledger.accounts.report
  (:require [honey.sql :as sql]
            [ledger.billing.split-up :as split-up]))

(defn query [account]
  (sql/format {:select [:amount] :from [:entry] :where [:= :account account]}))

(defn average [amounts]
  (split-up/share-out! (reduce + amounts) (count amounts)))
