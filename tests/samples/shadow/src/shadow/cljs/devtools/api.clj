(ns shadow.cljs.devtools.api
  "A stand-in for shadow-cljs, with one build. It answers as shadow-cljs does when there is no browser or no worker."
  (:require [clojure.edn :as edn]
            [nrepl.core :as nrepl]
            [nrepl.middleware :as middleware]
            [nrepl.middleware.interruptible-eval :refer [*msg*]]
            [nrepl.middleware.print :as print]
            [nrepl.misc :as misc]
            [nrepl.transport :as transport]))

(def browser
  "Nil, :crashed, or the port of an nbb."
  (atom nil))

(def ^:private entered (atom #{}))

(defn active-builds [] #{:app})

(defn repl [build]
  (swap! entered conj (:session *msg*))
  [:selected build])

(defn- evaluate [{:keys [code session]}]
  (case @browser
    nil [{:err "No available JS runtime.\n"} {:value "nil"}]
    :crashed (do (swap! entered disj session)
                 [{:err "The worker for this REPL has exited. You are now in CLJ again.\n"} {:value "nil"}])
    (with-open [connection (nrepl/connect :port @browser)]
      (let [{:keys [value err]} (nrepl/combine-responses (nrepl/message (nrepl/client connection 60000) {:op "eval" :code code}))]
        (if err
          [{:err err} {:value "nil"}]
          [{:value (edn/read-string (last value)) ::print/keys #{:value}}])))))

(defn wrap [handler]
  (fn [{:keys [op session transport] :as message}]
    (if (and (= "eval" op) (@entered session))
      (doseq [reply (conj (evaluate message) {:status :done})]
        (transport/send transport (misc/response-for message reply)))
      (handler message))))

(middleware/set-descriptor! #'wrap {:requires #{"clone" #'print/wrap-print}
                                    :expects #{"eval"}
                                    :handles {"shadow-remote-init" {}}})
