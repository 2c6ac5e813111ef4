(ns shadow.remote.relay.api
  "The relay of the stand-in, with the messages that shadow-cljs 3.4.13 was seen to send."
  (:require [clojure.core.async :as async]
            [shadow.cljs.devtools.worker :as worker]))

(defn- kept [object]
  (let [oid (str (java.util.UUID/randomUUID))]
    (swap! worker/objects assoc-in [:objects oid :obj] object)
    oid))

(defn- evaluated [f]
  (try (let [{:keys [warnings value ns]} (f)]
         (if (seq warnings)
           {:op :eval-compile-warnings :warnings warnings}
           {:op :eval-result-ref :ref-oid (kept value) :eval-ns ns}))
       (catch Exception e
         (cond (::worker/gone (ex-data e)) {:op :client-not-found}
               (::worker/thrown (ex-data e)) {:op :eval-runtime-error :ex-oid (kept (ex-message e))}
               :else {:op :eval-compile-error :ex-oid (kept e) :report (str e)}))))

(defn- reply [{:keys [op to code input oid]}]
  (case op
    :js-eval (evaluated #(hash-map :value (worker/run-js to code)))
    :cljs-eval (evaluated #(worker/run-cljs to input))
    :cljs-compile (try {:op :cljs-compile-result :actions [{:warnings (worker/compile-required input)}]}
                       (catch Exception e {:op :cljs-compile-error :ex-oid (kept e)}))
    :obj-str {:op :obj-result :result (str (get-in @worker/objects [:objects oid :obj]))}))

(defn connect [_ from-client to-client _]
  (future (async/>!! to-client {:op :welcome})
          (loop []
            (when-let [message (async/<!! from-client)]
              (when (:to message)
                (async/>!! to-client (assoc (reply message) :call-id (:call-id message))))
              (recur)))))
