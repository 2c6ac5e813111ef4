(ns shadow.cljs.devtools.api
  "The API of the stand-in for shadow-cljs."
  (:require [shadow.cljs.devtools.worker :as worker]))

(defn active-builds [] #{:app})

(defn get-worker [id] (when (= :app id) worker/worker))

(defn repl-runtimes [_] (vals (:runtimes @worker/state)))

(defn get-runtime! [] {:relay nil :build-history {:state-ref worker/history}})
