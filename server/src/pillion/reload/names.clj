(ns pillion.reload.names
  "The aliases, refers and imports of a live namespace."
  (:require [clojure.string :as str]
            [pillion.reload.live :as live])
  (:import (clojure.lang DynamicClassLoader Namespace RT Var)))

(defn- brought-in?
  "Whether a mapping is a refer or an import that an empty `ns` form would not give."
  [space short value]
  (if (var? value)
    (not (or (live/core-var? value) (identical? space (.ns ^Var value))))
    (not (or (= value (get RT/DEFAULT_IMPORTS short))
             (and (str/starts-with? (.getName ^Class value) (str (namespace-munge space) "."))
                  (instance? DynamicClassLoader (.getClassLoader ^Class value)))))))

(defn snapshot [space]
  {:space space
   :aliases (ns-aliases space)
   :brought (reduce-kv #(if (brought-in? space %2 %3) (assoc %1 %2 %3) %1) {} (ns-map space))})

(defn clear! [{:keys [space aliases brought]}]
  (run! #(ns-unalias space %) (keys aliases))
  (run! #(ns-unmap space %) (keys brought)))

(defn drop-stale!
  "Drops the refers of vars that are gone."
  [{:keys [space brought]}]
  (doseq [[short value] brought
          :when (and (var? value) (not (identical? value (live/named (live/var-name value)))))]
    (ns-unmap space short)))

(defn restore!
  "Puts back what the snapshot has and the namespace now lacks."
  [{:keys [^Namespace space aliases brought]}]
  (doseq [[short other] aliases :when (not (.lookupAlias space short))]
    (.addAlias space short other))
  (doseq [[short value] brought :when (not (.getMapping space short))]
    (if (var? value) (.refer space short value) (.importClass space short value))))
