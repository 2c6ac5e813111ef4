(ns shadow.cljs.devtools.cli
  "Stands in for `shadow-cljs watch app`."
  (:require [clojure.java.io :as io]
            [nrepl.middleware :as middleware]
            [nrepl.server :as server]
            [shadow.cljs.devtools.api]
            [shadow.cljs.devtools.server.runtime]
            [shadow.cljs.devtools.worker :as worker]))

(defn wrap [handler] handler)

(middleware/set-descriptor! #'wrap {:handles {"shadow-remote-init" {}}})

(defn -main [& _]
  (worker/start!)
  (spit (doto (io/file ".shadow-cljs/nrepl.port") io/make-parents)
        (:port (server/start-server :bind "127.0.0.1" :handler (server/default-handler #'wrap))))
  @(promise))
