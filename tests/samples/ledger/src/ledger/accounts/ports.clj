(ns ledger.accounts.ports
  "What accounts need from outside.")

(defprotocol Book
  (balance [book account])
  (post! [book account amount]))
