(ns pillion.reload.live
  "Reading and changing the vars and methods of a live namespace."
  (:require [clojure.string :as str])
  (:import (clojure.lang MultiFn Namespace RT Var)))

(defn var-name [^Var v]
  (str (.ns v) "/" (.sym v)))

(defn root [^Var v]
  (.getRawRoot v))

(def ^:private sifted
  "By namespace, its mappings and its own vars among them. Most are referred ones, and sifting them is slow."
  (atom {}))

(defn interns
  "As `ns-interns`, and empty for a namespace that does not exist."
  [target]
  (if-let [^Namespace found (find-ns target)]
    (let [mappings (.getMappings found)
          [known vars] (@sifted found)]
      (if (identical? mappings known)
        vars
        (let [own? #(and (instance? Var %) (identical? found (.ns ^Var %)))
              vars (persistent! (reduce-kv #(if (own? %3) (assoc! %1 %2 %3) %1) (transient {}) mappings))]
          (swap! sifted assoc found [mappings vars])
          vars)))
    {}))

(defn versions
  "By var, its metadata and its value."
  [target]
  (persistent! (reduce-kv #(assoc! %1 %3 [(meta %3) (root %3)]) (transient {}) (interns target))))

(defn protocol? [value]
  (and (map? value) (not (sorted? value)) (contains? value :on-interface)))

(defn state-kind [value]
  (condp instance? value
    clojure.lang.Atom "atom" clojure.lang.Ref "ref" clojure.lang.Agent "agent" clojure.lang.Volatile "volatile"
    clojure.lang.Delay "delay" java.lang.AutoCloseable "resource" nil))

(defn compiled-in?
  "Whether code that uses the var holds on to more than the var, and must be compiled again when it changes."
  [v old-meta old-root]
  (or (some (some-fn :macro :inline :const :protocol) [(meta v) old-meta])
      (some #(not= (% (meta v)) (% old-meta)) [:dynamic :private])
      (:direct-linking *compiler-options*)
      (protocol? old-root)
      (and (fn? old-root) (some #(str/includes? (.getName ^Class %) "IFn$") (.getInterfaces (class old-root))))))

(defn mapped? [^Var v]
  (identical? v (.getMapping (.ns v) (.sym v))))

(defn hide!
  "Takes the var out of its namespace, where its name then means what it would without it."
  [^Var v]
  (when (mapped? v)
    (ns-unmap (.ns v) (.sym v))
    (when-let [core (.findInternedVar (the-ns 'clojure.core) (.sym v))]
      (when (.isPublic core) (.refer (.ns v) (.sym v) core)))))

(defn core-var? [value]
  (and (var? value) (= 'clojure.core (ns-name (.ns ^Var value)))))

(defn unhide! [^Var v]
  (let [now (.getMapping (.ns v) (.sym v))]
    (when (or (nil? now) (core-var? now))
      (ns-unmap (.ns v) (.sym v))
      (.refer (.ns v) (.sym v) v))))

(defn defined
  "The var that `declare` must leave alone: it would lose its metadata, and its definition may not run again."
  [short]
  (let [v (get (interns (ns-name *ns*)) short)
        {:keys [declared dynamic]} (meta v)]
    (when (and (not declared) (or dynamic (not (:dynamic (meta short))))) v)))

(defn multi? [v]
  (instance? MultiFn (root v)))

(defn own-methods
  "[var dispatch-value method] for those that top-level forms of `target` added, not a function when it was called."
  [target wanted?]
  (let [spaces (all-ns)
        own (munge (str target))
        multis #(reduce-kv (fn [found short v] (if (and (multi? v) (wanted? (name short))) (conj found v) found)) [] %)]
    ;; Removed namespaces must not be kept alive.
    (swap! sifted select-keys spaces)
    (vec (for [v (mapcat (comp multis interns ns-name) spaces)
               [value method] (methods (root v))
               :let [class-name (.getName (class method))]
               :when (and (str/starts-with? class-name own)
                          (re-find #"^\$(?:eval|fn__)\d" (subs class-name (count own))))]
           [v value method]))))

(defn- superseded? [value]
  (and (class? value)
       (try (not= value (RT/classForNameNonLoading (.getName ^Class value))) (catch ClassNotFoundException _ false))))

(defn left-over?
  "Whether one of `own-methods` is still in place. Instances of a type's old class are about, and need its methods."
  [[v value method]]
  (and (multi? v) (identical? method (get (methods (root v)) value)) (not (superseded? value))))

(defn redefine-multi!
  "Evaluates a `defmulti`, which does nothing while its var holds a multimethod, and keeps the methods."
  [form]
  (let [v (get (interns (ns-name *ns*)) (second form))
        old (some-> v root)]
    (if (some-> v multi?)
      (try (alter-var-root v (constantly #(apply old %&)))
           (eval form)
           (doseq [[value method] (methods old)] (.addMethod ^MultiFn (root v) value method))
           (doseq [[value others] (prefers old) other others] (prefer-method (root v) value other))
           (finally (when-not (multi? v) (alter-var-root v (constantly old)))))
      (eval form))))
