;; Yields a function that runs a submission. The prompt calls it once `load-file` has returned, because `load-file`
;; would undo a change of namespace.
(clojure.core/when-not (clojure.core/resolve 'pillion.terminal/submit)
  (clojure.core/load-file (clojure.core/str (java.lang.System/getenv "PILLION_SETUP") "/terminal.clj")))

(clojure.core/partial pillion.terminal/submit "@DIR@")
