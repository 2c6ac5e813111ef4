(ns shadow.cljs.devtools.server.runtime)

(def instance-ref (atom {}))
