(ns pillion.reload.names
  "What symbols mean in a live namespace: its aliases, refers and imports."
  (:require [clojure.string :as str]
            [pillion.reload.live :as live])
  (:import (clojure.lang DynamicClassLoader Namespace RT Var)))

(defn- without-dot [sym]
  (str/replace (name sym) #"\.$" ""))

(defn meanings
  "The full names of the var and of the class that `sym` may be in *ns*. `resolve` would initialise classes."
  [sym]
  (let [mapped #(.getMapping ^Namespace *ns* (symbol %))
        class-name #(let [found (mapped %)] (if (class? found) (.getName ^Class found) %))]
    (if-let [qualifier (namespace sym)]
      [(str (or (get (ns-aliases *ns*) (symbol qualifier)) qualifier) "/" (name sym)) (class-name qualifier)]
      (let [found (mapped (name sym))]
        [(if (var? found) (live/var-name found) (str *ns* "/" sym)) (class-name (without-dot sym))]))))

(defn mentions? [syms full-names]
  (and (seq full-names) (some full-names (mapcat meanings syms))))

(defn snapshot [found]
  {:space found :aliases (ns-aliases found) :mappings (ns-map found)})

(defn moved?
  "Whether `sym` has lost the alias, refer or import that it went by in the snapshot."
  [{:keys [space aliases mappings]} sym]
  (let [differs? (fn [then now short] (some-> (get then (symbol short)) (not= (get now (symbol short)))))]
    (or (some->> (namespace sym) (differs? aliases (ns-aliases space)))
        (differs? mappings (ns-map space) (or (namespace sym) (without-dot sym))))))

(defn- brought-in?
  "Whether a mapping is a refer or an import that an empty `ns` form would not give."
  [space short value]
  (if (var? value)
    (not (or (live/core-var? value) (identical? space (.ns ^Var value))))
    (not (or (= value (get RT/DEFAULT_IMPORTS short))
             (and (str/starts-with? (.getName ^Class value) (str (namespace-munge space) "."))
                  (instance? DynamicClassLoader (.getClassLoader ^Class value)))))))

(defn- brought-in [{:keys [space mappings]}]
  (reduce-kv #(if (brought-in? space %2 %3) (assoc %1 %2 %3) %1) {} mappings))

(defn clear-requires! [{:keys [space aliases] :as before}]
  (run! #(ns-unalias space %) (keys aliases))
  (run! #(ns-unmap space %) (keys (brought-in before))))

(defn restore-requires!
  "Puts back what the snapshot has and the namespace now lacks."
  [{:keys [^Namespace space aliases] :as before}]
  (doseq [[short other] aliases :when (not (.lookupAlias space short))]
    (.addAlias space short other))
  (doseq [[short value] (brought-in before) :when (not (.getMapping space short))]
    (if (var? value) (.refer space short value) (.importClass space short value))))

(defn follow!
  "Imports the new class of each type among `changed`, and drops the refers of vars that are gone."
  [^Namespace space changed]
  (doseq [[short found] (when (seq changed) (ns-map space))]
    (cond (and (class? found) (changed (.getName ^Class found)))
          (.importClass space short (RT/classForNameNonLoading (.getName ^Class found)))

          (and (var? found) (changed (live/var-name found)) (not (live/mapped? found)))
          (ns-unmap space short))))
