;; Throws what cases.edn lists, and writes each exception to traces/ in the ways that it may be printed.
(require '[clojure.main :as main] '[clojure.repl :as repl] '[clojure.stacktrace :as stacktrace]
         '[ledger.accounts.ports :as ports] '[ledger.billing.split-up :as split-up])

(.mkdir (java.io.File. "traces"))

(doseq [[index code] (map-indexed vector (read-string (slurp "cases.edn")))
        :let [e (try (load-string code) (throw (Error. (str "nothing was thrown by " code))) (catch Throwable e e))]
        [way print-it] {"jvm" #(.printStackTrace e (java.io.PrintWriter. *out* true))
                        "data" #(prn e)
                        "repl" #(print (main/ex-str (main/ex-triage (Throwable->map e))))
                        "pst" #(binding [*err* *out*] (repl/pst e 40))
                        "test" #(do (print "ERROR in (a-test) (x.clj:1)\nexpected: 1\n  actual: ") (stacktrace/print-cause-trace e))}]
  (spit (str "traces/" index "." way) (with-out-str (print-it))))
