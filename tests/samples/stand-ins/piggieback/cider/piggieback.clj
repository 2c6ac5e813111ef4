(ns cider.piggieback
  "Stands in for Piggieback, over the real ClojureScript compiler. As 0.6.0 and 0.8.0 were seen to, it keeps the REPL in
  three vars of the session, evaluates on the session's thread, and sets the runtime's one *1."
  (:require [cljs.analyzer :as analyzer]
            [cljs.closure :as closure]
            [cljs.env :as env]
            [cljs.repl :as repl]
            [nrepl.middleware :as middleware]
            [nrepl.middleware.interruptible-eval :refer [*msg*]]
            [nrepl.misc :as misc]
            [nrepl.transport :as transport]))

(def ^:dynamic *cljs-repl-env* nil)
(def ^:dynamic *cljs-compiler-env* nil)
(def ^:dynamic *cljs-repl-options* nil)

(defn- evaluate [form]
  (binding [env/*compiler* *cljs-compiler-env* analyzer/*cljs-ns* 'cljs.user]
    (repl/eval-cljs *cljs-repl-env* (analyzer/empty-env) form *cljs-repl-options*)))

(defn cljs-repl [repl-env & {:as given}]
  (let [options (closure/add-implicit-options (merge (repl/-repl-options repl-env) given))]
    (set! *cljs-repl-env* repl-env)
    (set! *cljs-repl-options* options)
    (set! *cljs-compiler-env* (env/default-compiler-env options))
    ;; The loop tears down the environment as it ends, unless that has another user.
    (swap! (:state repl-env) update :listeners inc)
    (with-in-str ":cljs/quit"
      (repl/repl* repl-env (assoc given :compiler-env *cljs-compiler-env* :repl-requires '[[cljs.repl]])))
    (swap! (:state repl-env) update :listeners dec)
    (repl/-setup repl-env options)))

(defn- answer [{:keys [code session]}]
  (with-bindings (select-keys @session [#'*cljs-repl-env* #'*cljs-compiler-env* #'*cljs-repl-options*])
    (if (= ":cljs/quit" code)
      (do (repl/-tear-down *cljs-repl-env*) "nil")
      (evaluate (binding [*ns* (create-ns 'cljs.user)] (read-string code))))))

(defn wrap-cljs-repl [handler]
  (fn [{:keys [op id code session transport] :as message}]
    (swap! session #(merge {#'*cljs-repl-env* nil #'*cljs-compiler-env* nil #'*cljs-repl-options* nil} %))
    (if (and (= "eval" op) (@session #'*cljs-repl-env*))
      (binding [*msg* message]
        ((:exec (meta session)) id
                                #(transport/send transport (misc/response-for message :value (answer message)))
                                #(do (when (= ":cljs/quit" code) (swap! session assoc #'*cljs-repl-env* nil))
                                     (transport/send transport (misc/response-for message :status :done)))))
      (handler message))))

(middleware/set-descriptor! #'wrap-cljs-repl {:requires #{"clone"} :expects #{"eval"} :handles {}})
